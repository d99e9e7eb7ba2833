//! The `rk` command: flags in, text out.

mod chart;
mod commands;
mod diagnostic;
mod flags;
mod kubectl;
mod kustomize;
mod logging;
mod output;
mod planning;
mod question;
mod quit;
mod reference;
mod remedies;
mod runtime;
mod scratch;
mod session;
mod signals;
mod sources;
mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;

use crate::commands::Parsed;

fn main() -> ExitCode {
    quit::quit_on_panic();
    let mut words = std::env::args_os();
    let (program, words): (_, Vec<_>) = (PathBuf::from(words.next().unwrap_or_default()), words.collect());
    if program.ends_with("helm") {
        return chart::main(words);
    }
    if words.first().is_some_and(|verb| verb == "chart") {
        return chart::main(words[1..].to_vec());
    }
    match commands::parse(&words, program.ends_with("kubectl")) {
        Parsed::Verb(cli) => commands::main(&cli),
        Parsed::Chart(words) => chart::main(words),
        Parsed::Done(status) => status,
    }
}
