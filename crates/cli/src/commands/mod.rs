//! The verbs that work as kubectl's do, and what surrounds each: parsing, signals and the exit status.

mod apply;
mod applying;
mod create;
mod delete;
mod diff;
mod edit_last_applied;
mod instances;
mod kustomize;
mod last_applied;
mod named;
mod owners;
mod parse;
mod plan;
mod replace;
mod rollout;
mod rollout_state;
mod tree;
mod version;
mod wait;
mod wait_goal;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::{CommandFactory, Parser, Subcommand};
use rk_apply::DryRun;

pub(crate) use self::parse::{Parsed, parse};
use crate::diagnostic::Diagnostic;
use crate::flags::{Global, Running, kuberc, with_root_settings};
use crate::output::ReportFile;
use crate::reference::{Completion, Manual};
use crate::session::Session;
use crate::{chart, logging, runtime, signals, terminal};

/// rk puts things on Kubernetes.
#[derive(Parser)]
#[command(name = "rk", bin_name = "rk", version)]
#[command(subcommand(clap::Command::new("chart").about("Install, render and publish Helm charts")))]
#[command(arg = kuberc::flag())]
pub(crate) struct Cli {
    #[command(subcommand)]
    verb: Verb,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Verb {
    /// Create or update the objects in manifests
    Apply(Box<apply::Apply>),
    /// Show what apply would change; exit with 0 for nothing, 1 for something, 2 for trouble
    Diff(diff::Diff),
    /// Show what apply would change, and save exactly that for later
    Plan(Box<plan::Plan>),
    /// Create the objects in manifests; fail for those that exist
    Create(create::Create),
    /// Replace live objects whole with those in manifests
    Replace(replace::Replace),
    /// Delete objects: those in manifests, by name, by label, or a whole ApplySet
    Delete(Box<delete::Delete>),
    /// Wait until objects have a condition or a field, exist, or are gone
    Wait(Box<wait::Wait>),
    /// Follow or restart the rollout of a Deployment, StatefulSet or DaemonSet
    #[command(subcommand)]
    Rollout(Box<rollout::Rollout>),
    /// Show live objects with each field's managers beside it
    Owners(owners::Owners),
    /// Build a kustomization, and print its objects
    Kustomize(Box<kustomize::Kustomize>),
    /// Run a database's Pods from instance templates, each with its own settings
    #[command(subcommand)]
    Instances(Box<instances::Instances>),
    /// Print the version of rk, and that of the server
    Version(version::Version),
    /// Print a script that completes rk's commands and flags in a shell
    #[command(after_help = "Example:\n  source <(rk completion bash)")]
    Completion(Completion),
    /// Write a manual page for each command
    #[command(after_help = "Example:\n  rk manual ~/.local/share/man/man1")]
    Manual(Manual),
}

/// How a command ended, where it has said all there is to say itself.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Success,
    /// `diff` found a difference.
    Different,
    /// `plan --detailed-exitcode` found a change.
    Planned,
    Failure,
}

impl From<&rk_apply::Report> for Ending {
    fn from(report: &rk_apply::Report) -> Self {
        if report.is_success() { Self::Success } else { Self::Failure }
    }
}

pub(crate) fn parser() -> clap::Command {
    with_root_settings(Cli::command())
}

/// For a diff, 1 means that something differs.
fn failure(is_diff: bool) -> ExitCode {
    ExitCode::from(if is_diff { 2 } else { 1 })
}

