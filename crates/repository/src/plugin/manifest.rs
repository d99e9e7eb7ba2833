//! `plugin.yaml`, in Helm 3's format and in Helm 4's.

use std::collections::BTreeMap;

use rk_template::Version;

use super::field::Field;
use super::program::Program;
use crate::{Error, ErrorKind, Result};

pub(super) const WASM: &str = "extism/v1";

/// What a plugin does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PluginKind {
    /// It is a command of its own.
    #[default]
    Command,
    /// It fetches the URLs of some schemes.
    Getter,
    /// It edits rendered manifests.
    PostRenderer,
}

impl PluginKind {
    /// How `plugin.yaml` spells it, such as `cli/v1`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Command => "cli/v1",
            Self::Getter => "getter/v1",
            Self::PostRenderer => "postrenderer/v1",
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Manifest {
    pub(super) is_legacy: bool,
    pub(super) is_wasm: bool,
    pub(super) name: String,
    pub(super) version: String,
    pub(super) kind: PluginKind,
    pub(super) source_url: String,
    pub(super) usage: String,
    pub(super) summary: String,
    pub(super) description: String,
    pub(super) ignores_arguments: bool,
    /// The schemes that a getter claims.
    pub(super) schemes: Vec<String>,
    /// Here and below, `None` means that there are programs only for other machines.
    pub(super) program: Option<Program>,
    /// Each with the schemes that it serves.
    pub(super) getters: Vec<(Vec<String>, Option<Program>)>,
    pub(super) hooks: BTreeMap<String, Option<Program>>,
}

impl Manifest {
    pub(super) fn read(bytes: &[u8]) -> Result<Self> {
        let stream = rk_yaml::read_first_of_file(bytes).map_err(|cause| Error::yaml(ErrorKind::Plugin, &cause))?;
        let text = stream.text().clone();
        let document = stream.into_documents().pop().ok_or_else(|| Error::new(ErrorKind::Plugin, "it is empty"))?;
        let root = Field::root(&document, &text);
        root.keys()?;
        let manifest = match root.get("apiVersion").text()?.as_str() {
            "" => Self::legacy(&root)?,
            "v1" => Self::v1(&root)?,
            _ => return Err(root.get("apiVersion").fault("must be v1, or absent")),
        };
        let (name, version) = (root.get("name").text()?, root.get("version").text()?);
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) {
            return Err(root.get("name").fault("must be a word of a-z, A-Z, 0-9, _ and -"));
        }
        if !(manifest.is_legacy && version.is_empty()) && Version::parse_strict(&version).is_err() {
            return Err(root.get("version").fault("must be a semantic version, such as 1.0.0"));
        }
        Ok(Self { name, version, ..manifest })
    }

    /// With `downloaders` it is a getter and no command, as in Helm 4.
    fn legacy(root: &Field) -> Result<Self> {
        let (command, mut hooks) = (root.get("command").text()?, hooks(&root.get("platformHooks"))?);
        let programs = root.get("platformCommand").each(Program::read)?;
        if !command.is_empty() && !programs.is_empty() {
            return Err(root.get("command").fault("and `platformCommand` are both set"));
        }
        let scripts = root.get("hooks");
        if !hooks.is_empty() && !scripts.keys()?.is_empty() {
            return Err(scripts.fault("and `platformHooks` are both set"));
        }
        for event in scripts.keys()? {
            hooks.insert(event.to_owned(), Some(Program::script(scripts.get(event).text()?)));
        }
        let getters = root.get("downloaders").each(|downloader| {
            let (schemes, command) = (schemes(downloader)?, downloader.get("command").text()?);
            let program = Program::line(&command).ok_or_else(|| downloader.get("command").fault("is required"))?;
            Ok((schemes, Some(program.verbatim())))
        })?;
        Ok(Self {
            is_legacy: true,
            kind: if getters.is_empty() { PluginKind::Command } else { PluginKind::Getter },
            summary: root.get("usage").text()?,
            description: root.get("description").text()?,
            ignores_arguments: root.get("ignoreFlags").switch()?,
            schemes: getters.iter().flat_map(|(schemes, _)| schemes).cloned().collect(),
            program: Program::line(&command).or(Program::for_this_machine(programs)),
            getters,
            hooks,
            ..Self::default()
        })
    }

