//! The dotted paths of replacements and variables, such as `spec.containers.[name=web].args.0`.

use super::expect;
use crate::error::{Fault, Result};
use crate::select::{compile, is_simple, matches_simple};
use crate::setting::Setting;
use crate::specs::split_path;
use crate::tree::{Content, Embedded, Entry, Node, Scalar, Shape};

pub(crate) const DEFAULT: &str = "metadata.name";

pub(crate) struct FieldPath<'a> {
    steps: Vec<String>,
    setting: Setting<'a>,
}

enum Step<'a> {
    Key(&'a str),
    Index(usize),
    /// `[key=value]`, or `[=value]` in a list of scalars.
    Where(&'a str, &'a str),
    Every,
}

/// Gets a field, and whether that lies in a document within a string.
pub(crate) type Edit<'e> = dyn FnMut(&mut Node, bool) -> Result<()> + 'e;

#[derive(Clone, Copy)]
struct Way {
    /// What a missing last field is created as.
    create: Option<Shape>,
    is_embedded: bool,
    passed_wildcard: bool,
}

impl<'a> FieldPath<'a> {
    /// A step in brackets may hold dots.
    pub(crate) fn new(text: &str, setting: Setting<'a>) -> Self {
        let (mut pieces, mut steps) = (split_path(text, '.').into_iter(), Vec::new());
        while let Some(mut step) = pieces.next() {
            if step.starts_with('[') && !step.ends_with(']') {
                while let Some(piece) = (!step.ends_with(']')).then(|| pieces.next()).flatten() {
                    step = format!("{step}.{piece}");
                }
                if !step.contains('=') {
                    step = step.trim_matches(['[', ']']).to_owned();
                }
            }
            steps.push(step);
        }
        Self { steps, setting }
    }

    pub(crate) fn of_steps(steps: Vec<String>, setting: Setting<'a>) -> Self {
        Self { steps, setting }
    }

    /// Also reads `ports[0]` as two steps, as variables do.
    pub(crate) fn with_subscripts(self) -> Self {
        let split = |step: String| match step.strip_suffix(']').and_then(|step| step.rsplit_once('[')) {
            Some((key, index)) if index.parse::<usize>().is_ok() => vec![key.to_owned(), index.to_owned()],
            _ => vec![step],
        };
        Self { steps: self.steps.into_iter().flat_map(split).collect(), ..self }
    }

    pub(crate) fn depth(&self) -> usize {
        self.steps.len()
    }

