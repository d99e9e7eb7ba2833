use std::path::Path;
use std::process::Command;

use anstyle::Style;
use anyhow::{Context, Result, bail};
use clap::Args;
use rk_apply::{Cluster, DryRun, LiveObject, Manifest, Manifests, Outcome, Request, Strategy};
use serde_json::{Value, json};

use super::Ending;
use super::last_applied::{Notation, recorded};
use super::named::Named;
use crate::flags::Validating;
use crate::flags::values::Switch;
use crate::output::{Lines, Wording};
use crate::scratch::Scratch;
use crate::session::Session;
use crate::terminal;

const HEADER: &str = "# Edit the last-applied records below. Save an empty or unchanged file to cancel.\n";

/// Edit the manifests that objects were last applied with, in $KUBE_EDITOR or $EDITOR
#[derive(Args)]
#[command(after_help = "Example:\n  rk apply edit-last-applied deploy/shop")]
pub(super) struct EditLastApplied {
    #[command(flatten)]
    named: Named,
    /// The notation to edit in, and to print the new records in [default: edit YAML, print a line for each]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Notation>,
    /// End the lines of the edited file with CRLF
    #[arg(long, switch(false))]
    windows_line_endings: bool,
    #[command(flatten)]
    validating: Validating,
}

impl EditLastApplied {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        let (cluster, objects) = self.named.get(session).await?;
        let records = objects.iter().map(recorded).collect::<Result<Vec<_>>>()?;
        if records.is_empty() {
            bail!("no objects to edit");
        }
        let name = if self.output == Some(Notation::Json) { "last-applied.json" } else { "last-applied.yaml" };
        // A whole folder, since an editor puts its swap files and backups beside the file.
        let folder = Scratch::new("rk-edit-")?;
        let path = folder.write(name, &self.text(&records))?;
        edit(&path)?;

        let ending = self.save(session, &cluster, &path, &objects, &records).await;
        if !matches!(ending, Ok(Ending::Success)) {
            folder.keep();
            terminal::say(&format!("A copy of your changes has been stored to {}", path.display()));
        }
        ending
    }

    fn text(&self, records: &[Value]) -> String {
        let document = match records {
            [record] => record.clone(),
            _ => json!({"apiVersion": "v1", "kind": "List", "metadata": {}, "items": records}),
        };
        let text = match self.output {
            None | Some(Notation::Yaml) => format!("{HEADER}{}", rk_yaml::to_yaml(&document)),
            Some(Notation::Json) => rk_yaml::to_json_indented(&document),
        };
        if self.windows_line_endings { text.replace('\n', "\r\n") } else { text }
    }

    async fn save(
        &self,
        session: &mut Session<'_>,
        cluster: &Cluster,
        path: &Path,
        objects: &[LiveObject],
        records: &[Value],
    ) -> Result<Ending> {
        let edited: Manifests =
            Manifests::read_file(path)?.into_iter().filter(|it| !records.contains(it.value())).collect();
        if edited.is_empty() {
            terminal::say("Edit cancelled, no changes made.");
            return Ok(Ending::Success);
        }
        let is_record_of = |manifest: &Manifest, object: &LiveObject| {
            let id = object.id();
            (manifest.kind(), manifest.name(), manifest.namespace()) == (id.kind(), Some(id.name()), id.namespace())
        };
        if !edited.iter().all(|manifest| objects.iter().any(|object| is_record_of(manifest, object))) {
            bail!("a record's kind, name and namespace cannot be changed");
        }
        let strategy = Strategy::set_last_applied().field_manager("kubectl-client-side-apply");
        let request = self.validating.configure(Request::new(edited.clone()), strategy);
        let wording = if self.output.is_some() { Wording::Silent } else { Wording::Always("edited") };
        let report = session.run(cluster, request, &Lines { wording, dry_run: DryRun::None }).await?;

        let saved = edited.iter().zip(report.entries()).filter(|(_, entry)| entry.outcome() == Outcome::Configured);
        let saved = saved.map(|(manifest, _)| manifest.value());
        let text = match self.output {
            None => String::new(),
            Some(Notation::Yaml) => saved.map(rk_yaml::to_yaml).collect::<Vec<_>>().join("---\n"),
            Some(Notation::Json) => saved.map(rk_yaml::to_json_indented).collect(),
        };
        terminal::print(terminal::for_output(Style::new(), &text).as_bytes());
        Ok(report.into())
    }
}

fn edit(path: &Path) -> Result<()> {
    let chosen =
        ["KUBE_EDITOR", "EDITOR"].into_iter().find_map(|name| std::env::var(name).ok().filter(|it| !it.is_empty()));
    let editor = chosen.unwrap_or_else(|| "vi".into());
    // The setting is a command line. The path goes beside it, so that the shell never reads it as one.
    let status = Command::new("/bin/sh").args(["-c", &format!("{editor} \"$@\""), "sh"]).arg(path).status();
    let status = status.with_context(|| format!("unable to launch the editor {editor:?}"))?;
    if !status.success() {
        bail!("there was a problem with the editor {editor:?} ({status}), so nothing was changed");
    }
    Ok(())
}
