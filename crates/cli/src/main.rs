//! The `rk` command: flags in, text out.

mod chart;
mod commands;
mod diagnostic;
mod flags;
mod logging;
mod output;
mod session;
mod signals;
mod sources;
mod terminal;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let arguments = flags::with_verb_first(std::env::args_os().skip(1).collect());
    match arguments.split_first() {
        Some((verb, rest)) if verb == "chart" => chart::main(rest.to_vec()),
        _ => commands::main(arguments),
    }
}
