//! Pipelines, variables and fields.

use super::call::Arguments;
use super::{Call, Operand};
use crate::quote::quoted;
use crate::syntax::{Command, Expression, Pipeline, Span, Term, Variable};
use crate::text::lossy;
use crate::{Element, MissingKey, Result, Subject, Value, limits};

impl Call<'_, '_> {
    pub(super) fn pipeline(&mut self, pipeline: &Pipeline, dot: &Operand) -> Result<Value> {
        let mut piped = None;
        for command in &self.tree[pipeline.commands] {
            piped = Some(self.command(command, dot, piped)?);
        }
        let value = piped.unwrap_or_default();
        for &target in &self.tree[pipeline.targets] {
            *self.variable(target)? = value.clone().into();
        }
        Ok(value)
    }

    pub(super) fn variable(&mut self, variable: Variable) -> Result<&mut Operand> {
        match variable.slot {
            Some(slot) => Ok(&mut self.renderer.variables[self.first_slot + slot as usize]),
            None => Err(self.error(format!("undefined variable: {}", self.shown(variable.name)))),
        }
    }

    fn command(&mut self, command: &Command, dot: &Operand, piped: Option<Value>) -> Result<Value> {
        let arguments = Arguments { written: &self.tree[command.arguments], piped, dot };
        let head = &command.head;
        match head.term {
            _ if head.has_fields() => self.fields(head, arguments).map(|operand| operand.value),
            Term::Function(callee) => self.call(callee, head.name(), command.span, arguments),
            term if !arguments.is_empty() => {
                let span = if let Term::Group(pipeline) = term { self.tree[pipeline].span } else { head.span };
                if !matches!(term, Term::Group(_)) {
                    self.at = span;
                } else if arguments.piped.is_none() {
                    self.at = command.span;
                }
                Err(self.error(format!("can't give argument to non-function {}", self.shown(span))))
            }
            Term::Nil => {
                self.at = head.span;
                Err(self.error("nil is not a command".to_owned()))
            }
            _ => self.term(head, dot).map(|operand| operand.value),
        }
    }

    /// An expression that is given no arguments.
    pub(super) fn operand(&mut self, expression: &Expression, dot: &Operand) -> Result<Operand> {
        if expression.has_fields() { self.fields(expression, Arguments::none(dot)) } else { self.term(expression, dot) }
    }

    /// The value of an expression, short of its fields.
    fn term(&mut self, expression: &Expression, dot: &Operand) -> Result<Operand> {
        self.at = expression.span;
        let name = expression.name();
        Ok(match expression.term {
            Term::Dot => dot.clone(),
            Term::Nil => Operand::default(),
            Term::Constant(constant) => match self.tree[constant].value(self.text(name)) {
                Value::Uint64(_) => return Err(self.error(format!("{} overflows int", self.shown(self.at)))),
                value => value.clone().into(),
            },
            Term::Variable(slot) => self.variable(Variable { slot, name })?.clone(),
            Term::Function(callee) => self.call(callee, name, name, Arguments::none(dot))?.into(),
            Term::Group(pipeline) => limits::with_stack(|| self.pipeline(&self.tree[pipeline], dot))?.into(),
        })
    }

    /// Follows `.a.b.c`. The arguments are for the last name.
    pub(super) fn fields(&mut self, expression: &Expression, arguments: Arguments<'_>) -> Result<Operand> {
        let receiver = self.term(expression, arguments.dot)?;
        self.fields_of(receiver, expression, arguments)
    }

    #[inline]
    pub(super) fn fields_of(
        &mut self,
        mut receiver: Operand,
        expression: &Expression,
        arguments: Arguments<'_>,
    ) -> Result<Operand> {
        self.reading_at(expression.span);
        let mut names = self.text(Span { start: expression.fields + 1, ..expression.span });
        while let Some(length) = names.iter().position(|&byte| byte == b'.') {
            receiver = self.field(&receiver, &names[..length], expression.span, Arguments::none(arguments.dot))?;
            names = &names[length + 1..];
        }
        self.field(&receiver, names, expression.span, arguments)
    }

    fn field(&mut self, receiver: &Operand, name: &[u8], span: Span, arguments: Arguments<'_>) -> Result<Operand> {
        if let Some(method) = receiver.value.named_type().and_then(|named| named.find_method(name)) {
            return self.apply(method, name, span, Some(&receiver.value), arguments).map(Operand::from);
        }
        let missing_key = self.renderer.environment.missing_key;
        let strict = missing_key == MissingKey::Error;
        let type_name = || if receiver.boxed { "interface {}".into() } else { receiver.value.type_name() };
        let unknown = || format!("can't evaluate field {} in type {}", lossy(name), type_name());
        let problem = match &receiver.value {
            Value::Map(_) if !arguments.is_empty() => format!("{} is not a method but has arguments", lossy(name)),
            Value::Map(map) => match self.renderer.tracker.read_key(map, name) {
                None if strict => format!("map has no entry for key {}", quoted(name)),
                None if missing_key == MissingKey::Invalid => return Ok(Operand::default()),
                found => {
                    let value = found.unwrap_or_else(|| map.element().zero());
                    return Ok(Operand { value, boxed: map.element() == Element::Any });
                }
            },
            Value::Object(object) => match object.field(name) {
                None => unknown(),
                Some(_) if !name.first().is_some_and(u8::is_ascii_uppercase) => {
                    format!("{} is an unexported field of struct type {}", lossy(name), type_name())
                }
                Some(_) if !arguments.is_empty() => {
                    format!("{} has arguments but cannot be invoked as function", lossy(name))
                }
                Some(value) => return Ok(value.clone().into()),
            },
            Value::Nil if receiver.boxed => {
                let field = lossy(name);
                let error = self.error(format!("nil pointer evaluating interface {{}}.{field}"));
                return Err(error.about(Subject::FieldOfNil(field)));
            }
            Value::Nil if strict => format!("nil data; no entry for key {}", quoted(name)),
            Value::Nil => return Ok(Operand::default()),
            _ => unknown(),
        };
        Err(self.error(problem))
    }
}
