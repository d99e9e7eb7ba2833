//! Which objects a patch or a replacement is for.

use std::collections::BTreeSet;

use regex::Regex;
use rk_core::{Diagnostic, LabelSelector};

use crate::error::{Fault, Result, nearest};
use crate::facets::{Clue, Facet};
use crate::object::{ANNOTATIONS, LABELS, Object};
use crate::objects::Objects;
use crate::setting::Setting;
use crate::tree::Node;

/// A regular expression that must match a whole text. An empty one matches any.
pub(crate) struct Pattern<'a> {
    pub(crate) text: &'a str,
    /// Most patterns are names, whose only special character is the dot. Compiling those would take longer than the build.
    regex: Option<Regex>,
}

impl<'a> Pattern<'a> {
    pub(crate) fn new(setting: Setting<'a>) -> Result<Self> {
        let text = setting.text()?;
        let regex = (!is_simple(text)).then(|| compile(&format!("^(?:{text})$"), setting)).transpose()?;
        Ok(Self { text, regex })
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        self.regex
            .as_ref()
            .map_or_else(|| self.text.is_empty() || matches_simple(self.text, text), |it| it.is_match(text))
    }

    /// The one text that it matches. Empty if there are more.
    fn literal(&self) -> &str {
        if self.regex.is_none() && !self.text.contains('.') { self.text } else { "" }
    }

    /// What a name that it matches has at fixed offsets, unless it is a literal.
    fn name_parts(&self) -> Vec<Clue<'a>> {
        let fixed = match self.regex {
            None if self.text.contains('.') => self.text,
            Some(_) if !self.text.contains('|') => {
                let is_special = |it: char| !it.is_ascii_alphanumeric() && it != '-';
                let (start, rest) = self.text.split_at(self.text.find(is_special).unwrap_or(0));
                // A repetition may leave out the character before it, even across flags or an empty quotation.
                let keeps_last = rest.starts_with(['.', '[']) || rest.starts_with(r"\.");
                &start[..start.len().saturating_sub(usize::from(!keeps_last))]
            }
            _ => "",
        };
        let mut start = 0;
        let clue = |part: &'a str| {
            let bytes = start..start + part.len();
            start = bytes.end + 1;
            Clue::text(Facet::NamePart(bytes), part)
        };
        fixed.split('.').filter_map(clue).collect()
    }
}

/// Whether `pattern` has no special character but the dot.
pub(crate) fn is_simple(pattern: &str) -> bool {
    pattern.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:@= ".contains(&byte))
}

pub(crate) fn matches_simple(pattern: &str, text: &str) -> bool {
    // Names tend to differ at their ends.
    pattern.len() == text.len()
        && pattern.bytes().zip(text.bytes()).rev().all(|(wanted, byte)| wanted == byte || wanted == b'.')
}

/// Compiles a regular expression in Go's syntax.
pub(crate) fn compile(pattern: &str, setting: Setting<'_>) -> Result<Regex> {
    rk_template::translate_regex(pattern).ok().and_then(|translated| Regex::new(&translated).ok()).ok_or_else(|| {
        setting
            .fault("this is not a valid regular expression")
            .advice("write `.*` for any text, and `\\` before a symbol")
    })
}

pub(crate) struct Selector<'a> {
    setting: Setting<'a>,
    group: Pattern<'a>,
    version: Pattern<'a>,
    pub(crate) kind: Pattern<'a>,
    pub(crate) name: Pattern<'a>,
    namespace: Pattern<'a>,
    labels: LabelSelector,
    annotations: LabelSelector,
}

impl<'a> Selector<'a> {
    pub(crate) fn read(setting: Setting<'a>) -> Result<Self> {
        setting.with_fields("group version kind name namespace labelSelector annotationSelector")?;
        let pattern = |name| Pattern::new(setting.field(name));
        let requirements = |name| -> Result<LabelSelector> {
            setting.text_of(name)?.parse().map_err(|said: Diagnostic| Fault::new(setting.field(name).origin, said))
        };
        Ok(Self {
            setting,
            group: pattern("group")?,
            version: pattern("version")?,
            kind: pattern("kind")?,
            name: pattern("name")?,
            namespace: pattern("namespace")?,
            labels: requirements("labelSelector")?,
            annotations: requirements("annotationSelector")?,
        })
    }

