//! What the operating system says of memory.

use std::fs;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// `ulimit` counts address space, and lists that grow and the allocator both map more than they fill.
const MAPPED_FOR_EACH_BYTE: u64 = 2;

/// The most memory that this process has held. Only Linux says.
pub(super) fn peak_memory_bytes() -> Option<u64> {
    let text = fs::read_to_string("/proc/self/status").ok()?;
    let amount = text.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(amount.parse::<u64>().ok()? * 1024)
}

/// The memory that is free for use, within the limits of this process and of every control group around it.
pub(super) fn available_memory_bytes() -> Option<u64> {
    free_bytes().into_iter().chain(process_limit_bytes().map(|bytes| bytes / MAPPED_FOR_EACH_BYTE)).min()
}

fn free_bytes() -> Option<u64> {
    let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, ProcessRefreshKind::nothing());
    // A group's `free_memory` counts cached files as used, though the kernel gives them up on demand.
    let group = system.process(own).and_then(|process| process.cgroup_limits());
    let in_group = group.map(|group| group.total_memory.saturating_sub(group.rss));
    Some(system.available_memory().min(in_group.unwrap_or(u64::MAX)))
}

/// What `ulimit -v` and `ulimit -d` allow.
#[cfg(unix)]
fn process_limit_bytes() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current).min()
}

#[cfg(not(unix))]
fn process_limit_bytes() -> Option<u64> {
    None
}
