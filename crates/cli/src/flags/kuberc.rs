//! kubectl's preferences file: defaults for a command's flags, and aliases. Both become words of the command line.

use std::collections::{BTreeMap, HashSet};
use std::env;
use std::ffi::OsString;
use std::fmt::Display;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use clap::{Arg, Command};
use rk_core::Source;
use rk_yaml::Bound;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::line::{Line, Word};
use super::refused::is_only_kubectls;
use crate::diagnostic::Diagnostic;

const ASKS: &str = "interactive";
const API_VERSIONS: [&str; 2] = ["kubectl.config.k8s.io/v1beta1", "kubectl.config.k8s.io/v1alpha1"];

/// The other names are those of v1alpha1.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Preferences {
    #[serde(alias = "overrides")]
    defaults: Option<Vec<Entry>>,
    aliases: Option<Vec<Entry>>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

/// An alias, or without a name a command's defaults.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    name: String,
    command: String,
    #[serde(alias = "flags")]
    options: Option<Vec<Setting>>,
    prepend_args: Option<Vec<String>>,
    append_args: Option<Vec<String>>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
struct Setting {
    name: String,
    #[serde(default)]
    default: String,
}

pub(crate) fn flag() -> Arg {
    let help = "The file with defaults and aliases, in place of $KUBERC and ~/.kube/kuberc";
    Arg::new("kuberc").long("kuberc").global(true).value_name("FILE").help(help).help_heading("Connection")
}

/// The line as the user's preferences complete it.
pub(crate) fn follow(root: &Command, line: Line, warnings: &mut Vec<Diagnostic>) -> Result<Line> {
    let Some((path, is_named)) = path(&line)? else { return Ok(line) };
    let (preferences, may_ask) = match Bound::INPUT.file(&path) {
        Err(error) if !is_named && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(line);
        }
        Err(error) => (Err(unusable(&path, error).into()), false),
        Ok(bytes) => (Preferences::parse(&path, &bytes), line.flag(ASKS).is_some() && bytes.contains_str(ASKS)),
    };
    let preferences = match preferences {
        // kubectl goes on without the file, and would then delete without the question that it asks for.
        Err(error) if !is_named && !may_ask => {
            warnings.push(Diagnostic::from(&error).into_warning());
            return Ok(line);
        }
        preferences => preferences?,
    };
    let unknown = |key| Diagnostic::warning(format!("the kuberc {} has the unknown field {key:?}", path.display()));
    warnings.extend(preferences.unknown_fields().map(unknown));
    preferences.complete(root, line).with_context(|| format!("cannot follow the kuberc {}", path.display()))
}

fn unusable(path: &Path, cause: impl Display) -> Diagnostic {
    Diagnostic::error(format!("no preferences loaded from the kuberc {}: {cause}", path.display()))
}

/// The file, and whether the user named it.
fn path(line: &Line) -> Result<Option<(PathBuf, bool)>> {
    let (flag, variable) =
        (line.given("kuberc").and_then(|it| it.value.as_ref()), env::var_os("KUBERC").filter(|it| !it.is_empty()));
    let is_off = variable.as_ref().is_some_and(|it| it == "off")
        || env::var("KUBECTL_KUBERC").is_ok_and(|it| it.eq_ignore_ascii_case("false"));
    Ok(match flag.map(PathBuf::from) {
        Some(_) if is_off => bail!("--kuberc cannot be used with KUBERC=off or KUBECTL_KUBERC=false"),
        None if is_off => None,
        named => match named.or(variable.map(PathBuf::from)) {
            Some(path) => Some((path, true)),
            None => env::home_dir().map(|home| (home.join(".kube/kuberc"), false)),
        },
    })
}

impl Preferences {
    /// A file may have documents for several versions of kubectl. The first that is understood counts.
    fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let place = |text, bytes| Source::new(path.display().to_string(), text).place(bytes);
        let stream = rk_yaml::read(bytes).map_err(|error| {
            let at = error.text().cloned().zip(error.span()).map(|(text, span)| place(text, span.bytes()));
            unusable(path, &error).at(at).hints(error.hint().map(str::to_owned))
        })?;
        let documents: Vec<_> = stream.into_documents().into_iter().map(|it| it.into_parts().0).collect();
        let is_known = |it: &&serde_json::Value| {
            it["kind"] == "Preference" && API_VERSIONS.iter().any(|version| it["apiVersion"] == *version)
        };
        match documents.iter().find(is_known) {
            Some(document) => Self::deserialize(document).map_err(|error| {
                let hint = "each default and each argument is a string: write \"true\" and \"30\" in quotes";
                unusable(path, &error).hints(error.to_string().ends_with("expected a string").then_some(hint)).into()
            }),
            None if documents.iter().all(serde_json::Value::is_null) => Ok(Self::default()),
            None => bail!(unusable(path, format!("it has no Preference of {}", API_VERSIONS[0]))),
        }
    }

    fn unknown_fields(&self) -> impl Iterator<Item = &String> {
        let in_entries = self.defaults.iter().chain(&self.aliases).flatten().flat_map(|entry| entry.others.keys());
        self.others.keys().filter(|key| !matches!(key.as_str(), "apiVersion" | "kind")).chain(in_entries)
    }

    fn complete(&self, root: &Command, mut line: Line) -> Result<Line> {
        let mut names = HashSet::new();
        for Entry { name, .. } in self.aliases.iter().flatten() {
            if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphabetic()) || !names.insert(name) {
                bail!("the alias {name:?} needs a name of its own, made of letters only");
            }
        }
        // A plan is made with the defaults of `apply`, and so has them already when it is applied.
        if line.is_command("apply") && line.given("plan").is_some() {
            return Ok(line);
        }
        if !line.command.is_empty() {
            let holds =
                |it: &&Entry| line.is_command(&it.command) || (line.is_command("plan") && it.command == "apply");
            let defaults: Vec<_> = self.defaults.iter().flatten().filter(holds).collect();
            return with_defaults(root, line, &defaults);
        }
        let Some(at) = line.words.iter().position(|word| matches!(word, Word::Operand(_))) else { return Ok(line) };
        let is_called = |it: &&Entry| line.operands().next().is_some_and(|name| *name == *it.name);
        let Some(alias) = self.aliases.iter().flatten().find(is_called).filter(|it| !is_only_kubectls(&it.name)) else {
            return Ok(line);
        };
        line.words.remove(at);
        let words = |list: &Option<Vec<String>>| Vec::from_iter(list.iter().flatten().map(OsString::from));
        let verbs = alias.command.split_whitespace().map(OsString::from).collect();
        line =
            Line::read(root, [verbs, words(&alias.prepend_args), line.to_words(), words(&alias.append_args)].concat());
        // As in kubectl, an alias does not inherit the defaults of its command.
        if line.command.is_empty() { Ok(line) } else { with_defaults(root, line, &[alias]) }
    }
}

fn with_defaults(root: &Command, line: Line, entries: &[&Entry]) -> Result<Line> {
    let mut added = Vec::new();
    for Entry { command, options, .. } in entries {
        for Setting { name, default } in options.iter().flatten() {
            let is_only_for_applying = ["confirm", "output", "template"].contains(&name.as_str());
            if line.is_command("plan") && command == "apply" && (is_only_for_applying || line.flag(name).is_none()) {
                continue;
            }
            if line.flag(name).is_none() {
                bail!("`{command}` has no flag {name:?}");
            }
            added.extend(line.given(name).is_none().then(|| OsString::from(format!("--{name}={default}"))));
        }
    }
    let mut words = line.to_words();
    words.splice(line.command.len()..line.command.len(), added);
    Ok(Line::read(root, words))
}