    fn v1(root: &Field) -> Result<Self> {
        root.allow_only(&["apiVersion", "name", "version", "type", "runtime", "sourceURL", "config", "runtimeConfig"])?;
        let (given, config, runtime) = (root.get("type").text()?, root.get("config"), root.get("runtimeConfig"));
        let kinds = [PluginKind::Command, PluginKind::Getter, PluginKind::PostRenderer];
        let kind = kinds.into_iter().find(|kind| kind.name() == given);
        let kind = kind.ok_or_else(|| root.get("type").fault("must be cli/v1, getter/v1 or postrenderer/v1"))?;
        let is_wasm = match root.get("runtime").text()?.as_str() {
            "subprocess" => false,
            WASM => true,
            _ => return Err(root.get("runtime").fault(format_args!("must be subprocess or {WASM}"))),
        };
        config.allow_only(match kind {
            PluginKind::Command => &["usage", "shortHelp", "longHelp", "ignoreFlags"],
            PluginKind::Getter => &["protocols"],
            PluginKind::PostRenderer => &[],
        })?;
        runtime.keys()?;
        let program = |of: &Field| of.get("platformCommand").each(Program::read).map(Program::for_this_machine);
        let getter = |it: &Field| Ok((schemes(it)?, program(it)?.map(Program::verbatim)));
        // Helm expands the variables in a hook's arguments only for the legacy format.
        let hooks = hooks(&runtime.get("platformHooks"))?.into_iter();
        Ok(Self {
            is_wasm,
            kind,
            source_url: root.get("sourceURL").text()?,
            usage: config.get("usage").text()?,
            summary: config.get("shortHelp").text()?,
            description: config.get("longHelp").text()?,
            ignores_arguments: config.get("ignoreFlags").switch()?,
            schemes: if kind == PluginKind::Getter { schemes(&config)? } else { Vec::new() },
            program: program(&runtime)?,
            getters: runtime.get("protocolCommands").each(getter)?,
            hooks: hooks.map(|(event, program)| (event, program.map(Program::verbatim))).collect(),
            ..Self::default()
        })
    }
}

fn hooks(events: &Field) -> Result<BTreeMap<String, Option<Program>>> {
    let mut hooks = BTreeMap::new();
    for event in events.keys()? {
        let programs = events.get(event).each(Program::read)?;
        if !programs.is_empty() {
            hooks.insert(event.to_owned(), Program::for_this_machine(programs));
        }
    }
    Ok(hooks)
}

fn schemes(owner: &Field) -> Result<Vec<String>> {
    let field = owner.get("protocols");
    let schemes = field.each(Field::text)?;
    if schemes.is_empty() || schemes.contains(&String::new()) {
        return Err(field.fault("must list at least one scheme, and no empty one"));
    }
    Ok(schemes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_among_a_plugins_arguments_stays_as_it_is_written() {
        let text = "{apiVersion: v1, name: a, version: 1.0.0, type: cli/v1, runtime: subprocess,
            runtimeConfig: {platformCommand: [{command: b, args: [1.10, 010, no]}]}}";
        let program = Manifest::read(text.as_bytes()).unwrap().program.unwrap();
        assert_eq!(program.words(&|_| None).1, ["1.10", "010", "no"]);
    }

    #[test]
    fn a_fault_names_its_line_and_field() {
        let v1 = "apiVersion: v1\nname: a\nversion: 1.0.0\nruntime: subprocess\n";
        for (text, fault) in [
            ("", "it is empty"),
            ("- a", "line 1: it must be a map"),
            ("name: ../a", "line 1: `name` must be a word"),
            ("name: a\nversion: 1.0", "line 2: `version` must be a semantic version"),
            ("name: a\ncommand: b\nplatformCommand: [{command: c}]", "line 2: `command` and `platformCommand`"),
            ("name: a\nplatformCommand:\n- args: b", "line 3: `platformCommand[].args` must be a list"),
            ("name: a\ndownloaders: [{command: b}]", "line 2: `downloaders[].protocols` must list"),
            ("apiVersion: v2", "line 1: `apiVersion` must be v1"),
            (&format!("{v1}type: cli"), "line 5: `type` must be cli/v1"),
            (&format!("{v1}type: cli/v1\ncommand: b"), "line 6: `command` is not a known field"),
        ] {
            let error = Manifest::read(text.as_bytes()).err().unwrap().to_string();
            assert!(error.starts_with(fault), "{text:?}: {error}");
        }
    }
}
