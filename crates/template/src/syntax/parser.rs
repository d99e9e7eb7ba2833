//! The parser's state, its tokens and its errors. The grammar is in `blocks` and `pipeline`.

use std::rc::Rc;

use foldhash::HashMap;

use super::lexer::Lexer;
use super::scope::Scope;
use super::token::{Kind, Token};
use super::{Body, Command, Expression, FunctionIndices, Node, Parsed, Source, Span, Tree};
use crate::memory::Ceiling;
use crate::quote::quoted;
use crate::text::runes;
use crate::{Error, ErrorKind, Result, Str, limits};

/// The most that one token adds to the tree, with the slack of the list that it is read into.
const BYTES_PER_TOKEN: usize = 128;

pub(crate) fn parse(source: &Rc<Source>, functions: &FunctionIndices, ceiling: Ceiling) -> Result<Parsed> {
    limits::check_bytes(source.text.len()).map_err(|error| error.context(format!("template: {}", source.name)))?;
    let mut lexer = Lexer::new(&source.text);
    let token = lexer.next();
    let parser = Parser {
        source,
        functions,
        lexer,
        token,
        previous: token.span,
        action_start: None,
        scope: Scope::new(),
        loops: 0,
        depth: 0,
        tokens: 0,
        most_tokens: ceiling.room() / BYTES_PER_TOKEN,
        defined: HashMap::default(),
        tree: Tree::with_room_for(&source.text),
        open: Open {
            nodes: Vec::with_capacity(64),
            commands: Vec::with_capacity(8),
            arguments: Vec::with_capacity(16),
        },
    };
    parser.file()
}

pub(super) struct Parser<'a> {
    pub(super) source: &'a Rc<Source>,
    pub(super) functions: &'a FunctionIndices,
    pub(super) lexer: Lexer<'a>,
    /// The next token.
    pub(super) token: Token,
    /// The token before it.
    pub(super) previous: Span,
    pub(super) action_start: Option<Span>,
    pub(super) scope: Scope<'a>,
    /// How many `range` bodies are open.
    pub(super) loops: usize,
    depth: usize,
    tokens: usize,
    most_tokens: usize,
    pub(super) defined: HashMap<Str, Body>,
    pub(super) tree: Tree,
    pub(super) open: Open,
}

/// The items of all lists that are still being read. A finished list moves to the tree, in one piece.
pub(super) struct Open {
    pub(super) nodes: Vec<Node>,
    pub(super) commands: Vec<Command>,
    pub(super) arguments: Vec<Expression>,
}

impl<'a> Parser<'a> {
    #[inline]
    pub(super) fn advance(&mut self) -> Token {
        let token = self.token;
        if token.kind != Kind::Error {
            self.previous = token.span;
            self.token = self.lexer.next();
            self.tokens += 1;
            if self.tokens > self.most_tokens {
                self.token.kind = Kind::Error;
            }
        }
        token
    }

    /// Counts the text and the finished tree as memory in use.
    pub(super) fn weigh(&self) {
        self.source.held.set(self.source.text.len() + self.tokens * BYTES_PER_TOKEN);
    }

    pub(super) fn accept(&mut self, kind: Kind) -> bool {
        let found = self.token.kind == kind;
        if found {
            self.advance();
        }
        found
    }

    #[inline]
    pub(super) fn expect(&mut self, kind: Kind, context: &str) -> Result<Token> {
        if self.token.kind == kind { Ok(self.advance()) } else { Err(self.unexpected(context)) }
    }

    pub(super) fn text(&self, span: Span) -> &'a [u8] {
        self.source.slice(span)
    }

    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::SYNTAX_DEPTH {
            let message = format!("blocks and parentheses nest deeper than the limit of {}", limits::SYNTAX_DEPTH);
            return Err(limits::exceeded(message).at(self.source.locate(self.previous), None));
        }
        self.depth += 1;
        let parsed = limits::with_stack(|| parse(self));
        self.depth -= 1;
        parsed
    }

    /// An error about the token that was consumed last.
    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        self.error_at(self.previous, message)
    }

    #[cold]
    pub(super) fn error_at(&self, span: Span, message: impl Into<String>) -> Error {
        Error::of_kind(ErrorKind::Syntax, message.into()).at(self.source.locate(span), None)
    }

    /// An error about the next token.
    #[cold]
    pub(super) fn unexpected(&self, context: &str) -> Error {
        let Token { kind, span, .. } = self.token;
        if self.tokens > self.most_tokens {
            return limits::exceeded(Ceiling::complaint()).at(self.source.locate(span), None);
        }
        if kind != Kind::Error {
            return self.error_at(span, format!("unexpected {} in {context}", self.describe(self.token)));
        }
        let mut message = self.lexer.error.clone();
        let started = self.action_start.map(|start| self.source.locate(start).line);
        if let Some(line) = started.filter(|&line| line != self.source.locate(span).line) {
            let subject = if message.ends_with(" action") { "" } else { " in action" };
            message += &format!("{subject} started at {}:{line}", self.source.name);
        }
        self.error_at(span, message).about(self.lexer.error_subject.clone())
    }

    fn describe(&self, token: Token) -> String {
        use Kind::{Block, Break, Continue, Define, Dot, Else, End, If, Nil, Range, Template, With};
        let text = self.text(token.span);
        match token.kind {
            Kind::Eof => "EOF".to_owned(),
            Kind::Close => quoted("}}"),
            Block | Break | Continue | Define | Dot | Else | End | If | Nil | Range | Template | With => {
                format!("<{}>", Str::from(text))
            }
            _ if text.len() > 10 => {
                let length: usize = runes(text).take(10).map(|(_, bytes)| bytes.len()).sum();
                format!("{}...", quoted(&text[..length]))
            }
            _ => quoted(text),
        }
    }
}