    /// The objects that are worth testing.
    pub(crate) fn candidates<'o>(&self, objects: &'o Objects) -> Vec<(usize, &'o Object)> {
        let id = Clue::of_id(self.kind.literal(), self.name.literal(), self.namespace.literal());
        let metadata = [(Facet::Labels, &self.labels), (Facet::Annotations, &self.annotations)];
        let metadata = metadata.into_iter().flat_map(|(facet, selector)| {
            selector.required().map(move |(key, values)| Clue::entry(facet.clone(), key, &values))
        });
        objects.fitting(id.chain(metadata).chain(self.name.name_parts()))
    }

    /// The targets of a patch. Of an object's names and namespaces, the first and the present one count.
    pub(crate) fn select(&self, objects: &Objects) -> Vec<usize> {
        let is_target = |object: &Object| {
            let ids = [object.original_id(), &object.id];
            self.kind.matches(&object.id.kind)
                && ids.iter().any(|id| self.name.matches(&id.name))
                && ids.iter().any(|id| self.namespace.matches(&id.scope))
                && self.matches_api(object)
                && self.matches_metadata(object)
        };
        self.candidates(objects)
            .into_iter()
            .filter(|(_, object)| is_target(object))
            .map(|(position, _)| position)
            .collect()
    }

    /// A replacement's rule: one of the object's ids matches as a whole.
    pub(crate) fn matches_an_id(&self, object: &Object) -> bool {
        let earlier = object.history.ids.iter().map(|id| (id, id.scope.as_str()));
        self.matches_api(object)
            && earlier.chain([(&object.id, object.namespace())]).any(|(id, namespace)| {
                self.kind.matches(&id.kind) && self.name.matches(&id.name) && self.namespace.matches(namespace)
            })
    }

    pub(crate) fn matches_metadata(&self, object: &Object) -> bool {
        meets(object, &LABELS, &self.labels) && meets(object, &ANNOTATIONS, &self.annotations)
    }

    /// Whether an object is left out, by its id or by its metadata.
    pub(crate) fn rejects(&self, object: &Object) -> bool {
        let has_id =
            [&self.group, &self.version, &self.kind, &self.name, &self.namespace].iter().any(|it| !it.text.is_empty());
        let has_metadata = !self.labels.is_empty() || !self.annotations.is_empty();
        has_id && self.matches_an_id(object) || has_metadata && self.matches_metadata(object)
    }

    /// Says that `what` selects nothing, at the first field that leaves no object.
    pub(crate) fn unmatched(&self, what: &str, objects: &Objects) -> Fault {
        let fault = |field| self.setting.field(field).fault(format!("{what} matches no object"));
        let mut left: Vec<&Object> = objects.iter().map(|(_, object)| object).collect();
        left.retain(|it| it.ids().any(|id| self.kind.matches(&id.kind) && self.name.matches(&id.name)));
        for field in ["group", "version", "namespace", "labelSelector", "annotationSelector"] {
            let fits = |object: &&Object| match field {
                "group" => self.group.matches(object.group_and_version().0),
                "version" => self.version.matches(object.group_and_version().1),
                "namespace" => object.ids().any(|id| self.namespace.matches(&id.scope)),
                "labelSelector" => meets(object, &LABELS, &self.labels),
                _ => meets(object, &ANNOTATIONS, &self.annotations),
            };
            if let Some(first) = left.first().filter(|_| !left.iter().any(fits)) {
                let by_label = (field == "labelSelector").then(|| self.nearest_label(&left)).flatten();
                return fault(field).hint(by_label.unwrap_or_else(|| hint_at(first)));
            }
            left.retain(fits);
        }
        let named = if self.name.text.is_empty() { "kind" } else { "name" };
        fault(named).hint(nearest_object(self.kind.text, self.name.text, objects))
    }

    /// A hint at the label that was probably meant.
    fn nearest_label(&self, objects: &[&Object]) -> Option<String> {
        let entries = objects.iter().filter_map(|object| object.root.at(&LABELS)).flat_map(Node::entries);
        let labels: BTreeSet<_> = entries.map(|it| format!("{}={}", it.key, it.value.spelling())).collect();
        let mut wanted = self
            .labels
            .required()
            .flat_map(|(key, values)| values.into_iter().map(move |value| format!("{key}={value}")));
        let missing = wanted.find(|label| !labels.contains(label))?;
        nearest(&missing, &labels).map(|label| format!("the nearest label is {label:?}"))
    }

    fn matches_api(&self, object: &Object) -> bool {
        let (group, version) = object.group_and_version();
        self.group.matches(group) && self.version.matches(version)
    }
}

fn meets(object: &Object, map: &[&str], selector: &LabelSelector) -> bool {
    selector.matches(|key| object.root.at(map)?.get(key).map(Node::spelling))
}

fn hint_at(object: &Object) -> String {
    format!("the nearest is {object} ({})", object.api_version)
}

/// A hint at the object that was probably meant.
pub(crate) fn nearest_object(kind: &str, name: &str, objects: &Objects) -> Option<String> {
    let spelled = |object: &Object| {
        let kind = if kind.is_empty() { "" } else { &object.id.kind };
        format!("{kind}/{}", if name.is_empty() { "" } else { &object.id.name })
    };
    let best = nearest(&format!("{kind}/{name}"), objects.iter().map(|(_, object)| spelled(object)))?;
    let (_, object) = objects.iter().find(|(_, object)| spelled(object) == best)?;
    Some(hint_at(object))
}
