//! The `rk` command: flags in, text out.

mod chart;
mod commands;
mod diagnostic;
mod flags;
mod logging;
mod output;
mod quit;
mod reference;
mod remedies;
mod scratch;
mod session;
mod signals;
mod sources;
mod terminal;

use std::path::Path;
use std::process::ExitCode;

fn main() -> ExitCode {
    let mut words = std::env::args_os();
    if words.next().is_some_and(|program| Path::new(&program).ends_with("helm")) {
        return chart::main(words.collect());
    }
    let arguments = flags::with_verb_first(words.collect());
    match arguments.split_first() {
        Some((verb, rest)) if verb == "chart" => chart::main(rest.to_vec()),
        _ => commands::main(arguments),
    }
}
