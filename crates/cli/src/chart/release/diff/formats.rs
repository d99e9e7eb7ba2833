//! helm-diff's output formats.

use anstyle::Style;
use anyhow::{Context, Result, anyhow};
use rk_release::{Alteration, Line};
use rk_template::{Engine, List, Map};
use rk_yaml::Bound;
use serde_json::Value as Json;

use super::dyff;
use super::fields::{self, Field, Lists};
use super::flags::DiffFlags;
use super::item::Item;
use crate::chart::conventions::variable;
use crate::diagnostic::Diagnostic;
use crate::terminal::{self, GREEN, RED, YELLOW, for_output};

const TEMPLATE: &str = "HELM_DIFF_TPL";

pub(super) enum Format {
    /// With so many lines around each change, or with all.
    Diff(Option<usize>),
    Simple,
    Json,
    Structured,
    Dyff,
    Template(Box<Engine>),
}

impl Format {
    pub(super) fn of(flags: &DiffFlags) -> Result<Self> {
        Ok(match flags.output.clone().or_else(|| variable("HELM_DIFF_OUTPUT")).unwrap_or_default().trim() {
            "simple" => Self::Simple,
            "json" => Self::Json,
            "structured" => Self::Structured,
            "dyff" => Self::Dyff,
            "template" => variable(TEMPLATE).map_or(Ok(Self::Json), |file| template(&file))?,
            other => {
                if !["", "diff"].contains(&other) {
                    Diagnostic::warning(format!("there is no output format {other:?}, so this is `diff`")).print();
                }
                Self::Diff(flags.context())
            }
        })
    }

