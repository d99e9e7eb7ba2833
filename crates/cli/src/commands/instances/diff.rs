use anstyle::Style;
use anyhow::Result;
use clap::Args;
use rk_apply::{Entry, Outcome, Validation};
use rk_instances::{Action, Change, Options, Preview};
use serde_json::{Value, json};

use super::{Ending, input, library, output, table};
use crate::commands::diff::{Previewing, show};
use crate::diagnostic::Diagnostic;
use crate::flags::Sources;
use crate::session::Session;
use crate::terminal::{self, DIM, GREEN, RED, YELLOW};

/// Show what apply would do to each instance, then to each object; exit with 0 for nothing, 1 for something, 2 for
/// trouble
#[derive(Args)]
#[command(after_help = "Example:\n  rk instances diff -f definition.yaml -f cluster.yaml")]
pub(crate) struct Diff {
    #[command(flatten)]
    sources: Sources,
    /// json prints only each instance's name, action and step
    #[arg(short, long, value_name = "FORMAT", value_parser = ["json"], hide_possible_values = true)]
    output: Option<String>,
    #[command(flatten)]
    previewing: Previewing,
}

impl Diff {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        let lines = self.previewing.lines();
        let options = Options::default()
            .strategy(self.previewing.strategy()?)
            .grow_volumes(self.previewing.growing.grow_volumes)
            .dry_run(lines.dry_run)
            .validation(Validation::Warn);
        let input = input::read(session, &self.sources).await?;
        let instances = library(session, session.connect(&self.sources).await?);
        let report = instances.diff(&input, &options, |event| output::show(event, &mut session.console, &lines)).await;
        output::conclude(session, &report)?;
        if !report.is_success() {
            return Ok(Ending::Failure);
        }

        let changes: Vec<_> = report.previews().iter().flat_map(Preview::changes).collect();
        if self.output.is_some() {
            terminal::print(rk_yaml::to_json_indented(&changes.iter().map(|change| as_json(change)).collect()));
        } else {
            table::print(changes.into_iter().map(row).collect());
            for steps in report.previews().iter().map(Preview::steps).filter(|steps| !steps.is_empty()) {
                terminal::print(format!("{}\n", output::order(steps)));
            }
        }
        for pvcs in report.previews().iter().map(Preview::left_behind).filter(|pvcs| !pvcs.is_empty()) {
            output::name_left_behind(pvcs, lines.dry_run);
        }

        let is_change = |entry: &Entry| entry.outcome() != Outcome::Unchanged && !rk_apply::Diff::of(entry).is_empty();
        let differs = report.objects().entries().iter().any(is_change);
        if differs && self.previewing.read_only {
            let warning =
                "this preview is made from reads alone, so a field that is set to its default counts as changed";
            Diagnostic::warning(warning).print();
        }
        if self.output.is_some() {
            return Ok(if differs { Ending::Different } else { Ending::Success });
        }
        terminal::print(if differs { "\n" } else { "" });
        show(report.objects(), false)
    }
}

fn as_json(change: &Change) -> Value {
    let mut object = json!({"name": change.name(), "action": change.action().to_string()});
    if let Some(step) = change.step() {
        object["step"] = step.into();
    }
    object
}

fn row(change: &Change) -> Vec<(Style, String)> {
    let style = match change.action() {
        Action::Create => GREEN,
        Action::Recreate => YELLOW,
        Action::Delete => RED,
        _ => DIM,
    };
    vec![
        (Style::new(), change.name().into()),
        (style, change.action().to_string()),
        (Style::new(), change.cause().into()),
    ]
}
