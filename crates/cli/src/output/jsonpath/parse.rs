//! Text to a template. Every fault of the template itself is found here, before a command changes anything.

use serde_json::{Number, Value};

use super::syntax::{Filter, Operator, Piece, Slice, Step};
use super::{Error, quoted};

/// How deep ranges and filters may nest. It bounds the recursion of parsing and of rendering.
const MAX_DEPTH: usize = 16;

const OPERATORS: [(&str, Operator); 6] = [
    ("==", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("<=", Operator::LessOrEqual),
    (">=", Operator::GreaterOrEqual),
    ("<", Operator::Less),
    (">", Operator::Greater),
];

pub(super) fn template(text: &str) -> Result<Vec<Piece>, Error> {
    let mut parser = Parser { rest: text, depth: 0 };
    let cause = match parser.pieces() {
        Ok((pieces, false)) => return Ok(pieces),
        Ok((_, true)) => "found {end} without a {range}".to_owned(),
        Err(cause) => cause,
    };
    let position = text[..text.len() - parser.rest.len()].chars().count() + 1;
    Err(Error(format!("{cause}, at character {position}")))
}

/// What ends a path, apart from a character that starts no step.
#[derive(Clone, Copy)]
enum Within {
    Braces,
    Filter,
    Quotes,
}

impl Within {
    fn ends_word(self, character: char) -> bool {
        let own = match self {
            Self::Braces => "",
            Self::Filter => ")!<>=",
            Self::Quotes => "'",
        };
        " \t\r\n.,[]$@{}".contains(character) || own.contains(character)
    }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// The pieces up to the end of the text or an `{end}`, and whether it was the latter.
    fn pieces(&mut self) -> Result<(Vec<Piece>, bool), String> {
        let mut pieces = Vec::new();
        loop {
            let text = self.take_while(|character| character != '{');
            if !text.is_empty() {
                pieces.push(Piece::Print(vec![Step::Literal(text.into())]));
            }
            if !self.eat("{") {
                return Ok((pieces, false));
            }
            self.skip_spaces();
            if self.eat_word("end", Within::Braces) {
                return self.expect("}").map(|()| (pieces, true));
            }
            let is_range = self.eat_word("range", Within::Braces);
            let path = self.path(Within::Braces)?;
            self.expect("}")?;
            pieces.push(if is_range {
                let (body, ended) = self.nested(Self::pieces)?;
                Piece::Range { path, body, ended }
            } else {
                Piece::Print(path)
            });
        }
    }

    fn path(&mut self, within: Within) -> Result<Vec<Step>, String> {
        let mut steps = Vec::new();
        loop {
            // For kubectl `$` is not the root: like `@`, it is whatever value is current.
            self.take_while(|character| " @$".contains(character));
            match self.rest.chars().next() {
                Some('.') => self.dotted(within, &mut steps)?,
                Some('[') if self.eat("[?(") => steps.push(Step::Filter(self.nested(Self::filter)?)),
                Some('[') => steps.extend(self.brackets()?),
                Some('"' | '\'') => {
                    let (text, rest) = quoted::split(self.rest)?;
                    self.rest = rest;
                    steps.push(Step::Literal(text.into()));
                }
                Some('+' | '-' | '0'..='9') => steps.push(Step::Literal(self.number()?)),
                _ if self.eat_word("true", within) => steps.push(Step::Literal(true.into())),
                _ if self.eat_word("false", within) => steps.push(Step::Literal(false.into())),
                Some(letter) if letter.is_alphabetic() => {
                    return Err("found an unknown word: a field starts with a dot, and text needs quotes".to_owned());
                }
                _ => return Ok(steps),
            }
        }
    }

    /// `.name`, `.*`, `..` or `..name`.
    fn dotted(&mut self, within: Within, steps: &mut Vec<Step>) -> Result<(), String> {
        if !self.eat("..") {
            self.eat(".");
        } else if matches!(steps.last(), Some(Step::Descendants)) {
            return Err("`..` cannot follow `..`".to_owned());
        } else {
            steps.push(Step::Descendants);
            if self.rest.starts_with(|character| within.ends_word(character)) {
                return Ok(());
            }
        }
        steps.push(self.field(within));
        Ok(())
    }

    fn field(&mut self, within: Within) -> Step {
        let mut escaped = false;
        let written = self.take_while(|character| {
            let belongs = escaped || !within.ends_word(character);
            escaped = character == '\\' && !escaped;
            belongs
        });
        if written == "*" { Step::Children } else { Step::Field(written.replace('\\', "")) }
    }

    fn brackets(&mut self) -> Result<Vec<Step>, String> {
        self.eat("[");
        let mut members = vec![self.member()?];
        while self.expect(",").is_ok() {
            members.push(self.member()?);
        }
        self.expect("]")?;
        Ok(if members.len() == 1 { members.concat() } else { vec![Step::Union(members)] })
    }

    fn member(&mut self) -> Result<Vec<Step>, String> {
        self.skip_spaces();
        if self.eat("'") {
            // As in kubectl, a dot separates fields even here, unless it is escaped.
            let mut steps = vec![self.field(Within::Quotes)];
            while self.rest.starts_with('.') {
                self.dotted(Within::Quotes, &mut steps)?;
            }
            return self.expect("'").map(|()| steps);
        }
        if self.eat("*") {
            return Ok(vec![Step::Slice(Slice { start: None, end: None, stride: 1 })]);
        }
        let start = self.integer()?;
        if !self.eat(":") {
            if start.is_none() && !self.rest.starts_with(']') {
                return Err("expected an index, a slice, `*` or a key in single quotes".to_owned());
            }
            return Ok(vec![Step::Index(start.unwrap_or(0))]);
        }
        let end = self.integer()?;
        let stride = if self.eat(":") { self.integer()? } else { None };
        let stride = usize::try_from(stride.unwrap_or(1)).ok().filter(|&stride| stride > 0);
        Ok(vec![Step::Slice(Slice { start, end, stride: stride.ok_or("the step of a slice must be above 0")? })])
    }

    fn filter(&mut self) -> Result<Filter, String> {
        let left = self.path(Within::Filter)?;
        let comparison = match OPERATORS.iter().find(|(symbol, _)| self.eat(symbol)) {
            Some(_) if self.rest.starts_with(')') => return Err("expected a value to compare with".to_owned()),
            Some(&(_, operator)) => Some((operator, self.path(Within::Filter)?)),
            None => None,
        };
        if self.rest.starts_with(['&', '|', '=', '!']) {
            return Err("a filter takes one comparison, with one of == != < <= > >=".to_owned());
        }
        self.expect(")]")?;
        Ok(Filter { left, comparison })
    }

    fn integer(&mut self) -> Result<Option<i64>, String> {
        let written = self.take_while(|character| character == '-' || character.is_ascii_digit());
        (!written.is_empty()).then(|| written.parse().map_err(|_| format!("{written} is not an index"))).transpose()
    }

    fn number(&mut self) -> Result<Value, String> {
        let written = self.take_while(|character| "+-.".contains(character) || character.is_ascii_digit());
        let number = written.parse::<i64>().map(Number::from).ok().or_else(|| Number::from_f64(written.parse().ok()?));
        number.map(Value::Number).ok_or_else(|| format!("{written} is not a number"))
    }

    fn nested<T>(&mut self, parse: fn(&mut Self) -> Result<T, String>) -> Result<T, String> {
        if self.depth == MAX_DEPTH {
            return Err(format!("ranges and filters are nested deeper than {MAX_DEPTH} levels"));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn take_while(&mut self, mut keep: impl FnMut(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|character| !keep(character)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn skip_spaces(&mut self) {
        self.rest = self.rest.trim_start_matches(' ');
    }

    fn eat(&mut self, expected: &str) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn eat_word(&mut self, word: &str, within: Within) -> bool {
        self.rest.strip_prefix(word).is_some_and(|rest| rest.starts_with(|next| within.ends_word(next)))
            && self.eat(word)
    }

    fn expect(&mut self, expected: &str) -> Result<(), String> {
        self.skip_spaces();
        if self.eat(expected) { Ok(()) } else { Err(format!("expected `{expected}`")) }
    }
}
