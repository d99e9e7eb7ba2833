//! `rk chart list` and `history`.

use anyhow::{Result, anyhow};
use clap::Args;
use rk_apply::Selector;
use rk_chart::helm_json;
use rk_release::{Listing, Record, Status};
use serde_json::{Value as Json, json};

use super::print::{self, of_chart};
use super::{Session, time};
use crate::chart::conventions::switches;
use crate::chart::settings::Settings;
use crate::chart::table::{Format, print_records, print_table};

#[derive(Args)]
#[command(mut_args = switches, after_help = "Example:\n  rk chart list -A --failed")]
pub(in crate::chart) struct List {
    /// List the releases of every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,

    /// Only those whose names match this regular expression
    #[arg(short, long, value_name = "PATTERN", default_value = "", hide_default_value = true)]
    filter: String,

    /// Only those whose records' labels match
    #[arg(short = 'l', long, value_name = "SELECTOR", default_value = "", hide_default_value = true)]
    #[arg(value_parser = crate::flags::values::selector)]
    selector: Selector,

    #[command(flatten)]
    states: States,

    /// Sort by date
    #[arg(short, long)]
    date: bool,

    /// Reverse the order
    #[arg(short, long)]
    reverse: bool,

    /// Leave out the first so many
    #[arg(long, value_name = "COUNT", default_value = "0")]
    offset: usize,

    /// List at most so many; 0 for all
    #[arg(short, long, value_name = "COUNT", default_value = "256", allow_negative_numbers = true)]
    #[arg(value_parser = super::flags::count)]
    max: usize,

    /// Print only the names
    #[arg(short = 'q', long)]
    short: bool,

    /// Print no line of titles
    #[arg(long)]
    no_headers: bool,

    /// Print times in this Go layout, such as "2006-01-02 15:04"
    #[arg(long, value_name = "LAYOUT", default_value = "", hide_default_value = true)]
    time_format: String,

    /// How to print them
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,
}

#[derive(Args)]
#[command(mut_args = switches)]
struct States {
    /// List deployed releases; without any such flag, all are listed
    #[arg(long)]
    deployed: bool,
    /// List failed releases
    #[arg(long)]
    failed: bool,
    /// List releases that are being installed, upgraded or rolled back
    #[arg(long)]
    pending: bool,
    /// List releases that are being uninstalled
    #[arg(long)]
    uninstalling: bool,
    /// List uninstalled releases whose history was kept
    #[arg(long)]
    uninstalled: bool,
    /// List superseded revisions
    #[arg(long)]
    superseded: bool,
    /// List all, which Helm 3 did only on request
    #[arg(short, long, hide = true)]
    all: bool,
}

#[derive(Args)]
#[command(mut_args = switches, after_help = "Example:\n  rk chart history shop --max 5")]
pub(in crate::chart) struct History {
    /// The release's name
    name: String,

    /// List only the latest so many
    #[arg(long, value_name = "COUNT", default_value = "256")]
    max: usize,

    /// Also print the revision that each rollback went back to
    #[arg(long)]
    show_rollback_revision: bool,

    /// How to print them
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,
}

impl States {
    /// None if all are wanted.
    fn wanted(&self) -> Vec<Status> {
        let states = [
            (self.deployed, Status::Deployed),
            (self.failed, Status::Failed),
            (self.pending, Status::PendingInstall),
            (self.pending, Status::PendingUpgrade),
            (self.pending, Status::PendingRollback),
            (self.uninstalling, Status::Uninstalling),
            (self.uninstalled, Status::Uninstalled),
            (self.superseded, Status::Superseded),
        ];
        states.into_iter().filter(|(is_wanted, _)| *is_wanted && !self.all).map(|(_, status)| status).collect()
    }
}

