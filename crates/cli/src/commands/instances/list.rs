use std::collections::BTreeSet;

use anstyle::Style;
use anyhow::Result;
use clap::Args;
use rk_instances::{ClusterId, Instance};
use serde_json::{Value, json};

use super::input::Choice;
use super::{Ending, library, output, table};
use crate::session::Session;
use crate::terminal::{self, BOLD, GREEN, YELLOW};

/// Show each instance's template, node and readiness
#[derive(Args)]
#[command(after_help = "Examples:\n  rk instances list\n  rk instances list wave -o json")]
pub(crate) struct List {
    #[command(flatten)]
    choice: Choice,
    /// json prints a list of objects
    #[arg(short, long, value_name = "FORMAT", value_parser = ["json"], hide_possible_values = true)]
    output: Option<String>,
}

impl List {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        let (server, clusters) = self.choice.open(session).await?;
        let instances = library(session, server.clone());
        let (namespaces, found) = if clusters.is_empty() {
            (BTreeSet::from([server.namespace()]), instances.list_in(server.namespace()).await)
        } else {
            (clusters.iter().map(ClusterId::namespace).collect(), instances.list(&clusters).await)
        };
        let found = found.map_err(output::failure)?;

        if self.output.is_some() {
            terminal::print(rk_yaml::to_json_indented(&found.iter().map(as_json).collect()));
        } else if found.is_empty() {
            let namespaces = namespaces.into_iter().collect::<Vec<_>>().join(", ");
            terminal::say(&terminal::harmless(&format!("No instances found in {namespaces}.")));
        } else {
            let head = ["NAMESPACE", "NAME", "CLUSTER", "COMPONENT", "TEMPLATE", "NODE", "READY", "STATUS"];
            let rows = [head.map(|title| (BOLD, title))].into_iter().chain(found.iter().map(row));
            let hidden = usize::from(namespaces.len() == 1);
            table::print(
                rows.map(|row| row[hidden..].iter().map(|(style, text)| (*style, (*text).into())).collect()).collect(),
            );
        }
        Ok(Ending::Success)
    }
}

fn row(instance: &Instance) -> [(Style, &str); 8] {
    let plain = |text| (Style::new(), text);
    [
        plain(instance.namespace()),
        plain(instance.name()),
        plain(instance.cluster()),
        plain(instance.component()),
        plain(instance.template().unwrap_or("<default>")),
        plain(instance.node().unwrap_or("<none>")),
        if instance.is_ready() { (GREEN, "true") } else { (YELLOW, "false") },
        plain(instance.status()),
    ]
}

fn as_json(instance: &Instance) -> Value {
    json!({
        "name": instance.name(),
        "namespace": instance.namespace(),
        "cluster": instance.cluster(),
        "component": instance.component(),
        "template": instance.template(),
        "node": instance.node(),
        "ready": instance.is_ready(),
        "status": instance.status(),
    })
}
