//! Which objects a patch or a replacement is for.

use regex::Regex;
use rk_core::{Diagnostic, LabelSelector};

use crate::error::{Fault, Result, nearest};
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

    /// The one text that it matches.
    fn literal(&self) -> Option<&str> {
        Some(self.text).filter(|text| self.regex.is_none() && !text.is_empty() && !text.contains('.'))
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

/// Compiles a regular expression in Go's syntax, where a brace that starts no repetition is text.
pub(crate) fn compile(pattern: &str, setting: Setting<'_>) -> Result<Regex> {
    let escaped = || Regex::new(&pattern.replace('{', r"\{").replace(r"\\{", r"\{"));
    Regex::new(pattern).or_else(|_| escaped()).map_err(|_| {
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
        self.name.literal().map_or_else(|| objects.iter().collect(), |name| objects.named(name))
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
        let matches =
            |selector: &LabelSelector, map| selector.matches(|key| object.root.at(map)?.get(key).map(Node::spelling));
        matches(&self.labels, &LABELS) && matches(&self.annotations, &ANNOTATIONS)
    }

    /// Whether an object is left out, by its id or by its metadata.
    pub(crate) fn rejects(&self, object: &Object) -> bool {
        let has_id =
            [&self.group, &self.version, &self.kind, &self.name, &self.namespace].iter().any(|it| !it.text.is_empty());
        let has_metadata = !self.labels.is_empty() || !self.annotations.is_empty();
        has_id && self.matches_an_id(object) || has_metadata && self.matches_metadata(object)
    }

    /// Says that `what` selects nothing.
    pub(crate) fn unmatched(&self, what: &str, objects: &Objects) -> Fault {
        let named = self.setting.field(if self.name.text.is_empty() { "kind" } else { "name" });
        named.fault(format!("{what} matches no object")).hint(nearest_object(self.kind.text, self.name.text, objects))
    }

    fn matches_api(&self, object: &Object) -> bool {
        let (group, version) = object.group_and_version();
        self.group.matches(group) && self.version.matches(version)
    }
}

/// A hint at the object that was probably meant.
pub(crate) fn nearest_object(kind: &str, name: &str, objects: &Objects) -> Option<String> {
    let spelled = |object: &Object| {
        let kind = if kind.is_empty() { "" } else { &object.id.kind };
        format!("{kind}/{}", if name.is_empty() { "" } else { &object.id.name })
    };
    let best = nearest(&format!("{kind}/{name}"), objects.iter().map(|(_, object)| spelled(object)))?;
    let (_, object) = objects.iter().find(|(_, object)| spelled(object) == best)?;
    Some(format!("the nearest is {object} ({})", object.api_version))
}