impl List {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let pattern = rk_template::translate_regex(&self.filter).ok().and_then(|it| regex::bytes::Regex::new(&it).ok());
        let pattern = pattern.ok_or_else(|| anyhow!("--filter {:?} is not a regular expression", self.filter))?;
        let listing = Listing::default().all_namespaces(self.all_namespaces).statuses(self.states.wanted());
        let mut records = Session::reading(settings).run(async |releases| releases.list(&listing).await)?;
        records.retain(|record| {
            pattern.is_match(record.name().as_bytes()) && self.selector.matches(Some(&json!(record.labels())))
        });
        // As in Helm, releases of the same second are in the order of their names.
        let second = |record: &Record| record.deployed_at().map(|time| time.as_second());
        records.sort_by_cached_key(|it| (self.date.then(|| second(it)), it.name().to_owned()));
        if self.reverse {
            records.reverse();
        }
        let shown: Vec<_> =
            records.iter().skip(self.offset).take(if self.max == 0 { usize::MAX } else { self.max }).collect();
        self.print(&shown)
    }

    fn print(&self, records: &[&Record]) -> Result<()> {
        let names = records.iter().map(|record| record.name());
        let row = |it: &&Record| {
            let ([chart, app], updated) = (versions(it), time::listed(it.last_deployed(), &self.time_format));
            [
                it.name().into(),
                it.namespace().into(),
                it.revision().to_string(),
                updated,
                it.status().to_string(),
                chart,
                app,
            ]
        };
        let rows: Vec<[String; 7]> = records.iter().map(row).collect();
        let mut rows: Vec<_> = rows.iter().map(|row| row.each_ref().map(String::as_str)).collect();
        match self.output {
            Format::Table if self.short => print::text(&names.map(|name| format!("{name}\n")).collect::<String>()),
            format if self.short => print::data(format, &rk_yaml::to_json(&names.collect()))?,
            Format::Table => {
                if !self.no_headers {
                    rows.insert(0, ["NAME", "NAMESPACE", "REVISION", "UPDATED", "STATUS", "CHART", "APP VERSION"]);
                }
                print_table(&rows, 0);
            }
            format => print_records(
                format,
                ["name", "namespace", "revision", "updated", "status", "chart", "app_version"],
                &rows,
            ),
        }
        Ok(())
    }
}

impl History {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let records = Session::reading(settings).run(async |releases| releases.history(&self.name, self.max).await)?;
        if self.output != Format::Table {
            let entry = |it: &Record| {
                let ([chart, app], status) = (versions(it), it.status().to_string());
                let mut entry = json!({
                    "revision": it.revision(), "updated": it.last_deployed(), "status": status,
                    "chart": chart, "app_version": app, "description": it.description(),
                });
                if self.show_rollback_revision
                    && let Some(target) = it.rollback_revision()
                {
                    entry["rollback_revision"] = target.into();
                }
                entry
            };
            let keys = ["revision", "updated", "status", "chart", "app_version", "rollback_revision", "description"];
            return print::data(self.output, &helm_json::encode(&Json::from_iter(records.iter().map(entry)), &keys));
        }
        let row = |it: &Record| {
            let ([chart, app], description) = (versions(it), it.description().replace('\n', " "));
            [
                it.revision().to_string(),
                time::ansic(it.last_deployed()),
                it.status().to_string(),
                chart,
                app,
                it.rollback_revision().map(|target| target.to_string()).unwrap_or_default(),
                description,
            ]
        };
        let rows: Vec<_> = records.iter().map(row).collect();
        let titles = ["REVISION", "UPDATED", "STATUS", "CHART", "APP VERSION", "ROLLBACK", "DESCRIPTION"];
        let rows = [titles].into_iter().chain(rows.iter().map(|row| row.each_ref().map(String::as_str)));
        if self.show_rollback_revision {
            print_table(&Vec::from_iter(rows), 0);
        } else {
            print_table(&Vec::from_iter(rows.map(|row| [0, 1, 2, 3, 4, 6].map(|column| row[column]))), 0);
        }
        Ok(())
    }
}

/// The chart with its version, and the version of what it installs.
fn versions(record: &Record) -> [String; 2] {
    if record.chart_metadata().is_null() {
        return ["MISSING"; 2].map(Into::into);
    }
    [format!("{}-{}", of_chart(record, "name"), of_chart(record, "version")), of_chart(record, "appVersion").into()]
}
