//! The `rk` command: flags in, text out.

mod commands;
mod diagnostic;
mod flags;
mod logging;
mod output;
mod session;
mod sources;
mod terminal;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let arguments = flags::with_verb_first(std::env::args_os().skip(1).collect());
    commands::main(arguments)
}
