//! `rk chart status` and `test`.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use rk_release::Tests;

use super::get::Which;
use super::{Session, print};
use crate::chart::conventions::switches;
use crate::chart::settings::Settings;
use crate::chart::table::Format;

#[derive(Args)]
#[command(mut_args = switches, after_help = "Example:\n  rk chart status shop")]
pub(in crate::chart) struct Status {
    #[command(flatten)]
    which: Which,

    /// How to print it; json and yaml have the live objects, Secrets included
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,

    /// Helm 3 showed the description and the objects only on request
    #[arg(long = "show-desc", alias = "show-resources", hide = true)]
    _show: bool,
}

#[derive(Args)]
#[command(mut_args = switches, after_help = "Example:\n  rk chart test shop --logs")]
pub(in crate::chart) struct Test {
    /// The release's name
    name: String,

    /// Run only these tests (name=A), or all but these (!name=A)
    #[arg(long, value_name = "FILTER", value_delimiter = ',', value_parser = filter)]
    filter: Vec<(bool, String)>,

    /// Print the logs of the tests' Pods
    #[arg(long)]
    logs: bool,

    /// The limit for each test
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = crate::flags::values::duration)]
    timeout: Duration,
}

impl Status {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let (record, resources) = Session::reading(settings).run(async |releases| {
            let record = self.which.get(releases).await?;
            let is_table = self.output == Format::Table;
            let resources =
                if is_table { releases.resource_tables(&record).await } else { releases.resources(&record).await };
            Ok((record, resources?))
        })?;
        match self.output {
            Format::Table => print::Summary::of(&record).resources(&resources).print(),
            format => print::data(format, &record.to_status_json(&resources)),
        }
    }
}

impl Test {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let names = |is_wanted| self.filter.iter().filter(|it| it.0 == is_wanted).map(|it| it.1.clone()).collect();
        let tests = Tests::default().only(names(true)).except(names(false)).logs(self.logs).timeout(self.timeout);
        let tested = Session::writing(settings).run(async |releases| releases.test(&self.name, &tests).await)?;
        print::Summary::of(tested.record()).values(settings.debug()).notes(false).print()?;
        if self.logs {
            let logs = tested.logs().map(|(pod, log)| format!("POD LOGS: {pod}\n{}\n", String::from_utf8_lossy(log)));
            print::text(&format!("\n{}", String::from_iter(logs)));
        }
        tested.failure().map_or(Ok(()), |failure| Err(failure.clone().into()))
    }
}

/// Whether the test is wanted, and its name.
fn filter(text: &str) -> Result<(bool, String), &'static str> {
    let name =
        text.trim_start_matches('!').trim_start().strip_prefix("name=").ok_or("expected name=NAME or !name=NAME")?;
    Ok((!text.starts_with('!'), name.into()))
}