    /// The one field that a source names. Here `[key=value]` compares exactly, and `-` is the last item.
    pub(crate) fn find<'n>(&self, root: &'n Node) -> Result<Option<&'n Node>> {
        let mut node = root;
        for step in self.steps.iter().map(|step| step.trim()).filter(|step| !step.is_empty()) {
            let next = match self.step(step)? {
                Step::Key("-") => node.items().last(),
                Step::Key(key) => node.get(key),
                Step::Index(index) => node.items().get(index),
                Step::Where(key, value) => {
                    node.items().iter().find(|it| part(it, key).is_some_and(|it| it.spelling() == value))
                }
                Step::Every => return Err(self.setting.fault("the path of a source cannot have `*`")),
            };
            let Some(next) = next else { return Ok(None) };
            node = next;
        }
        Ok(Some(node))
    }

    /// Edits every field that a target names, and tells whether there was one.
    pub(crate) fn visit(&self, root: &mut Node, create: Option<Shape>, edit: &mut Edit<'_>) -> Result<bool> {
        if self.steps.len() > rk_yaml::MAX_DEPTH {
            return Err(self
                .setting
                .fault(format!("the path has more steps than the limit of {}", rk_yaml::MAX_DEPTH)));
        }
        self.walk(root, &self.steps, Way { create, is_embedded: false, passed_wildcard: false }, edit)
    }

    fn walk(&self, node: &mut Node, steps: &[String], way: Way, edit: &mut Edit<'_>) -> Result<bool> {
        let Some((step, rest)) = steps.split_first() else { return edit(node, way.is_embedded).map(|()| true) };
        if node.is_null() {
            return Ok(way.create.is_some() && !node.spelling().is_empty());
        }
        if node.shape() == Shape::Scalar {
            return self.walk_embedded(node, steps, way, edit);
        }
        let step = self.step(step)?;
        let wanted = if matches!(step, Step::Key(_)) { Shape::Map } else { Shape::List };
        expect(node, wanted).map_err(|fault| fault.see("on this path", self.setting.origin))?;
        let origin = if way.is_embedded { node.origin.at(0..0) } else { self.setting.origin };
        let shape = match rest.first().map(|next| self.step(next)).transpose()? {
            None => way.create,
            Some(Step::Index(_) | Step::Where(..)) => way.create.and(Some(Shape::List)),
            Some(_) => way.create.and(Some(Shape::Map)),
        };
        let blank = shape.map(|shape| Node::empty(shape, origin));
        let (mut positions, mut way) = (Vec::new(), way);
        match (step, &mut node.content) {
            (Step::Key(key), _) => {
                let field = if let Some(blank) = blank { node.get_or_insert(key, || blank) } else { node.get_mut(key) };
                return field.map_or(Ok(false), |field| self.walk(field, rest, way, edit));
            }
            (Step::Index(index), Content::List(items)) => {
                items.extend(blank.filter(|_| index == items.len()));
                positions.extend((index < items.len()).then_some(index));
            }
            (Step::Where(key, value), Content::List(items)) => {
                positions = self.matching(items, key, value)?;
                if positions.is_empty() && way.create.is_some() {
                    let value = Node::scalar(Scalar::untagged(value), origin);
                    positions.push(items.len());
                    items.push(if key.is_empty() { value } else { Node::map([Entry::new(key, value)], origin) });
                }
            }
            _ => {
                positions.extend(0..node.items().len());
                way.passed_wildcard = true;
            }
        }
        positions
            .into_iter()
            .try_fold(false, |found, at| Ok(self.walk(&mut node.items_mut()[at], rest, way, edit)? | found))
    }

    /// In a target, the value is a regular expression that may match any part of the field.
    fn matching(&self, items: &[Node], key: &str, pattern: &str) -> Result<Vec<usize>> {
        let regex = (!is_simple(pattern)).then(|| compile(pattern, self.setting)).transpose()?;
        let matches = |text: &str| match &regex {
            Some(regex) => regex.is_match(text),
            None => (0..=text.len())
                .any(|at| text.get(at..at + pattern.len()).is_some_and(|it| matches_simple(pattern, it))),
        };
        Ok((0..items.len())
            .filter(|at| part(&items[*at], key).is_some_and(|field| matches(field.spelling())))
            .collect())
    }

    fn walk_embedded(&self, holder: &mut Node, steps: &[String], way: Way, edit: &mut Edit<'_>) -> Result<bool> {
        let document = Embedded::parse(holder).filter(|document| document.root.shape() != Shape::Scalar);
        let Some(mut document) = document else { return Ok(false) };
        // The document's origins are offsets in the string, so no fault from within it may get out.
        let found = self.walk(&mut document.root, steps, Way { is_embedded: true, ..way }, edit).unwrap_or(false);
        // kustomize edits a copy there.
        if found && !way.passed_wildcard && !way.is_embedded {
            let text = document
                .to_text()
                .ok_or_else(|| Fault::new(holder.origin, "the value does not fit this field's type"))?;
            holder.edit(self.setting.origin, |scalar| scalar.text = text);
        }
        Ok(found)
    }

    fn step<'s>(&self, text: &'s str) -> Result<Step<'s>> {
        if let Some(inner) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let condition = inner.split_once('=').map(|(key, value)| Step::Where(key, value));
            return condition.ok_or_else(|| self.setting.fault(format!("expected [key=value], found {text}")));
        }
        Ok(if text == "*" { Step::Every } else { text.parse().map_or(Step::Key(text), Step::Index) })
    }
}

/// An item's field, or for an empty key the item itself.
fn part<'n>(item: &'n Node, key: &str) -> Option<&'n Node> {
    if key.is_empty() { Some(item) } else { item.get(key) }
}
