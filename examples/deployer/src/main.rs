//! `deployer SET PATH` makes the ApplySet `SET` hold exactly the manifests under `PATH`, or leaves it as it was.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use rk_apply::{Cluster, ConnectOptions, Error, Event, Interrupt, Manifests, Prune, Request, Strategy};

#[tokio::main]
async fn main() -> Result<ExitCode> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [set, path] = arguments.as_slice() else { bail!("usage: deployer SET PATH") };
    let mut manifests = Manifests::default();
    for file in rk_apply::find_files(path, true)? {
        manifests.append(Manifests::read_file(&file)?);
    }

    let cluster = Cluster::connect(&ConnectOptions::default()).await?;
    let request = Request::new(manifests)
        .strategy(Strategy::server_side("deployer"))
        .prune(Prune::apply_set(set, Some(cluster.namespace())))
        .wait_until_ready(Duration::from_secs(120))
        .atomic(true)
        .interrupt(on_ctrl_c());

    // Planning only reads, so this is the place to ask for approval.
    let plan = cluster.plan(request).await?;
    for step in plan.steps() {
        println!("plan: {:?} {}", step.intent(), step.id());
    }
    for id in plan.prunes() {
        println!("plan: Prune {id}");
    }

    let report = cluster.execute(plan, show).await;
    Ok(if report.is_success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn on_ctrl_c() -> Interrupt {
    let interrupt = Interrupt::new();
    let trigger = interrupt.clone();
    tokio::spawn(async move { tokio::signal::ctrl_c().await.map(|()| trigger.trigger()) });
    interrupt
}

fn show(event: Event<'_>) {
    match event {
        Event::Finished(entry) | Event::Undone(entry) if entry.error().is_some() => {
            entry.error().into_iter().for_each(explain);
        }
        Event::Finished(entry) => println!("{} {}", entry.id(), entry.outcome()),
        Event::Undone(entry) => println!("{} rolled back", entry.id()),
        Event::Waiting(pending) => pending.iter().for_each(|it| println!("waiting for {}: {}", it.id(), it.reason())),
        Event::Warning(note) => eprintln!("warning: {note}"),
        Event::Failed(error) => explain(error),
        _ => {}
    }
}

fn explain(error: &Error) {
    eprintln!("error: {error}");
    error.details().iter().for_each(|detail| eprintln!("  {detail}"));
}
