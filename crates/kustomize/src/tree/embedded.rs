//! A YAML or JSON document inside a string, such as a ConfigMap's file, which a replacement can edit.

use std::fmt::Write as _;

use rk_yaml::Plain;
use serde_json::Value;

use super::scalar::Style;
use super::{Content, Node, Scalar, Shape, Tag, parse};

pub(crate) struct Embedded {
    text: String,
    /// The origins of its nodes are bytes of `text`. Those that an edit adds must have empty ones.
    pub(crate) root: Node,
}

impl Embedded {
    pub(crate) fn parse(holder: &Node) -> Option<Self> {
        let text = holder.spelling().to_owned();
        let root = parse(&text, &|bytes| holder.origin.at(bytes)).ok()?.into_iter().next()?;
        Some(Self { text, root })
    }

    /// JSON stays JSON, with its keys sorted. YAML keeps its order, quotes and comments, and is indented anew.
    pub(crate) fn to_text(&self) -> Option<String> {
        if !self.text.trim_start().starts_with(['{', '[']) {
            let mut writer = Writer { source: &self.text, passed: 0, out: String::new() };
            writer.block(&self.root, 0, true);
            writer.comments(self.text.len(), 0);
            return Some(writer.out.trim().to_owned());
        }
        let value = self.root.to_value().ok()?;
        if !self.text.contains('\n') || !self.text.contains("  ") {
            return Some(rk_yaml::to_json(&value));
        }
        let wide = rk_yaml::to_json_indented(&value);
        let lines: Vec<_> = wide.lines().map(|line| &line[(line.len() - line.trim_start().len()) / 2..]).collect();
        Some(lines.join("\n"))
    }
}

struct Writer<'a> {
    source: &'a str,
    /// How much of the source has been searched for comments.
    passed: usize,
    out: String,
}

impl Writer<'_> {
    /// Writes a list or map that is not empty. Its first line has been begun, unless `fresh`.
    fn block(&mut self, node: &Node, indent: usize, mut fresh: bool) {
        let items = node.items().iter().map(|item| (None, item));
        for (key, child) in items.chain(node.entries().iter().map(|entry| (Some(entry), &entry.value))) {
            if std::mem::replace(&mut fresh, true) {
                self.comments(child.origin.bytes().start, indent);
                self.out.push_str(&" ".repeat(indent));
            }
            match key {
                Some(entry) if !entry.plain_key && !child.origin.bytes().is_empty() => {
                    _ = write!(self.out, "{:?}:", entry.key)
                }
                Some(entry) => _ = write!(self.out, "{}:", entry.key),
                None => self.out.push('-'),
            }
            if child.shape() == Shape::Scalar || child.is_void() || child.in_brackets {
                let text = self.inline(child, indent + 2);
                self.out.push_str(if text.is_empty() { "" } else { " " });
                self.out.push_str(&text);
                self.end_line(child);
            } else if key.is_some() {
                self.end_line(child);
                self.block(child, if child.shape() == Shape::List { indent } else { indent + 2 }, true);
            } else {
                self.out.push(' ');
                self.block(child, indent + 2, false);
            }
        }
    }

    fn inline(&self, node: &Node, indent: usize) -> String {
        match &node.content {
            Content::Scalar(scalar) => {
                let written = self.source.get(node.origin.bytes()).unwrap_or_default();
                spell(scalar, written, indent)
            }
            Content::List(items) => {
                format!("[{}]", items.iter().map(|item| self.inline(item, indent)).collect::<Vec<_>>().join(", "))
            }
            Content::Map(entries) => {
                let entries =
                    entries.iter().map(|entry| format!("{}: {}", entry.key, self.inline(&entry.value, indent)));
                format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
            }
        }
    }

    /// Ends the line, with the comment that followed `node` in the source.
    fn end_line(&mut self, node: &Node) {
        let bytes = node.origin.bytes();
        if !bytes.is_empty() && !self.source.get(..bytes.end).is_none_or(|before| before.ends_with('\n')) {
            let rest = self.source[bytes.end..].lines().next().unwrap_or_default();
            self.out.push_str(rest.find(" #").map_or("", |at| &rest[at..]));
        }
        self.passed = self.passed.max(bytes.end);
        self.out.push('\n');
    }

    /// Writes the lines before `offset` that hold only a comment.
    fn comments(&mut self, offset: usize, indent: usize) {
        let between = self.source.get(self.passed..offset).unwrap_or_default();
        let starts_a_line = self.source.get(..self.passed).is_some_and(|it| it.is_empty() || it.ends_with('\n'));
        let mut follows_comment = false;
        for line in between.split_inclusive('\n').skip(usize::from(!starts_a_line)) {
            if line.trim_start().starts_with('#') {
                let _ = writeln!(self.out, "{:indent$}{}", "", line.trim());
            } else if follows_comment && line == "\n" {
                self.out.push('\n');
            }
            follows_comment = line.trim_start().starts_with('#');
        }
        self.passed = self.passed.max(offset);
    }
}

/// A scalar in the style in which it was `written`, if its text allows that.
fn spell(scalar: &Scalar, written: &str, indent: usize) -> String {
    let text = &scalar.text;
    let single_quoted = || format!("'{}'", text.replace('\'', "''"));
    let looks_typed = scalar.tag == Tag::String && Tag::of(text, &Plain::of(text)) != Tag::String;
    if scalar.style != Style::Plain && written.starts_with('"') || scalar.style == Style::Plain && looks_typed {
        Value::from(text.as_str()).to_string()
    } else if text.contains('\n') || written.starts_with('|') {
        let header = if text.ends_with('\n') { "|" } else { "|-" };
        let indented = |line: &str| format!("\n{:1$}{line}", "", if line.is_empty() { 0 } else { indent });
        header.to_owned() + &text.lines().map(indented).collect::<String>()
    } else if scalar.style != Style::Plain || rk_yaml::to_yaml(&text.as_str().into()).starts_with('\'') {
        single_quoted()
    } else {
        text.clone()
    }
}
