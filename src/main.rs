//! The `hexpeer` command.

mod cli;

/// It asks for huge pages and keeps freed memory, and a large world's tick waits mostly for memory.
#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main(std::env::args_os(), std::env::current_exe().ok())
}
