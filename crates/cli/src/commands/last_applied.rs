//! `apply view-last-applied` and `apply set-last-applied`.

use anstyle::Style;
use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use rk_apply::{DryRun, LiveObject, Outcome, Request, Selector, Strategy};
use serde_json::Value;

use super::Ending;
use super::named::Named;
use crate::flags::values::{self, Switch};
use crate::flags::{Printing, Sources};
use crate::output::{Format, Lines, Wording};
use crate::session::Session;
use crate::terminal;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Notation {
    Yaml,
    Json,
}

/// Print the manifests that objects were last applied with
#[derive(Args)]
#[command(after_help = "Example:\n  rk apply view-last-applied deploy/shop")]
pub(super) struct ViewLastApplied {
    #[command(flatten)]
    named: Named,
    /// The notation to print
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: Notation,
}

impl ViewLastApplied {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        let (_, objects) = self.named.get(session).await?;
        let print = if self.output == Notation::Yaml { rk_yaml::to_yaml } else { narrow_json };
        let texts = objects.iter().map(|object| Ok(print(&recorded(object)?))).collect::<Result<Vec<_>>>()?;
        terminal::print(terminal::for_output(Style::new(), &texts.concat()).as_bytes());
        Ok(Ending::Success)
    }
}

pub(super) fn recorded(object: &LiveObject) -> Result<Value> {
    let text = object.last_applied()?;
    rk_yaml::read_value(text).with_context(|| format!("the last-applied annotation of {} is malformed", object.id()))
}

/// JSON as kubectl prints it here: like its other JSON, but indented by two spaces in place of four.
fn narrow_json(object: &Value) -> String {
    let narrow = |line: &str| line[(line.len() - line.trim_start_matches(' ').len()) / 2..].to_owned();
    rk_yaml::to_json_indented(object).split_inclusive('\n').map(narrow).collect()
}

/// Record manifests as last applied, and change nothing else
#[derive(Args)]
#[command(after_help = "Example:\n  rk apply set-last-applied -f shop.yaml --create-annotation")]
pub(super) struct SetLastApplied {
    #[command(flatten)]
    sources: Sources,
    /// Add the annotation to objects that lack it
    #[arg(long, switch(false))]
    create_annotation: bool,
    /// Write nothing: client works from reads alone, server has the server check each write
    #[arg(long, value_name = "MODE", value_parser = values::dry_run, default_value = "none", hide_default_value = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "client")]
    dry_run: DryRun,
    #[command(flatten)]
    printing: Printing,
}

impl SetLastApplied {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        let mut format = Format::new(&self.printing)?;
        let manifests = session.read(&self.sources, &Selector::default()).await?;
        let strategy = Strategy::set_last_applied().save_config(self.create_annotation);
        // Like kubectl, it writes none unless it can write all.
        let request = Request::new(manifests).strategy(strategy).dry_run(self.dry_run).check_first(true);
        let cluster = session.connect(&self.sources).await?;
        let report = session.run(&cluster, request, &Lines { wording: Wording::Silent, dry_run: self.dry_run }).await?;

        // Whatever the format, kubectl first names the objects that need no write.
        let (current, written): (Vec<_>, Vec<_>) =
            report.entries().iter().cloned().partition(|entry| entry.outcome() == Outcome::Unchanged);
        for (entries, wording) in [(&current, Wording::SetLastApplied), (&written, format.wording(Wording::Outcome))] {
            let lines = Lines { wording, dry_run: self.dry_run };
            entries.iter().filter_map(|entry| lines.line(entry)).for_each(terminal::print);
        }
        format.print_each(&written)?;
        Ok(report.into())
    }
}