    pub(super) fn print(&self, items: &[Item<'_>]) -> Result<()> {
        match self {
            Self::Diff(context) => items.iter().for_each(|item| terminal::print(diff(item, *context))),
            Self::Simple => terminal::print(simple(items)),
            Self::Dyff => terminal::print(dyff::report(items)),
            Self::Json => {
                let record = |item| object(summary(item).map(|(_, key, value)| (key, quoted(value))), "");
                terminal::print_foreign(format!("[{}]\n", Vec::from_iter(items.iter().map(record)).join(",")));
            }
            Self::Structured => terminal::print_foreign(array(items.iter().map(structured), "") + "\n"),
            Self::Template(engine) => {
                let record = |item| Map::from_iter(summary(item).map(|(field, _, value)| (field, value))).into();
                let data = Vec::<rk_template::Value>::from_iter(items.iter().map(record)).into();
                let printed = engine.renderer().render(TEMPLATE, &data);
                let printed = printed.map_err(|cause| anyhow!("{TEMPLATE} failed: {}", cause.message()))?;
                terminal::print_foreign(format!("{printed}\n"));
            }
        }
        Ok(())
    }
}

fn template(file: &str) -> Result<Format> {
    let text = Bound::INPUT.text(file).with_context(|| format!("cannot read {file}, which {TEMPLATE} names"))?;
    let mut engine = Engine::new();
    engine.function("last", |index: i64, list: &List| usize::try_from(index).is_ok_and(|at| at + 1 == list.len()));
    engine.parse(TEMPLATE, &*text).map_err(|cause| anyhow!("{file} is not a template: {}", cause.message()))?;
    Ok(Format::Template(engine.into()))
}

fn diff(item: &Item<'_>, context: Option<usize>) -> String {
    let mut text = String::new();
    let mut add = |style: Style, line: &str| text.extend([&*for_output(style, line), "\n"]);
    let wording = item.wording();
    add(wording.style, &format!("{} {}", item.difference.title(), wording.header));
    if item.is_suppressed {
        add(YELLOW, &item.suppression());
        return text;
    }
    let changes = Vec::from_iter((0..item.lines.len()).filter(|at| item.lines[*at].is_change()));
    let is_near = |at: usize, reach: usize| {
        let next = changes.partition_point(|change| *change < at.saturating_sub(reach));
        changes.get(next).is_some_and(|change| *change <= at.saturating_add(reach))
    };
    let mut is_in_a_gap = false;
    for (at, line) in item.lines.iter().enumerate() {
        let is_shown = context.is_none_or(|reach| is_near(at, reach));
        match line {
            _ if !is_shown && is_in_a_gap => {}
            _ if !is_shown => add(Style::new(), "..."),
            Line::Kept("") => add(Style::new(), ""),
            Line::Kept(line) => add(Style::new(), &format!("  {line}")),
            Line::Removed(line) => add(RED, &format!("- {line}")),
            Line::Added(line) => add(GREEN, &format!("+ {line}")),
        }
        is_in_a_gap = !is_shown;
    }
    text
}

fn simple(items: &[Item<'_>]) -> String {
    let line = |item: &Item<'_>| {
        let wording = item.wording();
        format!("{}\n", for_output(wording.style, &format!("{} {}", item.difference.title(), wording.plan)))
    };
    let [add, change, destroy, adopt] = ["ADD", "MODIFY", "REMOVE", "OWNERSHIP"]
        .map(|code| items.iter().filter(|item| item.wording().code == code).count());
    let lines: String = items.iter().map(line).collect();
    format!("{lines}Plan: {add} to add, {change} to change, {destroy} to destroy, {adopt} to change ownership.\n")
}

/// Each value with its name in a template, and in JSON.
fn summary<'a>(item: &Item<'a>) -> [(&'static str, &'static str, &'a str); 5] {
    let id = item.difference.id();
    [
        ("API", "api", if id.group().is_empty() { id.version() } else { id.group() }),
        ("Kind", "kind", id.kind()),
        ("Namespace", "namespace", id.namespace().unwrap_or_default()),
        ("Name", "name", id.name()),
        ("Change", "change", item.wording().code),
    ]
}

fn structured(item: &Item<'_>) -> String {
    let (difference, id) = (item.difference, item.difference.id());
    let [old, new] = [difference.before(), difference.after()];
    let is_adopted = difference.alteration() == Alteration::Adopted;
    let exists =
        [("oldExists", old), ("newExists", new)].map(|(key, it)| (key, (it.is_some() || is_adopted).to_string()));
    let mut members = vec![
        ("apiVersion", quoted(&id.api_version())),
        ("kind", quoted(id.kind())),
        ("namespace", quoted(id.namespace().unwrap_or_default())),
        ("name", quoted(id.name())),
        ("changeType", quoted(item.wording().code)),
        ("resourceStatus", object(exists, "    ")),
    ];
    let objects = item.objects();
    let changes = objects.as_ref().map(|[old, new]| fields::changed(old, new, Lists::ByPosition)).unwrap_or_default();
    if item.is_suppressed {
        members.push(("changesSuppressed", true.to_string()));
    } else if !changes.is_empty() && !item.lines.is_empty() {
        members.push(("changes", array(changes.iter().flat_map(Field::leaves).map(|it| change(&it)), "    ")));
    }
    object(members, "  ")
}

fn change(Field { path, old, new }: &Field<'_>) -> String {
    const INDENT: &str = "      ";
    let (last, parents) = path.split_last().map_or((String::new(), &[][..]), |(last, rest)| (last.to_string(), rest));
    let parents = parents.iter().fold(String::new(), |text, step| match step {
        fields::Step::Position(at) => format!("{text}[{at}]"),
        _ if text.is_empty() => step.to_string(),
        _ => format!("{text}.{step}"),
    });
    let verb = match (old, new) {
        (None, _) => "add",
        (_, None) => "remove",
        _ => "replace",
    };
    let words = [("path", parents.as_str()), ("field", &last), ("change", verb)];
    let words = words.into_iter().filter(|(_, text)| !text.is_empty()).map(|(key, text)| (key, quoted(text)));
    let indented = |value: &Json| format!("{value:#}").replace('\n', &format!("\n{INDENT}  "));
    let values =
        [("oldValue", old), ("newValue", new)].into_iter().filter_map(|(key, it)| Some((key, indented((*it)?))));
    object(words.chain(values), INDENT)
}

fn quoted(text: &str) -> String {
    rk_yaml::to_json(&text.into())
}

/// Indented JSON whose members keep their order.
fn object(members: impl IntoIterator<Item = (&'static str, String)>, indent: &str) -> String {
    let members = members.into_iter().map(|(key, value)| format!("{indent}  \"{key}\": {value}"));
    format!("{{\n{}\n{indent}}}", Vec::from_iter(members).join(",\n"))
}

fn array(items: impl Iterator<Item = String>, indent: &str) -> String {
    let items = Vec::from_iter(items.map(|item| format!("{indent}  {item}")));
    if items.is_empty() { "[]".into() } else { format!("[\n{}\n{indent}]", items.join(",\n")) }
}
