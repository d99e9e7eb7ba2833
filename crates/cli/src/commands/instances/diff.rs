use anstyle::Style;
use anyhow::Result;
use clap::Args;
use rk_apply::{Entry, Outcome};
use rk_instances::{Action, Change, Preview};
use serde_json::json;

use super::input::Input;
use super::set::{self, Set};
use super::{Ending, rehearsal, table};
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
    /// json prints only each instance's name and action
    #[arg(short, long, value_name = "FORMAT", value_parser = ["json"], hide_possible_values = true)]
    output: Option<String>,
    #[command(flatten)]
    previewing: Previewing,
}

impl Diff {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        let strategy = self.previewing.strategy()?;
        let input = Input::read(session, &self.sources).await?;
        let server = session.connect(&self.sources).await?;
        let rendered = input.render(Some(server.namespace()))?;

        let mut previews = Vec::new();
        for (set, cluster) in Set::all(&input, &rendered)?.iter().zip(rendered.clusters()) {
            let live = rehearsal::survey(session, &server, &set.namespace).await?;
            live.admit(cluster).map_err(|error| input.refusal(&error))?;
            let request = self.previewing.configure(set.request(true), strategy.clone());
            let earlier = entries(session).len();
            if !set::run(session, &server, request, &self.previewing.lines()).await? {
                return Ok(Ending::Failure);
            }
            previews.push(rehearsal::preview(&input, &live, set, &entries(session)[earlier..])?);
        }

        let changes: Vec<_> = previews.iter().flat_map(Preview::changes).collect();
        if self.output.is_some() {
            let as_json = |change: &&Change| json!({"name": change.name(), "action": change.action().to_string()});
            terminal::print(rk_yaml::to_json_indented(&changes.iter().map(as_json).collect()));
        } else {
            table::print(changes.into_iter().map(row).collect());
        }
        previews.iter().for_each(|preview| rehearsal::name_left_behind(preview, true));

        let is_change = |entry: &Entry| entry.outcome() != Outcome::Unchanged && !rk_apply::Diff::of(entry).is_empty();
        let differs = entries(session).iter().any(is_change);
        if differs && self.previewing.read_only {
            let warning =
                "this preview is made from reads alone, so a field that is set to its default counts as changed";
            Diagnostic::warning(warning).print();
        }
        match &session.report {
            Some(report) if self.output.is_none() => {
                terminal::print(if differs { "\n" } else { "" });
                show(report, false)
            }
            _ => Ok(if differs { Ending::Different } else { Ending::Success }),
        }
    }
}

fn entries<'s>(session: &'s Session<'_>) -> &'s [Entry] {
    session.report.as_ref().map_or(&[], |report| report.entries())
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
