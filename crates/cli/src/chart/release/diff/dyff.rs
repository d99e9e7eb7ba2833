//! Each changed field under its path, in the manner of the program dyff.

use anstyle::Style;
use rk_release::{Alteration, Line};
use serde_json::Value as Json;

use super::fields::{self, Field, Lists, Step};
use super::item::Item;
use crate::terminal::{BOLD, GREEN, RED, YELLOW, for_output};

pub(super) fn report(items: &[Item<'_>]) -> String {
    let mut report = Report::default();
    for item in items.iter().filter(|item| !item.lines.is_empty()) {
        report.add_item(item);
    }
    report.text
}

#[derive(Default)]
struct Report {
    text: String,
    object: String,
}

impl Report {
    fn add_item(&mut self, item: &Item<'_>) {
        let id = item.difference.id();
        self.object =
            format!("{}/{}/{}/{}", id.api_version(), id.kind(), id.namespace().unwrap_or_default(), id.name());
        let old = shown(item, |line| !matches!(line, Line::Added(_)));
        let new = shown(item, |line| !matches!(line, Line::Removed(_)));
        match item.difference.alteration() {
            _ if item.is_suppressed => self.add_section(&[], &item.suppression()),
            Alteration::Added => {
                self.add_section(&[], "+ one document added:");
                self.add_lines(GREEN, "    ", &format!("---\n{new}"));
            }
            Alteration::Removed => {
                self.add_section(&[], "- one document removed:");
                self.add_lines(RED, "    ", &format!("---\n{old}"));
            }
            Alteration::Adopted => {
                self.add_section(&[], "± ownership change");
                self.add_lines(RED, "    - ", &old);
                self.add_lines(GREEN, "    + ", &new);
            }
            Alteration::Changed => {
                let Some([old, new]) = item.objects() else { return };
                fields::changed(&old, &new, Lists::ByName).iter().for_each(|field| self.add_field(field));
            }
        }
    }

    fn add_field(&mut self, Field { path, old, new }: &Field<'_>) {
        let (style, sign, verb, value) = match (old, new) {
            (Some(old), Some(new)) => {
                self.add_section(path, "± value change");
                self.add_lines(RED, "    - ", &plain(old));
                return self.add_lines(GREEN, "    + ", &plain(new));
            }
            (Some(old), None) => (RED, '-', "removed", *old),
            (None, Some(new)) => (GREEN, '+', "added", *new),
            (None, None) => return,
        };
        let Some((last, parent)) = path.split_last() else { return };
        let (container, entry) = match last {
            Step::Key(key) => ("map", Json::from_iter([(*key, value.clone())])),
            Step::Position(_) | Step::Name(_) => ("list", Json::from_iter([value.clone()])),
        };
        self.add_section(parent, &format!("{sign} one {container} entry {verb}:"));
        self.add_lines(style, "    ", &rk_yaml::to_yaml(&entry));
    }

    fn add_section(&mut self, path: &[Step<'_>], what: &str) {
        let path = Vec::from_iter(path.iter().map(ToString::to_string)).join(".");
        let title = format!("{}  ({})", if path.is_empty() { "(root level)" } else { &path }, self.object);
        self.text.push('\n');
        self.add_lines(BOLD, "", &title);
        self.add_lines(YELLOW, "  ", what);
    }

    fn add_lines(&mut self, style: Style, prefix: &str, lines: &str) {
        for line in lines.lines() {
            self.text.extend([&*for_output(style, &format!("{prefix}{line}")), "\n"]);
        }
    }
}

/// The text of one side.
fn shown(item: &Item<'_>, is_of_the_side: fn(&Line<'_>) -> bool) -> String {
    item.lines.iter().filter(|line| is_of_the_side(line)).flat_map(|line| [line.text(), "\n"]).collect()
}

fn plain(value: &Json) -> String {
    value.as_str().filter(|text| !text.is_empty()).map_or_else(|| rk_yaml::to_yaml(value), str::to_owned)
}
