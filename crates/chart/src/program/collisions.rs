//! Named templates that a subchart defines, and gets from a sibling instead. All charts share one namespace.

use std::collections::{BTreeSet, HashMap};

use rk_template::{Engine, ReplacedTemplate, Str};

use crate::{Diagnostic, Warning, WarningKind};

/// Two versions of one library chart can differ in dozens of templates.
const MOST_NAMED: usize = 5;

pub(super) struct Collisions<'e> {
    /// By name, all replaced definitions of the templates that were replaced with another body.
    contested: HashMap<&'e Str, Vec<ReplacedTemplate<'e>>>,
    found: BTreeSet<String>,
}

impl<'e> Collisions<'e> {
    /// `None` if no template was replaced with another body.
    pub(super) fn possible_in(engine: &'e Engine) -> Option<Self> {
        let mut contested = HashMap::<_, Vec<_>>::new();
        engine
            .replaced_templates()
            .for_each(|definition| contested.entry(definition.name).or_default().push(definition));
        contested.retain(|_, definitions| definitions.iter().any(|it| !it.is_same));
        (!contested.is_empty()).then(|| Self { contested, found: BTreeSet::new() })
    }

    /// The template at `path` has run, and `called` these.
    pub(super) fn note(&mut self, path: &str, called: impl Iterator<Item = Str>) {
        let chart = chart_of(path);
        for name in called {
            let Some(definitions) = self.contested.get(&name) else { continue };
            // This is the one that the chart would get on its own, from itself or from its libraries.
            let Some(own) = definitions.iter().rfind(|it| is_within(chart_of(it.file), chart)) else { continue };
            let giver = chart_of(own.winner);
            // A parent overrides its subchart's template on purpose.
            if !own.is_same && !is_within(giver, chart) && !is_within(chart, giver) {
                self.found.insert(format!("{chart} gets {} from {giver}", name.quoted()));
            }
        }
    }

    pub(super) fn warning(self) -> Option<Warning> {
        if self.found.is_empty() {
            return None;
        }
        let mut list = Vec::from_iter(self.found.iter().take(MOST_NAMED).map(String::as_str)).join("; ");
        if self.found.len() > MOST_NAMED {
            list += &format!("; and {} more", self.found.len() - MOST_NAMED);
        }
        let message = format!("a subchart renders with a sibling's named template, which differs from its own: {list}");
        let hint = "all charts share one namespace: start each name with its chart's, or use one version of a library";
        Some(Warning::new(WarningKind::TemplateCollision, Diagnostic::new(message).with_hint(hint)))
    }
}

/// `shop/charts/db` for `shop/charts/db/templates/service.yaml`.
fn chart_of(path: &str) -> &str {
    let name_length = |start: usize| path[start..].find('/').unwrap_or(path.len() - start);
    let mut end = name_length(0);
    while path[end..].starts_with("/charts/") {
        end += "/charts/".len();
        end += name_length(end);
    }
    &path[..end]
}

fn is_within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
