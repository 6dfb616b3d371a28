//! A policy in any language: a program that reads views and writes plans as JSON lines (docs/policies.md).

mod process;

use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;

use super::{Balancer, PolicyFailure};
use crate::hosting::{LoadView, Plan, PlanError, RegionId};
use process::Process;

const LONGEST_REPLY_BYTES: u64 = 64 << 20;
const EXCERPT_CHARS: usize = 80;
const POLL: Duration = Duration::from_millis(5);

/// A program to run as a policy. It is not a scenario setting, so that no file can start one.
#[derive(Clone, PartialEq, Eq)]
pub struct PolicyCommand {
    words: Vec<String>,
    timeout: Duration,
}

/// Leaves out the command line, which may hold secrets.
impl fmt::Debug for PolicyCommand {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("PolicyCommand").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}

/// Why a policy's program failed. These are stored with results, so none holds a word of the command line, or more
/// than a short, printable excerpt of what the program wrote.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CommandError {
    /// The command line has no words, or an unclosed quote.
    #[error("the policy command is empty or has an unclosed quote")]
    Unreadable,
    /// The program could not be started.
    #[error(
        "cannot start the policy command: {0}; it runs without a shell, so its first word must be a program"
    )]
    Start(io::Error),
    /// It ended while a reply was due.
    #[error("the policy command ended without a reply ({0})")]
    Ended(ExitStatus),
    /// It gave no reply in time.
    #[error(
        "the policy command timed out: no reply within {0:?}; it must end each reply with a newline and flush"
    )]
    Hung(Duration),
    /// It did not end in time once its input had.
    #[error("the policy command timed out: it did not end within {0:?} of the end of its input")]
    Lingered(Duration),
    /// It answered every message, and then ended in failure.
    #[error("the policy command failed after its last reply ({0})")]
    Failed(ExitStatus),
    /// The system could not say how it ended.
    #[error("cannot wait for the policy command: {0}")]
    Wait(io::Error),
    /// Its reply is not a plan.
    #[error("the policy command replied \"{0}\", where {{\"moves\": [[patch, region], ...]}} was due: {1}")]
    Reply(String, String),
    /// It wrote a line that nothing had asked for.
    #[error("the policy command wrote \"{0}\" unasked; it must answer each message with exactly one line")]
    Unasked(String),
    /// It speaks another version of the protocol.
    #[error("the policy command speaks protocol {0}, and this release speaks {v}", v = PolicyCommand::PROTOCOL)]
    Protocol(u32),
    /// Its plan does not fit the view.
    #[error("the policy command's plan is not valid: {0}")]
    Plan(#[from] PlanError),
}

impl PolicyCommand {
    /// The version of the messages.
    pub const PROTOCOL: u32 = 1;

    /// Splits a command line into words as a shell would, without running one. Each reply is due within `timeout`,
    /// and so is the program's end once its input has ended.
    pub fn new(line: &str, timeout: Duration) -> Result<Self, CommandError> {
        let words = shlex::split(line).filter(|words| !words.is_empty()).ok_or(CommandError::Unreadable)?;
        Ok(Self { words, timeout })
    }

    /// Starts the program for one run. It shares this process's standard error. It ends with the balancer; on Unix
    /// so do its children, and all of them end if this process is killed.
    pub fn start(&self, seed: u64) -> Result<Box<dyn Balancer>, CommandError> {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = Process::start(&mut command).map_err(CommandError::Start)?;
        let child = &mut process.child;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let ((requests, to_write), (read, replies)) = (mpsc::channel::<String>(), mpsc::sync_channel(1));
        // A program that stops reading blocks a write as surely as one that stops writing blocks a read.
        // One that has gone shows as the end of its output.
        std::thread::spawn(move || {
            to_write.iter().try_for_each(|request| input.write_all(request.as_bytes()))
        });
        std::thread::spawn(move || {
            let mut output = BufReader::new(output);
            loop {
                let mut reply = Vec::new();
                let length = output.by_ref().take(LONGEST_REPLY_BYTES).read_until(b'\n', &mut reply);
                if !matches!(length, Ok(1..)) || read.send(reply).is_err() {
                    break;
                }
            }
        });
        Ok(Box::new(Program { process, requests: Some(requests), replies, timeout: self.timeout, seed }))
    }
}

