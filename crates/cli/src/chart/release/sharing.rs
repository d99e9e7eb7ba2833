//! `rk chart share`, `unshare` and `shared`.

use anyhow::Result;
use clap::{Args, ValueEnum};
use rk_chart::helm_json;
use rk_release::{Provided, Scope, Terms};
use serde_json::{Value as Json, json};

use super::{Session, print};
use crate::chart::conventions::switches;
use crate::chart::settings::Settings;
use crate::chart::table::{Format, print_table};
use crate::diagnostic::Diagnostic;
use crate::terminal::print_line;

#[derive(Args)]
#[command(after_help = "Example:\n  rk chart share db --scope cluster --allow-namespace shop --offer-key password")]
pub(in crate::chart) struct Share {
    /// The release's name
    name: String,

    /// Where its consumers may be
    #[arg(long, default_value = "namespace")]
    scope: Reach,

    /// With --scope cluster, allow only these other namespaces
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allow_namespace: Vec<String>,

    /// With --scope cluster, let other namespaces copy these keys of its Secrets
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    offer_key: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Reach {
    Namespace,
    Cluster,
}

#[derive(Args)]
#[command(after_help = "Example:\n  rk chart unshare db")]
pub(in crate::chart) struct Unshare {
    /// The release's name
    name: String,
}

#[derive(Args)]
#[command(mut_args = switches, after_help = "Example:\n  rk chart shared -A -o json")]
pub(in crate::chart) struct Shared {
    /// List those of every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,

    /// How to print them
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,
}

impl Share {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let scope = if self.scope == Reach::Cluster { Scope::Cluster } else { Scope::Namespace };
        let terms =
            Terms::default().scope(scope).namespaces(self.allow_namespace.clone()).secret_keys(self.offer_key.clone());
        Session::writing(settings).run(async |releases| releases.share(&self.name, &terms).await)?;
        print_line(format!("release {:?} shared", self.name));
        Ok(())
    }
}

impl Unshare {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let consumers = Session::writing(settings).run(async |releases| releases.unshare(&self.name).await)?;
        if !consumers.is_empty() {
            let names: Vec<_> = consumers.iter().map(|(namespace, name)| format!("{namespace}/{name}")).collect();
            Diagnostic::warning(format!("it takes no new consumers, but these go on using it: {}", names.join(", ")))
                .print();
        }
        print_line(format!("release {:?} unshared", self.name));
        Ok(())
    }
}

impl Shared {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let within = if self.all_namespaces { Scope::Cluster } else { Scope::Namespace };
        let all = Session::reading(settings).run(async |releases| releases.shared(within).await)?;
        if self.output != Format::Table {
            let keys = ["name", "namespace", "chart", "version", "images", "consumers", "scope", "origin"];
            return print::data(self.output, &helm_json::encode(&all.iter().map(described).collect(), &keys));
        }
        let row = |it: &Provided| {
            let near = |(namespace, name)| {
                if namespace == it.namespace() { String::from(name) } else { format!("{namespace}/{name}") }
            };
            let (chart, consumers) =
                (format!("{}-{}", it.chart(), it.version()), Vec::from_iter(it.consumers().map(near)));
            [it.name().into(), it.namespace().into(), chart, scope(it).into(), origin(it).into(), consumers.join(",")]
        };
        let rows: Vec<[String; 6]> = all.iter().map(row).collect();
        let titles = ["NAME", "NAMESPACE", "CHART", "SCOPE", "ORIGIN", "CONSUMERS"];
        print_table(
            &Vec::from_iter([titles].into_iter().chain(rows.iter().map(|row| row.each_ref().map(String::as_str)))),
            0,
        );
        Ok(())
    }
}

fn described(it: &Provided) -> Json {
    let consumers: Json =
        it.consumers().map(|(namespace, name)| json!({"name": name, "namespace": namespace})).collect();
    json!({
        "name": it.name(), "namespace": it.namespace(), "chart": it.chart(), "version": it.version(),
        "images": Json::from_iter(it.images()), "consumers": consumers, "scope": scope(it), "origin": origin(it),
    })
}

fn scope(provided: &Provided) -> &'static str {
    match provided.scope() {
        None => "withdrawn",
        Some(Scope::Cluster) => "cluster",
        Some(_) => "namespace",
    }
}

fn origin(provided: &Provided) -> &'static str {
    if provided.is_made() { "made" } else { "offered" }
}
