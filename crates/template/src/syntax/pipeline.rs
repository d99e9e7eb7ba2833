//! The grammar of pipelines.

use std::cell::OnceCell;

use smallvec::SmallVec;

use super::parser::Parser;
use super::token::Kind;
use super::tree::Constant;
use super::{Callee, Command, Expression, Pipeline, Span, Term, Variable, literal};
use crate::quote::quoted;
use crate::{Result, Str, Value};

fn starts_operand(kind: Kind) -> bool {
    use Kind::{Bool, Character, Dot, Field, Identifier, Nil, Number, OpenParen, String, Variable};
    matches!(kind, Bool | Character | Dot | Field | Identifier | Nil | Number | OpenParen | String | Variable)
}

impl Expression {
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
        let commands = self.tree.close(&mut self.open.commands, start);
        self.expect(end, context)?;
        let Some(last) = self.tree[commands].last().map(|last| last.span) else {
            return Err(self.error(format!("missing value for {context}")));
        };
        if let Some(index) = self.tree[commands].iter().skip(1).position(|command| !command.head.is_executable()) {
            return Err(self.error(format!("non executable command in pipeline stage {}", index + 2)));
        }
        for target in &mut targets {
            match target.slot {
                Some(slot) if !assigns => self.scope.create(slot),
                _ => target.slot = self.scope.slot_of(self.text(target.name)),
            }
        }
        Ok(Pipeline { targets: self.tree.add_all(&targets), commands, span: first.to(last) })
    }

    fn is_at_target(&self) -> bool {
        self.token.kind == Kind::Variable && self.lexer.is_at_assignment()
    }

    /// The variables before `:=` or `=`, and whether it was `=`.
    fn targets(&mut self, context: &str) -> Result<(SmallVec<[Variable; 2]>, bool)> {
        let mut targets = SmallVec::new();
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
                operator => return Ok((targets, operator == Kind::Assign)),
            }
        }
        Ok((targets, false))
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
        Ok(Command { head, arguments: self.tree.close(&mut self.open.arguments, start), span })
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
            Kind::Bool | Kind::String | Kind::Number | Kind::Character => {
                let constant = self.constant(kind, span)?;
                Term::Constant(self.tree.add(constant))
            }
            Kind::Identifier => Term::Function(self.callee(text)?),
            Kind::Variable => match self.scope.slot_of(text) {
                None if !self.scope.is_known(text) => {
                    return Err(self.error(format!("undefined variable {}", quoted(text))));
                }
                slot => Term::Variable(slot),
            },
            Kind::OpenParen => {
                let pipeline = self.nested(|parser| parser.pipeline("parenthesized pipeline", Kind::CloseParen))?;
                Term::Group(self.tree.add(pipeline))
            }
            _ => Term::Dot,
        })
    }

    fn constant(&mut self, kind: Kind, span: Span) -> Result<Constant> {
        let text = self.text(span);
        let value = match kind {
            Kind::String if literal::is_verbatim(text) => return Ok(Constant(OnceCell::new())),
            Kind::String => self.string(span)?.into(),
            Kind::Number => literal::number(text).map_err(|message| self.error(message))?,
            Kind::Character => literal::character(text).map_err(|message| self.error(message))?,
            _ => Value::Bool(text == b"true"),
        };
        Ok(Constant(value.into()))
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
