//! `rk chart`: Helm's commands. They have a parser of their own, since Helm's flags are not kubectl's.

mod access;
mod client;
mod cluster;
mod conventions;
mod create;
mod explain;
mod installed_plugins;
mod lint;
mod locations;
mod package;
mod plugin;
mod post_renderer;
mod release;
mod report;
mod repository;
mod settings;
mod show;
mod signing;
mod source;
mod table;
mod target;
mod template;
mod usage;
mod values;
mod variables;
mod version;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

pub(crate) use self::release::apply_plan;
pub(crate) use self::report::failure;
use self::settings::Settings;
use crate::diagnostic::Diagnostic;
use crate::flags::{Line, with_root_settings};
use crate::reference::Completion;
use crate::remedies::{self, Dialect};
use crate::terminal;

/// helm-diff's words beside its exit status 2.
const HAS_CHANGES: &str =
    "identified at least one change, exiting with non-zero exit code (detailed-exitcode parameter enabled)";

/// Install, render and publish Helm charts
#[derive(Parser)]
#[command(name = "rk chart", bin_name = "rk chart")]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    settings: Settings,
}

#[derive(Subcommand)]
// Only the command that runs is built. A doc comment on one of its `Args` would replace its line below in its help.
#[command(defer = true)]
enum Command {
    #[command(flatten)]
    Release(release::Command),
    /// Render a chart's templates and print the manifests
    #[command(after_help = "Example:\n  rk chart template shop ./shop -f prod.yaml --set replicas=3")]
    Template(Box<template::Template>),
    /// Tell which layers set a value, and which template lines read it
    #[command(after_help = "Example:\n  rk chart explain ./shop image.tag -f prod.yaml")]
    Explain(Box<explain::Explain>),
    /// Print a chart's metadata, values, README or CRDs
    #[command(subcommand, visible_alias = "inspect")]
    Show(Box<show::Show>),
    /// Check charts for faults
    #[command(after_help = "Example:\n  rk chart lint ./shop -f prod.yaml --strict")]
    Lint(Box<lint::Lint>),
    /// Pack charts into versioned archives
    #[command(after_help = "Example:\n  rk chart package ./shop --version 1.2.0 -d dist")]
    Package(Box<package::Package>),
    /// Check the signature of a packed chart
    #[command(after_help = "Example:\n  rk chart verify shop-1.2.0.tgz --keyring team.asc")]
    Verify(signing::Verify),
    /// Install, list, update and remove Helm plugins
    #[command(subcommand)]
    Plugin(Box<plugin::Plugin>),
    #[command(flatten)]
    Repository(repository::Command),
    /// Start a new chart
    #[command(after_help = "Example:\n  rk chart create shop")]
    Create(create::Create),
    /// Print the version of rk, and that of Helm whose output it gives
    #[command(after_help = "Example:\n  rk chart version --short")]
    Version(version::Version),
    /// Print a script that completes these commands in a shell, for rk linked as helm
    #[command(after_help = "Example:\n  source <(rk chart completion bash)")]
    Completion(Completion),
}

pub(crate) fn parser() -> clap::Command {
    with_root_settings(Arguments::command())
}

fn read_line(arguments: Vec<OsString>) -> Line {
    let root = parser();
    let line = Line::read(&root, arguments);
    if line.command.first().is_some_and(|verb| verb == "diff") { release::Diff::settle(&root, line) } else { line }
}

/// `arguments` are those after the word `chart`.
pub(crate) fn main(arguments: Vec<OsString>) -> ExitCode {
    remedies::speak(Dialect::Helm);
    let mut line = read_line(arguments.clone());
    // For rk's own diff, 1 means that something differs. For the commands of helm-diff, 2 does.
    let is_own_diff = line.command == ["diff"];
    let is_plan = line.command == ["plan"];
    let failure = ExitCode::from(if is_own_diff { 2 } else { 1 });
    let Arguments { command, settings } = match line.parse() {
        Ok(arguments) => arguments,
        Err(_) if let Some(status) = plugin::try_as_command(&arguments, parser()) => return status,
        Err(usage) if usage::explain(&usage) => return failure,
        Err(_) => return ExitCode::SUCCESS,
    };
    // A small chart fits in the memory that the parser took, which the system need not then supply.
    drop(line);
    settings.choose_colour();
    let mut differs = false;
    let outcome = match command {
        Command::Release(command) => command.run(&settings).map(|found| differs = found),
        Command::Template(template) => template.run(&settings),
        Command::Explain(explain) => explain.run(&settings),
        Command::Show(show) => show.run(&settings),
        Command::Lint(lint) => lint.run(&settings),
        Command::Package(package) => package.run(&settings),
        Command::Verify(verify) => verify.run("Chart"),
        Command::Plugin(plugin) => plugin.run(&settings),
        Command::Repository(command) => command.run(&settings),
        Command::Create(create) => create.run(),
        Command::Version(version) => version.run(),
        Command::Completion(completion) => {
            completion.print(parser().name("helm").bin_name("helm"));
            Ok(())
        }
    };
    match (outcome, terminal::output_failure()) {
        (Err(error), _) => report::failure(&error).iter().for_each(Diagnostic::print),
        (Ok(()), Some(cause)) => Diagnostic::error(format!("cannot write the output: {cause}")).print(),
        (Ok(()), None) if differs && is_plan => return ExitCode::from(2),
        (Ok(()), None) if differs && !is_own_diff => {
            Diagnostic::error(HAS_CHANGES).print();
            return ExitCode::from(2);
        }
        (Ok(()), None) => return ExitCode::from(u8::from(differs)),
    }
    failure
}
