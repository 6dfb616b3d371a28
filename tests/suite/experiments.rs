//! Sweeps, capacity searches and checks.

mod capacity;
mod check;
mod files;
#[cfg(target_os = "linux")]
mod memory;
#[cfg(unix)]
mod slurm;
mod sweep;
