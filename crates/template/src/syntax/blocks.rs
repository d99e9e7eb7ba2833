//! The grammar of everything outside a pipeline.

use std::mem;
use std::rc::Rc;

use smallvec::SmallVec;

use super::parser::Parser;
use super::scope::Scope;
use super::token::Kind;
use super::{Body, Branch, Choice, Ids, Invocation, Node, Parsed, Template};
use crate::quote::quoted;
use crate::text::trim_space;
use crate::{Result, Str};

/// What ended a list of nodes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    End,
    /// `{{else}}`, or the `else` before an `if` or `with`.
    Else,
    Define,
    Eof,
}

impl Stop {
    fn text(self) -> &'static str {
        if self == Self::Else { "{{else}}" } else { "{{end}}" }
    }
}

impl Parser<'_> {
    pub(super) fn file(mut self) -> Result<Parsed> {
        loop {
            match self.nodes(true)? {
                Stop::Eof => break,
                Stop::Define => {
                    let name = self.name("define clause")?;
                    self.expect(Kind::Close, "define clause")?;
                    self.definition(name, "define clause")?;
                }
                stop => return Err(self.error(format!("unexpected {}", stop.text()))),
            }
        }
        let name = Str::from(self.source.name.as_str());
        let nodes = self.tree.close(&mut self.open.nodes, 0);
        let (main, defines_itself) = (self.template_body(nodes), self.defined.contains_key(&name));
        self.previous = self.token.span;
        self.define(name.clone(), main)?;
        self.weigh();
        let main = self.defined.remove(&name).unwrap_or(main);

        self.tree.shrink_to_fit();
        let (source, tree) = (self.source, Rc::new(self.tree));
        let template = |name, body| Rc::new(Template { name, source: Rc::clone(source), tree: Rc::clone(&tree), body });
        let defined = self.defined.into_iter().map(|(name, body)| (name.clone(), template(name, body))).collect();
        Ok(Parsed { main: template(name, main), defined, defines_itself })
    }

    fn template_body(&self, nodes: Ids<Node>) -> Body {
        let is_blank = |node: &Node| matches!(node, Node::Text(span) if trim_space(self.text(*span)).is_empty());
        Body { nodes, slots: self.scope.slots(), blank: self.tree[nodes].iter().all(is_blank) }
    }

    fn define(&mut self, name: Str, body: Body) -> Result<()> {
        if self.defined.get(&name).is_none_or(|earlier| earlier.blank) {
            self.defined.insert(name, body);
        } else if !body.blank {
            return Err(self.error(format!("template: multiple definition of template {}", quoted(&name))));
        }
        Ok(())
    }

    /// The body of a `define` or `block`, which sees no variable and no loop around it.
    fn definition(&mut self, name: Str, context: &str) -> Result<()> {
        let outer = (mem::replace(&mut self.scope, Scope::new()), mem::take(&mut self.loops));
        let (nodes, stop) = self.body()?;
        if stop != Stop::End {
            return Err(self.error(format!("unexpected {} in {context}", stop.text())));
        }
        let body = self.template_body(nodes);
        (self.scope, self.loops) = outer;
        self.define(name, body)
    }

    fn body(&mut self) -> Result<(Ids<Node>, Stop)> {
        let start = self.open.nodes.len();
        match self.nested(|parser| parser.nodes(false))? {
            Stop::Eof => Err(self.error_at(self.token.span, "unexpected EOF")),
            stop => Ok((self.tree.close(&mut self.open.nodes, start), stop)),
        }
    }

    /// Adds to the open nodes.
    fn nodes(&mut self, top_level: bool) -> Result<Stop> {
        loop {
            self.action_start = None;
            match self.token.kind {
                Kind::Eof => return Ok(Stop::Eof),
                Kind::Text => {
                    let span = self.advance().span;
                    self.open.nodes.push(Node::Text(span));
                }
                _ => {
                    self.action_start = Some(self.expect(Kind::Open, "input")?.span);
                    if self.accept(Kind::End) {
                        return self.expect(Kind::Close, "end").map(|_| Stop::End);
                    } else if self.accept(Kind::Else) {
                        if !matches!(self.token.kind, Kind::If | Kind::With) {
                            self.expect(Kind::Close, "else")?;
                        }
                        return Ok(Stop::Else);
                    } else if top_level && self.accept(Kind::Define) {
                        return Ok(Stop::Define);
                    }
                    let node = self.action()?;
                    self.open.nodes.push(node);
                }
            }
        }
    }

    fn action(&mut self) -> Result<Node> {
        match self.token.kind {
            Kind::If => self.choice(Kind::If, "if").map(Node::If),
            Kind::With => self.choice(Kind::With, "with").map(Node::With),
            Kind::Range => self.range(),
            Kind::Break => self.jump("{{break}}", Node::Break),
            Kind::Continue => self.jump("{{continue}}", Node::Continue),
            Kind::Template => self.invocation("template clause"),
            Kind::Block => self.invocation("block clause"),
            _ => self.pipeline("command", Kind::Close).map(Node::Action),
        }
    }

    fn choice(&mut self, keyword: Kind, context: &str) -> Result<Choice> {
        let block = self.scope.mark();
        let mut branches = SmallVec::<[Branch; 2]>::new();
        let mut stop = Stop::Else;
        while stop == Stop::Else && self.accept(keyword) {
            let subject = self.pipeline(context, Kind::Close)?;
            let body;
            (body, stop) = self.branch()?;
            branches.push(Branch { subject, body });
        }
        Ok(Choice { branches: self.tree.add_all(&branches), otherwise: self.finish_block(stop, block)? })
    }

    fn range(&mut self) -> Result<Node> {
        self.advance();
        let block = self.scope.mark();
        let subject = self.pipeline("range", Kind::Close)?;
        self.loops += 1;
        let (body, stop) = self.branch()?;
        self.loops -= 1;
        Ok(Node::Range(self.tree.add(Branch { subject, body }), self.finish_block(stop, block)?))
    }

    fn branch(&mut self) -> Result<(Ids<Node>, Stop)> {
        let mark = self.scope.mark();
        let branch = self.body()?;
        self.scope.end_branch(mark);
        Ok(branch)
    }

    /// Returns the body of the last `else`.
    fn finish_block(&mut self, stop: Stop, block: usize) -> Result<Ids<Node>> {
        let (otherwise, stop) = if stop == Stop::Else { self.body()? } else { (Ids::NONE, stop) };
        if stop != Stop::End {
            return Err(self.error(format!("expected end; found {}", stop.text())));
        }
        self.scope.end_block(block);
        Ok(otherwise)
    }

    fn jump(&mut self, context: &str, node: Node) -> Result<Node> {
        self.advance();
        self.expect(Kind::Close, context)?;
        if self.loops == 0 { Err(self.error(format!("{context} outside {{{{range}}}}"))) } else { Ok(node) }
    }

    fn invocation(&mut self, context: &str) -> Result<Node> {
        let defines = self.advance().kind == Kind::Block;
        let name = self.name(context)?;
        let mut span = self.previous;
        let data = if !defines && self.accept(Kind::Close) { None } else { Some(self.pipeline(context, Kind::Close)?) };
        span.end = data.as_ref().map_or(span.end, |data| data.span.end);
        if defines {
            self.definition(name.clone(), context)?;
        }
        Ok(Node::Template(self.tree.add(Invocation { name, data, span })))
    }

    fn name(&mut self, context: &str) -> Result<Str> {
        let token = self.expect(Kind::String, context)?;
        self.string(token.span)
    }
}
