//! Sweeps, capacity searches and checks.

mod calibration;
mod capacity;
mod check;
mod drift;
mod files;
mod gate;
#[cfg(target_os = "linux")]
mod memory;
mod sample;
#[cfg(unix)]
mod slurm;
mod sweep;
mod verdicts;