struct Program {
    process: Process,
    requests: Option<Sender<String>>,
    replies: Receiver<Vec<u8>>,
    timeout: Duration,
    seed: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reply {
    protocol: Option<u32>,
    moves: Vec<(usize, RegionId)>,
}

fn message(kind: &str, view: &LoadView) -> serde_json::Value {
    json!({
        "protocol": PolicyCommand::PROTOCOL, "type": kind, "time_s": view.time_s,
        "measured_at_s": view.measured_at_s, "copy_load": view.copy_load,
        "regions": view.regions, "patches": view.patches,
    })
}

/// The start of a text, with whatever is not printable escaped.
fn excerpt(text: &[u8]) -> String {
    let start = String::from_utf8_lossy(&text[..text.len().min(4 * EXCERPT_CHARS)]);
    let mut shown = String::new();
    for next in start.trim().chars() {
        if shown.chars().count() >= EXCERPT_CHARS {
            return shown + "...";
        }
        match next {
            '"' | '\'' | '\\' => shown.push(next),
            _ => shown.extend(next.escape_debug()),
        }
    }
    shown
}

impl Program {
    fn ask(&mut self, message: &serde_json::Value, view: &LoadView) -> Result<Plan, CommandError> {
        // Taken as the next answer, it would make every later plan one report late.
        if let Ok(line) = self.replies.try_recv() {
            return Err(CommandError::Unasked(excerpt(&line)));
        }
        let sent = self.requests.as_ref().map(|requests| requests.send(format!("{message}\n")));
        let line = match self.replies.recv_timeout(self.timeout) {
            Ok(line) if matches!(sent, Some(Ok(()))) => line,
            Err(mpsc::RecvTimeoutError::Timeout) => {
                self.process.kill();
                return Err(CommandError::Hung(self.timeout));
            }
            _ => return Err(CommandError::Ended(self.end()?.0)),
        };
        // The parser's own message quotes the reply too.
        let reply: Reply = serde_json::from_slice(&line)
            .map_err(|error| CommandError::Reply(excerpt(&line), excerpt(error.to_string().as_bytes())))?;
        if let Some(other) = reply.protocol.filter(|&version| version != PolicyCommand::PROTOCOL) {
            return Err(CommandError::Protocol(other));
        }
        let mut plan = Plan::default();
        reply.moves.into_iter().for_each(|(patch, to)| plan.send(patch, to));
        plan.check(view)?;
        Ok(plan)
    }

    /// Closes the program's input and gives it the timeout to finish, as it may have a model to save.
    /// Returns how it ended, and the first line that it wrote meanwhile.
    fn end(&mut self) -> Result<(ExitStatus, Option<Vec<u8>>), CommandError> {
        self.requests = None;
        let (start, mut unasked) = (Instant::now(), None);
        let ended = loop {
            match self.process.child.try_wait() {
                Ok(Some(status)) => break Ok(status),
                Ok(None) if start.elapsed() < self.timeout => {}
                Ok(None) => break Err(CommandError::Lingered(self.timeout)),
                Err(error) => break Err(CommandError::Wait(error)),
            }
            // Its output is drained, so that a full pipe does not hold it up.
            match self.replies.recv_timeout(POLL) {
                Ok(line) => unasked = unasked.or(Some(line)),
                Err(mpsc::RecvTimeoutError::Disconnected) => std::thread::sleep(POLL),
                Err(mpsc::RecvTimeoutError::Timeout) => {}
            }
        };
        self.process.kill();
        Ok((ended?, unasked))
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

impl Balancer for Program {
    fn start(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        let (grid, mut message) = (view.grid, message("start", view));
        let cell = |cell| json!({ "centre_m": grid.centre_m(cell), "neighbours": view.neighbours(cell).collect::<Vec<_>>() });
        message["seed"] = self.seed.into();
        message["world"] = json!({
            "size_m": grid.size_m(), "cell_radius_m": grid.radius_m(), "reach_m": view.reach_m,
            "cells": (0..grid.cells() as u32).map(cell).collect::<Vec<_>>(),
        });
        Ok(self.ask(&message, view)?)
    }

    fn finish(&mut self) -> Result<(), PolicyFailure> {
        let (status, unasked) = self.end()?;
        if !status.success() {
            return Err(CommandError::Failed(status).into());
        }
        // Its last words may still be in the pipe.
        let unasked = unasked.or_else(|| self.replies.recv_timeout(Duration::from_secs(1)).ok());
        unasked.map_or(Ok(()), |line| Err(CommandError::Unasked(excerpt(&line)).into()))
    }

    fn plan(&mut self, view: &LoadView) -> Result<Plan, PolicyFailure> {
        Ok(if view.is_fresh { self.ask(&message("report", view), view)? } else { Plan::default() })
    }
}
