//! `rk chart get`.

use std::collections::BTreeMap;

use anyhow::Result;
use clap::{Args, Subcommand};
use rk_chart::helm_json;
use rk_release::{Record, Releases};
use serde_json::{Value as Json, json};

use super::go_record::filled;
use super::print::{self, of_chart};
use super::{Session, time};
use crate::chart::conventions::switches;
use crate::chart::settings::Settings;
use crate::chart::table::Format;

#[derive(Args)]
pub(in crate::chart) struct Which {
    /// The release's name
    name: String,

    /// The revision [default: the latest]
    #[arg(long, value_name = "NUMBER", default_value = "0", hide_default_value = true)]
    revision: u32,
}

#[derive(Subcommand)]
#[command(after_help = "Example:\n  rk chart get values shop --all")]
pub(in crate::chart) enum Get {
    /// Print the values that were given
    #[command(mut_args = switches)]
    #[command(after_help = "Example:\n  rk chart get values shop --all")]
    Values {
        #[command(flatten)]
        which: Which,
        /// Print them over the chart's defaults
        #[arg(short, long)]
        all: bool,
        /// How to print them
        #[arg(short, long, value_name = "FORMAT", default_value = "table")]
        output: Format,
    },
    /// Print the rendered objects
    #[command(after_help = "Example:\n  rk chart get manifest shop --revision 2")]
    Manifest(Which),
    /// Print the notes
    #[command(after_help = "Example:\n  rk chart get notes shop")]
    Notes(Which),
    /// Print the hooks
    #[command(after_help = "Example:\n  rk chart get hooks shop")]
    Hooks(Which),
    /// Print the chart's name and version, the labels and the status
    #[command(after_help = "Example:\n  rk chart get metadata shop -o json")]
    Metadata {
        #[command(flatten)]
        which: Which,
        /// How to print them
        #[arg(short, long, value_name = "FORMAT", default_value = "table")]
        output: Format,
    },
    /// Print all of these
    #[command(after_help = "Example:\n  rk chart get all shop")]
    All {
        #[command(flatten)]
        which: Which,
        /// Print this Go template, such as {{.Release.Name}}
        #[arg(long, value_name = "TEMPLATE")]
        template: Option<String>,
    },
}

impl Which {
    pub(super) async fn get(&self, releases: &Releases) -> Result<Record, rk_release::Error> {
        releases.get(&self.name, Some(self.revision).filter(|revision| *revision > 0)).await
    }
}

impl Get {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let (Self::Manifest(which)
        | Self::Notes(which)
        | Self::Hooks(which)
        | Self::Values { which, .. }
        | Self::Metadata { which, .. }
        | Self::All { which, .. }) = self;
        let record = Session::reading(settings).run(async |releases| which.get(releases).await)?;
        // Helm shows its own labels only for the latest revision.
        let labels = if which.revision == 0 { record.labels().clone() } else { record.user_labels() };
        match self {
            Self::Manifest(_) => print::text(&format!("{}\n", record.manifest())),
            Self::Notes(_) if record.notes().is_empty() => {}
            Self::Notes(_) => print::text(&format!("NOTES:\n{}\n", record.notes())),
            Self::Hooks(_) => print::text(&print::hooks(&record)),
            Self::Values { all, output, .. } => {
                let (title, values) =
                    if *all { ("COMPUTED", record.computed_values()?) } else { ("USER-SUPPLIED", record.values()?) };
                print::text(&match output {
                    Format::Table => format!("{title} VALUES:\n{}", rk_yaml::to_yaml(&values)),
                    Format::Yaml => rk_yaml::to_yaml(&values),
                    Format::Json => rk_yaml::to_json(&values) + "\n",
                });
            }
            Self::Metadata { output: Format::Table, .. } => print::text(&metadata_table(&record, &labels)),
            Self::Metadata { output, .. } => print::data(*output, &metadata_json(&record, &labels))?,
            Self::All { template: None, .. } => print::Summary::of(&record).chart().values(true).print()?,
            Self::All { template: Some(template), .. } => print::text(&filled(template, &record, &labels)?),
        }
        Ok(())
    }
}

type Labels = BTreeMap<String, String>;

/// The chart's own. Those that rk adds hold values, which may be passwords.
fn annotations(record: &Record) -> Json {
    let mut annotations = record.chart_metadata()["annotations"].as_object().cloned().unwrap_or_default();
    annotations.retain(|key, _| !key.starts_with("release.rk/"));
    json!(Some(annotations).filter(|annotations| !annotations.is_empty()))
}

fn metadata_table(record: &Record, labels: &Labels) -> String {
    let pairs = |map: &Json| {
        let entries = map.as_object().into_iter().flatten();
        Vec::from_iter(entries.map(|(key, value)| format!("{key}={}", value.as_str().unwrap_or_default()))).join(",")
    };
    let dependencies = record.chart_metadata()["dependencies"].as_array().into_iter().flatten();
    let mut dependencies: Vec<_> = dependencies.filter_map(|dependency| dependency["name"].as_str()).collect();
    dependencies.sort_unstable();
    let method = match record.apply_method() {
        "" => "client-side apply (defaulted)".into(),
        "csa" => "client-side apply".into(),
        "ssa" => "server-side apply".into(),
        other => format!("unknown ({other:?})"),
    };
    let rows = [
        ("NAME", record.name().to_owned()),
        ("CHART", of_chart(record, "name").into()),
        ("VERSION", of_chart(record, "version").into()),
        ("APP_VERSION", of_chart(record, "appVersion").into()),
        ("ANNOTATIONS", pairs(&annotations(record))),
        ("LABELS", pairs(&json!(labels))),
        ("DEPENDENCIES", dependencies.join(",")),
        ("NAMESPACE", record.namespace().into()),
        ("REVISION", record.revision().to_string()),
        ("STATUS", record.status().to_string()),
        ("DEPLOYED_AT", time::rfc3339(record.last_deployed())),
        ("APPLY_METHOD", method),
    ];
    rows.iter().map(|(title, value)| format!("{title}: {value}\n")).collect()
}

fn metadata_json(record: &Record, labels: &Labels) -> String {
    let fields = [
        ("name", record.name().into()),
        ("chart", of_chart(record, "name").into()),
        ("version", of_chart(record, "version").into()),
        ("appVersion", of_chart(record, "appVersion").into()),
        ("annotations", annotations(record)),
        ("labels", json!(Some(labels).filter(|labels| !labels.is_empty()))),
        ("dependencies", record.chart_metadata()["dependencies"].clone()),
        ("namespace", record.namespace().into()),
        ("revision", record.revision().into()),
        ("status", record.status().to_string().into()),
        ("deployedAt", time::rfc3339(record.last_deployed()).into()),
        ("applyMethod", json!(Some(record.apply_method()).filter(|method| !method.is_empty()))),
    ];
    let keys = fields.each_ref().map(|(key, _)| *key);
    helm_json::encode(&Json::from_iter(fields), &keys)
}
