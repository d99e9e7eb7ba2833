use anstyle::Style;
use anyhow::Result;
use clap::Args;
use rk_apply::{ObjectId, Ownership};
use rk_merge::ManagerEntry;
use serde_json::{Value, json};

use super::Ending;
use super::named::Named;
use crate::session::Session;
use crate::terminal::{self, CYAN, DIM, GREEN, YELLOW, for_output};

#[derive(Args)]
#[command(after_help = "Examples:\n  rk owners deploy/shop\n  rk owners -f shop.yaml -o json")]
pub(super) struct Owners {
    #[command(flatten)]
    named: Named,
    /// json lists each object's fields with their managers
    #[arg(short, long, value_name = "FORMAT", value_parser = ["json"], hide_possible_values = true)]
    output: Option<String>,
}

impl Owners {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        let (_, objects) = self.named.get(session).await?;
        let mut found = Vec::new();
        for object in &objects {
            found.push((object.id(), object.ownership().await?));
        }
        let text = if self.output.is_some() {
            rk_yaml::to_json_indented(&found.iter().map(|(id, ownership)| as_json(id, ownership)).collect())
        } else {
            found.iter().map(|(_, ownership)| blame(ownership)).collect::<Vec<_>>().join("---\n")
        };
        terminal::print(text);
        Ok(Ending::Success)
    }
}

fn as_json(id: &ObjectId, ownership: &Ownership) -> Value {
    let manager = |owner: &&ManagerEntry| {
        let mut manager =
            json!({"name": owner.manager(), "operation": owner.operation().to_string(), "time": owner.time()});
        if let Some(subresource) = owner.subresource() {
            manager["subresource"] = subresource.into();
        }
        manager
    };
    let fields = ownership.fields().map(
        |(path, owners)| json!({"path": path.to_string(), "managers": owners.iter().map(manager).collect::<Vec<_>>()}),
    );
    json!({
        "apiVersion": id.api_version(),
        "kind": id.kind(),
        "namespace": id.namespace(),
        "name": id.name(),
        "fields": fields.collect::<Vec<_>>(),
    })
}

/// Three columns: who owns the line's field, when the latest of them wrote, and the line.
fn blame(ownership: &Ownership) -> String {
    let describe = |owner: &&ManagerEntry| match owner.subresource() {
        Some(subresource) => format!("{} ({}, {subresource})", owner.manager(), owner.operation()),
        None => format!("{} ({})", owner.manager(), owner.operation()),
    };
    let rows: Vec<_> = ownership
        .lines()
        .map(|(line, owners)| {
            let time = owners.iter().filter_map(|owner| owner.time()).max().unwrap_or_default();
            let style = match owners.as_slice() {
                [only] if only.operation() == rk_merge::Operation::Apply => GREEN,
                [_] => YELLOW,
                _ => CYAN,
            };
            (owners.iter().map(describe).collect::<Vec<_>>().join(", "), style, time, line)
        })
        .collect();
    let width = rows.iter().map(|(owners, ..)| owners.chars().count()).max().unwrap_or(0);
    let row = |(owners, style, time, line): &(String, Style, &str, &str)| {
        let (owners, time) = (format!("{owners:width$}"), format!("{time:20} |"));
        format!("{} {} {}\n", for_output(*style, &owners), for_output(DIM, &time), for_output(Style::new(), line))
    };
    rows.iter().map(row).collect()
}