pub(crate) fn main(cli: &Cli) -> ExitCode {
    let failure = failure(match &cli.verb {
        Verb::Instances(instances) => matches!(**instances, instances::Instances::Diff(_)),
        verb => matches!(verb, Verb::Diff(_)),
    });
    logging::start(cli.global.verbosity);
    let mut session = Session::new(&cli.global);
    let signal = signals::Signals::default();
    let ending = runtime::block_on(async {
        // An editor gets the terminal's Ctrl-C as well, and it is meant for the editor.
        if !matches!(&cli.verb, Verb::Apply(apply) if apply.is_interactive()) {
            signal.forward_to(session.interrupt.clone());
        }
        run_and_report(cli, &mut session).await
    });
    let ending = ending.unwrap_or_else(|error| {
        Diagnostic::from(&error).print();
        Ending::Failure
    });
    // Freeing every object would only take time.
    std::mem::forget(session);
    match ending {
        Ending::Success => ExitCode::SUCCESS,
        Ending::Different => ExitCode::from(1),
        Ending::Planned => ExitCode::from(2),
        Ending::Failure => signal.exit_status().unwrap_or(failure),
    }
}

async fn run_and_report(cli: &Cli, session: &mut Session<'_>) -> Ending {
    let fail = |error: &anyhow::Error| {
        match error.is::<rk_release::Error>() {
            true => chart::failure(error).iter().for_each(Diagnostic::print),
            false => Diagnostic::from(error).print(),
        }
        Ending::Failure
    };
    let dry_run = |flags: &Running| if matches!(cli.verb, Verb::Plan(_)) { DryRun::Server } else { flags.dry_run };
    let file = cli.verb.running().and_then(|flags| Some(ReportFile::create(flags.report.as_ref()?, dry_run(flags))));
    let file = match file.transpose() {
        Ok(file) => file,
        Err(error) => return fail(&error),
    };
    let result = cli.verb.run(session).await.and_then(|ending| {
        match (terminal::output_failure(), session.console.server_warnings()) {
            (Some(error), _) => Err(anyhow!("the run is over, but its output was lost: {error}")),
            (None, warnings @ 1..) if cli.global.warnings_as_errors => {
                Err(anyhow!("{} received", terminal::counted(warnings, "warning")))
            }
            _ => Ok(ending),
        }
    });
    let ending = result.as_ref().map_or_else(fail, |ending| *ending);
    let (failure, is_interrupted) = (result.as_ref().err(), session.interrupt.is_triggered());
    let written = file.map(|file| match &session.release_report {
        Some(report) => file.write_release(report, failure, is_interrupted),
        None => file.write(session.report.as_ref(), failure, is_interrupted),
    });
    written.and_then(Result::err).map_or(ending, |error| fail(&error))
}

impl Verb {
    fn running(&self) -> Option<&Running> {
        match self {
            Self::Apply(apply) => Some(&apply.applying.running),
            Self::Plan(plan) => Some(&plan.applying.running),
            Self::Create(create) => Some(&create.running),
            Self::Replace(replace) => Some(&replace.running),
            Self::Delete(delete) => Some(&delete.running),
            Self::Instances(instances) => instances.running(),
            Self::Diff(_)
            | Self::Kustomize(_)
            | Self::Wait(_)
            | Self::Rollout(_)
            | Self::Owners(_)
            | Self::Version(_)
            | Self::Completion(_)
            | Self::Manual(_) => None,
        }
    }

    async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        match self {
            Self::Apply(apply) => apply.run(session).await,
            Self::Diff(diff) => diff.run(session).await,
            Self::Plan(plan) => Box::pin(plan.run(session)).await,
            Self::Create(create) => create.run(session).await,
            Self::Replace(replace) => replace.run(session).await,
            Self::Delete(delete) => delete.run(session).await,
            Self::Wait(wait) => wait.run(session).await,
            Self::Rollout(rollout) => rollout.run(session).await,
            Self::Owners(owners) => owners.run(session).await,
            Self::Kustomize(kustomize) => kustomize.run(session).await,
            Self::Instances(instances) => instances.run(session).await,
            Self::Version(version) => version.run(session).await,
            Self::Completion(completion) => {
                completion.print(tree::whole_tree());
                Ok(Ending::Success)
            }
            Self::Manual(manual) => manual.write(tree::whole_tree()).map(|()| Ending::Success),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_flags_are_consistent() {
        super::parser().debug_assert();
    }
}
