//! `.helmignore`.

use rk_core::Source;

use crate::chart::base_name;
use crate::pattern::Pattern;
use crate::{Error, ErrorKind, Result};

/// Editors leave hidden files beside the templates.
const ALWAYS: &str = "templates/.?*";

pub(super) struct Ignore(Vec<Rule>);

struct Rule {
    pattern: Pattern,
    whole_path: bool,
    folders_only: bool,
    /// Unlike in Git, `!a` does not bring `a` back: it leaves out everything else.
    negated: bool,
}

impl Ignore {
    pub(super) fn parse(file: &str, text: &str) -> Result<Self> {
        let mut rules = Vec::from_iter(Rule::parse(ALWAYS));
        let mut end = 0;
        for line in text.split_inclusive('\n') {
            end += line.len();
            let rule = line.trim();
            if rule.is_empty() || rule.starts_with('#') {
                continue;
            }
            rules.push(Rule::parse(rule).ok_or_else(|| {
                Error::new(ErrorKind::Chart, "this pattern is not valid in .helmignore")
                    .at([Source::new(file, text).place(end - line.len()..end - line.len() + line.trim_end().len())])
                    .hint("a pattern may have `*`, `?` and `[a-z]`, but not `**`")
            })?);
        }
        Ok(Self(rules))
    }

    pub(super) fn leaves_out(&self, path: &str, is_folder: bool) -> bool {
        let name = base_name(path);
        self.0.iter().any(|rule| {
            let subject = if rule.whole_path { path } else { name };
            ((is_folder || !rule.folders_only) && rule.pattern.matches(subject)) != rule.negated
        })
    }
}

impl Rule {
    fn parse(line: &str) -> Option<Self> {
        if line.contains("**") {
            return None;
        }
        let positive = line.strip_prefix('!').unwrap_or(line);
        let path = positive.strip_suffix('/').unwrap_or(positive);
        Some(Self {
            pattern: Pattern::simple(path.strip_prefix('/').unwrap_or(path))?,
            whole_path: path.contains('/'),
            folders_only: positive.ends_with('/'),
            negated: line.starts_with('!'),
        })
    }
}
