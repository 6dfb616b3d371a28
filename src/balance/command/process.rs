//! A policy's program as a process that cannot outlive this one.

use std::io;
use std::process::{Child, Command};

/// A program, which is killed when this is dropped.
///
/// On Unix it shares a process group with its children and with a guard: a shell that waits for the end of a pipe
/// from this process, and then kills the group. The system closes that pipe however this process ends.
pub(super) struct Process {
    pub child: Child,
    guard: Option<Child>,
}

impl Process {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let mut guard = guard(command)?;
        let child = command.spawn().inspect_err(|_| release(&mut guard))?;
        Ok(Self { child, guard })
    }

    /// Kills whatever is left of the program and its children.
    pub fn kill(&mut self) {
        release(&mut self.guard);
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Waiting for the guard closes its pipe first.
fn release(guard: &mut Option<Child>) {
    guard.take().map(|mut guard| guard.wait());
}

/// Starts a guard, and puts the command into its group.
#[cfg(unix)]
fn guard(command: &mut Command) -> io::Result<Option<Child>> {
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;

    let guard = Command::new("/bin/sh")
        .args(["-c", "trap '' HUP INT TERM TSTP TTIN TTOU; read -r line; kill -s KILL 0"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()?;
    command.process_group(guard.id() as i32);
    Ok(Some(guard))
}

#[cfg(not(unix))]
fn guard(_: &mut Command) -> io::Result<Option<Child>> {
    Ok(None)
}
