//! JSON patches. As in kustomize, `replace` may add a key, and a negative index counts from the end.

use crate::context::Context;
use crate::error::{Fault, Result, nearest};
use crate::tree::{Content, Dialect, Node, Scalar, Shape, Tag};

/// A list of operations.
pub(crate) struct JsonPatch(Node);

impl JsonPatch {
    pub(crate) fn new(mut operations: Node) -> Result<Self> {
        operations.settle(Dialect::Settings)?;
        let stray = if operations.shape() == Shape::List {
            operations.items().iter().find(|item| item.shape() != Shape::Map)
        } else {
            Some(&operations)
        };
        match stray {
            Some(stray) => {
                Err(Fault::new(stray.origin, "a JSON patch is a list of operations, each with `op` and `path`"))
            }
            None => Ok(Self(operations)),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_void()
    }

    pub(crate) fn apply(&self, cx: &Context<'_>, root: &mut Node) -> Result<()> {
        root.settle(Dialect::Objects)?;
        self.0.items().iter().try_for_each(|operation| apply(cx, operation, root))
    }
}

fn apply(cx: &Context<'_>, operation: &Node, root: &mut Node) -> Result<()> {
    let pointer =
        |field| match operation.get(field).filter(|node| node.as_scalar().is_some_and(|it| it.tag == Tag::String)) {
            Some(node) => Ok(Pointer(node)),
            None => Err(Fault::new(operation.origin, format!("this operation needs `{field}`"))),
        };
    let path = pointer("path")?;
    let null = Node::scalar(Scalar::new("null", Tag::Null), operation.origin);
    let value = operation.get("value").unwrap_or(&null);
    let copy = |node: &Node| cx.copy(node, path.0.text().matches('/').count(), operation.origin);
    match pointer("op")?.0.text() {
        "add" => path.add(root, copy(value)?),
        "remove" => path.remove(root).map(drop),
        "replace" if path.0.text().is_empty() && value.shape() == Shape::Map => copy(value).map(|new| *root = new),
        "replace" => match path.get(root)? {
            Some(old) => copy(value).map(|new| *old = new),
            None => path.add(root, copy(value)?),
        },
        "move" => {
            let moved = copy(&pointer("from")?.remove(root)?)?;
            path.add(root, moved)
        }
        "copy" => {
            let copied = copy(pointer("from")?.get(root)?.map_or(&null, |found| found))?;
            path.add(root, copied)
        }
        "test" => {
            let found = if path.0.text().is_empty() { root } else { path.get(root)?.map_or(&null, |found| found) };
            let holds = found.to_value()? == value.to_value()?;
            if holds { Ok(()) } else { Err(path.fault("has another value than this test expects")) }
        }
        _ => Err(Fault::new(pointer("op")?.0.origin, "op: expected add, remove, replace, move, copy or test")),
    }
}

struct Pointer<'a>(&'a Node);

impl Pointer<'_> {
    /// `None` if only the last key is missing.
    fn get<'n>(&self, root: &'n mut Node) -> Result<Option<&'n mut Node>> {
        let (parent, last) = self.parent(root)?;
        if parent.shape() == Shape::Map {
            return Ok(parent.get_mut(&last));
        }
        let position = self.position(&last, parent.items().len())?;
        Ok(parent.items_mut().get_mut(position))
    }

    fn add(&self, root: &mut Node, value: Node) -> Result<()> {
        let (parent, last) = self.parent(root)?;
        match &mut parent.content {
            Content::List(items) if last == "-" => items.push(value),
            Content::List(items) => items.insert(self.position(&last, items.len() + 1)?, value),
            _ => parent.insert(&last, value),
        }
        Ok(())
    }

    fn remove(&self, root: &mut Node) -> Result<Node> {
        let (parent, last) = self.parent(root)?;
        match &mut parent.content {
            Content::List(items) => Ok(items.remove(self.position(&last, items.len())?)),
            _ => parent.remove(&last).ok_or_else(|| self.missing(parent, &last)),
        }
    }

    /// The list or map that holds the last step, and that step.
    fn parent<'n>(&self, root: &'n mut Node) -> Result<(&'n mut Node, String)> {
        let mut steps: Vec<_> =
            self.0.text().split('/').skip(1).map(|it| it.replace("~1", "/").replace("~0", "~")).collect();
        let last = steps.pop().ok_or_else(|| self.fault("must start with a slash"))?;
        let mut node = root;
        for step in &steps {
            node = if node.shape() == Shape::List {
                let position = self.position(step, node.items().len())?;
                &mut node.items_mut()[position]
            } else {
                let position = node.entries().iter().position(|entry| entry.key == *step);
                let position = position.ok_or_else(|| self.missing(node, step))?;
                &mut node.entries_mut()[position].value
            };
        }
        if node.shape() == Shape::Scalar { Err(self.missing(node, &last)) } else { Ok((node, last)) }
    }

    fn position(&self, step: &str, length: usize) -> Result<usize> {
        let index =
            step.parse::<isize>().map_err(|_| self.fault(&format!("has {step:?} where a list needs a number")))?;
        let position = if index < 0 { length.checked_add_signed(index) } else { Some(index.unsigned_abs()) };
        position
            .filter(|position| *position < length)
            .ok_or_else(|| self.fault(&format!("leads to a list that has no item {index}")))
    }

    fn missing(&self, parent: &Node, key: &str) -> Fault {
        let near = nearest(key, parent.entries().iter().map(|entry| &entry.key));
        self.fault(&format!("needs the field {key:?}, which is missing"))
            .hint(near.map(|key| format!("the nearest is {key:?}")))
    }

    fn fault(&self, problem: &str) -> Fault {
        Fault::new(self.0.origin, format!("the path {} {problem}", self.0.text()))
    }
}
