//! Text, actions and control flow.

use std::rc::Rc;

use rk_core::MASK;

use super::{Call, Operand};
use crate::format;
use crate::memory::Held;
use crate::quote::quoted;
use crate::syntax::{Branch, Choice, Ids, Invocation, Node, Pipeline, Span};
use crate::trace::Piece;
use crate::{Access, Element, Error, ErrorKind, Result, Value, limits};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Next,
    Break,
    Continue,
}

impl Call<'_, '_> {
    pub(super) fn nodes(&mut self, nodes: Ids<Node>, dot: &Operand) -> Result<Flow> {
        limits::with_stack(|| {
            for node in &self.tree[nodes] {
                let flow = self.node(node, dot)?;
                if flow != Flow::Next {
                    return Ok(flow);
                }
            }
            Ok(Flow::Next)
        })
    }

    fn node(&mut self, node: &Node, dot: &Operand) -> Result<Flow> {
        match node {
            Node::Text(span) => self.writing(*span, true, |call| {
                let text = call.text(*span);
                call.renderer.output.extend_from_slice(text);
                Ok(())
            }),
            Node::Action(pipeline) if pipeline.targets.is_empty() => {
                self.writing(pipeline.span, false, |call| call.print(pipeline, dot))
            }
            Node::Action(pipeline) => self.pipeline(pipeline, dot).map(|_| Flow::Next),
            Node::If(choice) => self.choose(choice, dot, false),
            Node::With(choice) => self.choose(choice, dot, true),
            Node::Range(branch, otherwise) => self.range(&self.tree[*branch], *otherwise, dot),
            Node::Template(invocation) => {
                let invocation = &self.tree[*invocation];
                self.writing(invocation.span, false, |call| call.invoke(invocation, dot))
            }
            Node::Break => Ok(Flow::Break),
            Node::Continue => Ok(Flow::Continue),
        }
    }

    /// Runs a node that writes, under the size limit and the trace.
    fn writing(&mut self, span: Span, is_text: bool, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<Flow> {
        let start = self.renderer.output.len() - self.output_start;
        let earlier_calls = self.renderer.traced.as_ref().map_or(0, Vec::len);
        write(self)?;
        if let Err(error) = limits::check_bytes(self.renderer.output.len()) {
            return Err(error.at(self.template.source.locate(span), None));
        }
        if let Some(traced) = &mut self.renderer.traced {
            let calls = traced.split_off(earlier_calls);
            self.renderer.pieces += 1;
            self.pieces.push(Piece { start, source: Rc::clone(&self.template.source), span, is_text, calls });
        }
        Ok(Flow::Next)
    }

    fn print(&mut self, pipeline: &Pipeline, dot: &Operand) -> Result<()> {
        let mut value = self.pipeline(pipeline, dot)?;
        if let Some(method) = value.named_type().and_then(|named| named.find_method(b"String")) {
            value = (method.body)(self.renderer, std::slice::from_ref(&value)).map_err(|error| self.locate(error))?;
        }
        match &value {
            Value::String(text) => self.renderer.output.extend_from_slice(text),
            Value::Nil => self.renderer.output.extend_from_slice(b"<no value>"),
            _ => {
                self.reading_at(pipeline.span);
                self.renderer.tracker.read_all(&value, Access::Printed).map_err(|error| self.locate(error))?;
                format::write_pointee(&mut self.renderer.output, &value);
            }
        }
        Ok(())
    }

    fn choose(&mut self, choice: &Choice, dot: &Operand, moves_dot: bool) -> Result<Flow> {
        for branch in &self.tree[choice.branches] {
            let subject = Operand::from(self.pipeline(&branch.subject, dot)?);
            if subject.value.is_true() {
                return self.nodes(branch.body, if moves_dot { &subject } else { dot });
            }
        }
        if choice.otherwise.is_empty() { Ok(Flow::Next) } else { self.nodes(choice.otherwise, dot) }
    }

    fn range(&mut self, branch: &Branch, otherwise: Ids<Node>, dot: &Operand) -> Result<Flow> {
        let subject = self.pipeline(&branch.subject, dot)?;
        let indices = (0..).map(Value::Int);
        let ran = match &subject {
            Value::Nil => false,
            Value::List(list) => self.repeat(branch, indices.zip(list.iter()), list.element())?,
            Value::Bytes(bytes) => {
                self.repeat(branch, indices.zip(bytes.iter().copied().map(Value::Uint8)), Element::Int)?
            }
            Value::Map(map) => {
                self.reading_at(branch.subject.span);
                self.renderer.read_every_key(map);
                let entries: Vec<_> = map.iter().map(|(key, value)| (key.into(), value)).collect();
                let _held = Held::of(size_of_val(entries.as_slice()));
                self.repeat(branch, entries.into_iter(), map.element())?
            }
            _ => self.count(branch, &subject)?,
        };
        // In Go a `break` in the `else` of a range ends that range, not the one around it.
        Ok(if !ran && self.nodes(otherwise, dot)? == Flow::Continue { Flow::Continue } else { Flow::Next })
    }

    fn count(&mut self, branch: &Branch, subject: &Value) -> Result<bool> {
        let Some(count) = subject.integer() else {
            return Err(self.error(format!("range can't iterate over {MASK}")));
        };
        if self.tree[branch.subject.targets].len() > 1 {
            return Err(self.error(format!("can't use {MASK} to iterate over more than one variable")));
        }
        let of_same_type = |number: i128| match subject {
            Value::Int64(_) => Value::Int64(number as i64),
            Value::Uint8(_) => Value::Uint8(number as u8),
            Value::Uint64(_) => Value::Uint64(number as u64),
            _ => Value::Int(number as i64),
        };
        self.repeat(branch, (0..count).map(|number| (Value::Nil, of_same_type(number))), Element::Int)
    }

    /// Returns whether there was any item.
    fn repeat(
        &mut self,
        branch: &Branch,
        items: impl Iterator<Item = (Value, Value)>,
        element: Element,
    ) -> Result<bool> {
        let targets = &self.tree[branch.subject.targets];
        let mut ran = false;
        for (key, value) in items {
            ran = true;
            self.at = branch.subject.span;
            self.renderer.step().map_err(|error| self.locate(error))?;
            let item = Operand { value, boxed: element == Element::Any };
            if let [key_target, _] = *targets {
                *self.variable(key_target)? = key.into();
            }
            if let Some(&item_target) = targets.last() {
                *self.variable(item_target)? = item.clone();
            }
            if self.nodes(branch.body, &item)? == Flow::Break {
                break;
            }
        }
        Ok(ran)
    }

    fn invoke(&mut self, invocation: &Invocation, dot: &Operand) -> Result<()> {
        self.at = invocation.span;
        let locate =
            |call: &Self, error| call.locate_as(error, format!("{{{{template {}}}}}", call.shown(invocation.span)));
        let Some(template) = self.renderer.find(&invocation.name) else {
            let message = format!("template {} not defined", quoted(&invocation.name));
            return Err(locate(self, Error::of_kind(ErrorKind::Execution, message)));
        };
        self.renderer.enter().map_err(|error| locate(self, error))?;
        let data = invocation.data.as_ref().map_or(Ok(Value::Nil), |data| self.pipeline(data, dot))?;
        self.renderer.run(&template, data)
    }
}
