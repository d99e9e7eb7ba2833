//! The grammar of pipelines.

use smallvec::SmallVec;

use super::parser::{Parser, finish};
use super::token::Kind;
use super::{Callee, Command, Expression, Pipeline, Span, Term, Variable, literal};
use crate::quote::quoted;
use crate::{Result, Str, Value};

fn starts_operand(kind: Kind) -> bool {
    use Kind::{Bool, Character, Dot, Field, Identifier, Nil, Number, OpenParen, String, Variable};
    matches!(kind, Bool | Character | Dot | Field | Identifier | Nil | Number | OpenParen | String | Variable)
}

impl Expression {
    pub(crate) fn has_fields(&self) -> bool {
        self.fields < self.span.end
    }

    fn is_executable(&self) -> bool {
        self.has_fields() || !matches!(self.term, Term::Dot | Term::Nil | Term::Constant(_))
    }
}

impl Parser<'_> {
    /// Parses up to and including the token `end`.
    pub(super) fn pipeline(&mut self, context: &str, end: Kind) -> Result<Pipeline> {
        let first = self.token.span;
        let (mut targets, assigns) = if self.is_at_target() { self.targets(context)? } else { Default::default() };
        let start = self.open.commands.len();
        while starts_operand(self.token.kind) {
            let command = self.command()?;
            self.open.commands.push(command);
        }
        let commands = finish(&mut self.open.commands, start);
        self.expect(end, context)?;
        let Some(last) = commands.last() else { return Err(self.error(format!("missing value for {context}"))) };
        if let Some(index) = commands.iter().skip(1).position(|command| !command.head.is_executable()) {
            return Err(self.error(format!("non executable command in pipeline stage {}", index + 2)));
        }
        for target in &mut targets {
            match target.slot {
                Some(slot) if !assigns => self.scope.create(slot),
                _ => target.slot = self.scope.slot_of(self.text(target.name)),
            }
        }
        let span = first.to(last.span);
        Ok(Pipeline { targets, commands, span })
    }

    fn is_at_target(&self) -> bool {
        self.token.kind == Kind::Variable && self.lexer.is_at_assignment()
    }

    /// The variables before `:=` or `=`, and whether it was `=`.
    fn targets(&mut self, context: &str) -> Result<(Box<[Variable]>, bool)> {
        let mut targets = SmallVec::<[Variable; 2]>::new();
        while self.is_at_target() {
            let name = self.advance().span;
            targets.push(Variable { slot: Some(self.scope.announce(self.text(name))), name });
            match self.advance().kind {
                Kind::Comma if context != "range" || targets.len() > 1 => {
                    return Err(self.error(format!("too many declarations in {context}")));
                }
                Kind::Comma if !matches!(self.token.kind, Kind::Variable | Kind::Close | Kind::CloseParen) => {
                    return Err(self.error_at(self.token.span, "range can only initialize variables"));
                }
                Kind::Comma => {}
                operator => return Ok((targets[..].into(), operator == Kind::Assign)),
            }
        }
        Ok((targets[..].into(), false))
    }

    fn command(&mut self) -> Result<Command> {
        let first = self.token.span;
        let head = self.expression()?;
        let start = self.open.arguments.len();
        while self.token.spaced && starts_operand(self.token.kind) {
            let argument = self.expression()?;
            self.open.arguments.push(argument);
        }
        let span = first.to(self.previous);
        if !self.accept(Kind::Pipe) && !matches!(self.token.kind, Kind::Close | Kind::CloseParen) {
            return Err(self.unexpected("operand"));
        }
        Ok(Command { head, arguments: finish(&mut self.open.arguments, start), span })
    }

    #[inline(always)]
    fn expression(&mut self) -> Result<Expression> {
        let first = self.advance();
        let term = if first.kind == Kind::Field { Term::Dot } else { self.term(first.kind, first.span)? };
        let mut span = first.span.to(self.previous);
        let fields = if first.kind == Kind::Field { span.start } else { span.end };
        if self.token.kind == Kind::Field && !self.token.spaced {
            if first.kind != Kind::Field && matches!(term, Term::Dot | Term::Nil | Term::Constant(_)) {
                return Err(self.error(format!("unexpected . after term {}", quoted(self.text(first.span)))));
            }
            span.anchor = self.token.span.start;
            while self.token.kind == Kind::Field && !self.token.spaced {
                span.end = self.advance().span.end;
            }
        }
        Ok(Expression { term, span, fields })
    }

    fn term(&mut self, kind: Kind, span: Span) -> Result<Term> {
        let text = self.text(span);
        Ok(match kind {
            Kind::Nil => Term::Nil,
            Kind::Bool => Term::Constant(Value::Bool(text == b"true")),
            Kind::String => Term::Constant(self.string(span)?.into()),
            Kind::Number => Term::Constant(literal::number(text).map_err(|message| self.error(message))?),
            Kind::Character => Term::Constant(literal::character(text).map_err(|message| self.error(message))?),
            Kind::Identifier => Term::Function(self.callee(text)?, span),
            Kind::Variable => match self.scope.slot_of(text) {
                None if !self.scope.is_known(text) => {
                    return Err(self.error(format!("undefined variable {}", quoted(text))));
                }
                slot => Term::Variable(Variable { slot, name: span }),
            },
            Kind::OpenParen => Term::Group(Box::new(
                self.nested(|parser| parser.pipeline("parenthesized pipeline", Kind::CloseParen))?,
            )),
            _ => Term::Dot,
        })
    }

    fn callee(&self, name: &[u8]) -> Result<Callee> {
        match (self.functions.get(name).copied(), name) {
            (Some(index), _) => Ok(Callee::Registered(index)),
            (None, b"and") => Ok(Callee::And),
            (None, b"or") => Ok(Callee::Or),
            (None, b"len") => Ok(Callee::Len),
            (None, _) => Err(self.error(format!("function {} not defined", quoted(name)))),
        }
    }

    pub(super) fn string(&self, span: Span) -> Result<Str> {
        literal::string(self.text(span)).ok_or_else(|| self.error("invalid syntax"))
    }
}
