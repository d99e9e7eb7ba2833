//! `-o`: objects in kubectl's formats.

use anstyle::Style;
use anyhow::{Context, Result, bail};
use rk_apply::{Entry, ObjectId};
use rk_yaml::Bound;
use serde_json::{Value, json};

use super::Wording;
use super::go_template::GoTemplate;
use super::jsonpath::Template;
use crate::diagnostic::Diagnostic;
use crate::flags::Printing;
use crate::terminal;

pub(crate) struct Format {
    notation: Notation,
    shows_managed_fields: bool,
    /// kubectl makes no List for a `--template` that comes without `-o`.
    makes_lists: bool,
    has_printed: bool,
}

enum Notation {
    Sentences,
    Names,
    Json,
    Yaml,
    Kyaml,
    GoTemplate(GoTemplate),
    JsonPath { template: Template, as_json: bool, allows_missing: bool },
}

impl Format {
    /// Fails for a faulty template, so that nothing is written for output that cannot be printed.
    pub(crate) fn new(flags: &Printing) -> Result<Self> {
        let (name, inline) =
            flags.output.split_once('=').map_or((&*flags.output, None), |(name, text)| (name, Some(text)));
        let template = flags.template.as_deref().filter(|text| !text.is_empty());
        let text = |name: &str| match inline.or(template) {
            None | Some("") => bail!("template format specified but no template given"),
            Some(file) if name.ends_with("file") => {
                Bound::INPUT.text(file).with_context(|| format!("cannot read the template {file}"))
            }
            Some(text) => Ok(text.to_owned()),
        };
        let allows_missing = flags.allow_missing_template_keys;
        let notation = match (name.to_lowercase().as_str(), inline.or(template)) {
            ("", None) => Notation::Sentences,
            ("name", None) => Notation::Names,
            ("json", None) => Notation::Json,
            ("yaml", None) => Notation::Yaml,
            ("kyaml", None) => Notation::Kyaml,
            (name @ ("jsonpath" | "jsonpath-as-json" | "jsonpath-file"), _) => {
                let text = text(name)?;
                let template = Template::parse(&text).with_context(|| format!("error parsing jsonpath {text}"))?;
                Notation::JsonPath { template, as_json: name == "jsonpath-as-json", allows_missing }
            }
            (name @ ("" | "go-template" | "go-template-file" | "template" | "templatefile"), _) => {
                Notation::GoTemplate(GoTemplate::parse(text(name)?, allows_missing).context("error parsing template")?)
            }
            _ => {
                let error =
                    Diagnostic::error(format!("unable to match a printer suitable for the output format {name:?}"));
                bail!(error.hint(
                    "the formats are name, json, yaml and kyaml, and with a template jsonpath, jsonpath-as-json, \
                     jsonpath-file, go-template and go-template-file"
                ))
            }
        };
        Ok(Self {
            notation,
            shows_managed_fields: flags.show_managed_fields,
            makes_lists: !name.is_empty(),
            has_printed: false,
        })
    }

    /// How each object's line is worded, given the command's own wording.
    pub(crate) fn wording(&self, own: Wording) -> Wording {
        match self.notation {
            Notation::Sentences => own,
            Notation::Names => Wording::Name,
            _ => Wording::Silent,
        }
    }

    /// Prints the objects one after the other.
    pub(crate) fn print_each(&mut self, entries: &[Entry]) -> Result<()> {
        self.objects(entries).iter().try_for_each(|object| self.print(object))
    }

    /// Prints an object that no run has an entry for, or its line with the words `done`.
    pub(crate) fn print_live(&mut self, id: &ObjectId, object: &Value, done: &str) -> Result<()> {
        let mut object = object.clone();
        match self.notation {
            Notation::Sentences => emit(&format!("{id} {done}\n")),
            Notation::Names => emit(&format!("{id}\n")),
            Notation::Json | Notation::Yaml if !self.shows_managed_fields => {
                object["metadata"].as_object_mut().map(|metadata| metadata.remove("managedFields"));
                self.print(&object)?;
            }
            _ => self.print(&object)?,
        }
        Ok(())
    }

    /// Prints one object bare, and several as a List.
    pub(crate) fn print_together(&mut self, entries: &[Entry]) -> Result<()> {
        match self.objects(entries).as_slice() {
            [] => Ok(()),
            objects if objects.len() == 1 || !self.makes_lists => objects.iter().try_for_each(|it| self.print(it)),
            objects if matches!(self.notation, Notation::Json) => {
                // kubectl keeps the keys of this one map unsorted.
                let items = rk_yaml::to_json_indented(&json!({"items": objects}));
                let head = "{\n    \"kind\": \"List\",\n    \"apiVersion\": \"v1\",\n    \"metadata\": {},";
                emit(&items.replacen('{', head, 1));
                Ok(())
            }
            objects if matches!(self.notation, Notation::Kyaml) => {
                let head = "{\n  kind: \"List\",\n  apiVersion: \"v1\",\n  metadata: {},";
                emit(&rk_yaml::to_kyaml(&json!({"items": objects})).replacen('{', head, 1));
                Ok(())
            }
            objects => self.print(&json!({"apiVersion": "v1", "kind": "List", "metadata": {}, "items": objects})),
        }
    }

    fn objects(&self, entries: &[Entry]) -> Vec<Value> {
        let hides_managed_fields = match self.notation {
            Notation::Sentences | Notation::Names => return Vec::new(),
            Notation::Json | Notation::Yaml | Notation::Kyaml => !self.shows_managed_fields,
            Notation::JsonPath { .. } | Notation::GoTemplate(_) => false,
        };
        let mut objects: Vec<_> =
            entries.iter().filter(|entry| entry.error().is_none()).filter_map(Entry::object).collect();
        for metadata in objects.iter_mut().filter_map(|object| object.get_mut("metadata")?.as_object_mut()) {
            metadata.retain(|key, _| !hides_managed_fields || key != "managedFields");
        }
        objects
    }

    fn print(&mut self, object: &Value) -> Result<()> {
        let separator = if std::mem::replace(&mut self.has_printed, true) { "---\n" } else { "" };
        emit(&match &self.notation {
            Notation::GoTemplate(template) => {
                // A decoded value need not be text.
                return template.render(object).map(terminal::print_foreign).context("error executing template");
            }
            Notation::Kyaml => rk_yaml::to_kyaml(object),
            Notation::JsonPath { template, as_json, allows_missing } => {
                let render = if *as_json { Template::render_as_json } else { Template::render };
                render(template, object, *allows_missing).context("error executing jsonpath")?
            }
            Notation::Json => rk_yaml::to_json_indented(object),
            _ => format!("{separator}{}", rk_yaml::to_yaml(object)),
        });
        Ok(())
    }
}

fn emit(text: &str) {
    terminal::print(terminal::for_output(Style::new(), text).as_bytes());
}
