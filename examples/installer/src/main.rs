//! `installer NAME CHART` installs or upgrades a release, and `installer NAME REVISION` rolls it back.
//!
//! It shows what it is about to do, and has one rule of its own: it never lets a release drop a PVC.

use std::process::ExitCode;

use anyhow::{Result, bail};
use rk_apply::{Cluster, ConnectOptions};
use rk_chart::{Chart, Values};
use rk_release::{Deployment, Event, Operation, Prepared, Releases, Report, Rollout};

#[tokio::main]
async fn main() -> Result<ExitCode> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [name, target] = arguments.as_slice() else { bail!("usage: installer NAME CHART|REVISION") };
    let releases = Releases::new(&Cluster::connect(&ConnectOptions::default()).await?).on_event(|event| {
        if let Event::Warning(warning) = event {
            eprintln!("warning: {warning}");
        }
    });

    // Preparing locks the release and writes none of its objects, so what follows is the place to ask for approval.
    let prepared = match target.parse() {
        Ok(revision) => {
            let rollout = &Rollout::default();
            releases.prepare(Operation::Rollback { name, revision: Some(revision), rollout }).await?
        }
        Err(_) => {
            let deployment = Deployment::new(name, Chart::load(target)?, Values::new());
            releases.prepare(Operation::Upgrade(&deployment.install(true).rollback_on_failure(true))).await?
        }
    };
    show_plan(&prepared);
    if prepared.dropped().iter().any(|object| object.kind() == "PersistentVolumeClaim") {
        prepared.cancel().await;
        bail!("the new revision would drop a PVC");
    }

    match prepared.commit().await {
        Ok(committed) => {
            show_report(committed.report());
            println!("revision {} is {}", committed.record().revision(), committed.record().status());
            Ok(ExitCode::SUCCESS)
        }
        Err(error) => {
            show_report(error.report());
            for diagnostic in error.diagnostics() {
                let place = diagnostic.place().map(|place| format!("{place}: ")).unwrap_or_default();
                eprintln!("error: {place}{diagnostic}");
            }
            Ok(ExitCode::FAILURE)
        }
    }
}

fn show_plan(prepared: &Prepared) {
    println!("plan: {:?} to revision {}", prepared.action(), prepared.record().revision());
    for hook in prepared.pre_hooks() {
        println!("plan: Run {}", hook.path());
    }
    for step in prepared.plan().steps() {
        println!("plan: {:?} {}", step.intent(), step.id());
    }
    for hook in prepared.post_hooks() {
        println!("plan: Run {}", hook.path());
    }
    for object in prepared.dropped().iter() {
        println!("plan: Drop {} {}", object.kind(), object.name().unwrap_or_default());
    }
}

fn show_report(report: &Report) {
    for entry in report.objects() {
        println!("{} {}", entry.id(), entry.outcome());
    }
    for entry in report.undone() {
        println!("undo: {} {}", entry.id(), entry.outcome());
    }
}
