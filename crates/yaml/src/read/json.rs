//! One section as a run of JSON values.
//!
//! YAML cannot stand in for this: it has no surrogate pairs, limits the length of keys, folds some characters in
//! strings and wants a separator between documents. serde_json keeps no positions.

use std::ops::Range;

use super::Input;
use super::builder::{Builder, Collection};
use super::decode::BYTE_ORDER_MARK;
use crate::document::Document;
use crate::error::Fault;
use crate::scalar::Scalar;

/// Reads the objects and arrays at the start of `section`, and returns the rest of it, which is for YAML to judge.
pub(super) fn parse(
    input: &Input,
    section: Range<usize>,
    found: &mut dyn FnMut(Document),
) -> Result<Range<usize>, Fault> {
    let text = &input.source.text()[..section.end];
    let mut rest = section.start;
    let mut cursor = Cursor { text, at: rest };
    cursor.eat("--- ");
    loop {
        cursor.skip_between_documents();
        match cursor.peek() {
            None => return Ok(section.end..section.end),
            Some(b'{' | b'[') => {}
            Some(_) => return Ok(rest..section.end),
        }
        let mut builder = Builder::new(input);
        match cursor.value(&mut builder) {
            Ok(()) => builder.finish().into_iter().for_each(&mut *found),
            Err(Stop::NotJson) => {
                builder.abandon();
                return Ok(rest..section.end);
            }
            Err(Stop::Fault(fault)) => return Err(fault),
        }
        rest = cursor.at;
    }
}

enum Stop {
    NotJson,
    Fault(Fault),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, expected: &str) -> bool {
        let found = self.rest().starts_with(expected);
        self.at += if found { expected.len() } else { 0 };
        found
    }

    fn expect(&mut self, expected: &str) -> Result<(), Stop> {
        self.skip_blanks();
        if self.eat(expected) { Ok(()) } else { Err(Stop::NotJson) }
    }

    /// `keep` must treat all bytes of a character alike.
    fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().position(|byte| !keep(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn skip_blanks(&mut self) {
        self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\n'));
    }

    fn skip_between_documents(&mut self) {
        loop {
            self.skip_blanks();
            if self.eat("#") {
                self.take_while(|byte| byte != b'\n');
            } else if !self.eat(BYTE_ORDER_MARK.encode_utf8(&mut [0; 4])) {
                return;
            }
        }
    }

    /// The builder's limit on depth bounds the recursion.
    fn value(&mut self, builder: &mut Builder) -> Result<(), Stop> {
        self.skip_blanks();
        let start = self.at;
        let (scalar, plain) = match self.peek() {
            Some(b'{') => return self.collection(builder, Collection::Map, "}"),
            Some(b'[') => return self.collection(builder, Collection::List, "]"),
            Some(b'"') => (Scalar::Text(self.string()?), false),
            _ if self.eat("true") => (Scalar::Bool(true), true),
            _ if self.eat("false") => (Scalar::Bool(false), true),
            _ if self.eat("null") => (Scalar::Null, true),
            _ => (self.number()?, true),
        };
        Ok(builder.scalar(scalar, start..self.at, plain)?)
    }

    fn collection(&mut self, builder: &mut Builder, collection: Collection, closing: &str) -> Result<(), Stop> {
        builder.open(collection, self.at)?;
        self.at += 1;
        let mut first = true;
        while self.expect(closing).is_err() {
            if !std::mem::take(&mut first) {
                self.expect(",")?;
            }
            if builder.expects_key() {
                self.skip_blanks();
                let start = self.at;
                builder.scalar(Scalar::Text(self.string()?), start..self.at, false)?;
                self.expect(":")?;
            }
            self.value(builder)?;
        }
        let (value, _) = builder.close(self.at - 1..self.at).ok_or(Stop::NotJson)?;
        Ok(builder.attach(value)?)
    }

    fn number(&mut self) -> Result<Scalar, Stop> {
        let start = self.at;
        self.eat("-");
        let whole = self.digits()?;
        if whole.len() > 1 && whole.starts_with('0') {
            return Err(Stop::NotJson);
        }
        if self.eat(".") {
            self.digits()?;
        }
        if self.eat("e") || self.eat("E") {
            let _ = self.eat("+") || self.eat("-");
            self.digits()?;
        }
        // A word that only starts like a number, such as a commit hash.
        if self.peek().is_some_and(|byte| byte.is_ascii_alphanumeric()) {
            return Err(Stop::NotJson);
        }
        let written = &self.text[start..self.at];
        if let Ok(integer) = written.parse() {
            return Ok(Scalar::Int(integer));
        }
        let float: f64 = written.parse().map_err(|_| Stop::NotJson)?;
        Ok(if float == 0.0 && float.is_sign_negative() { Scalar::NegativeZero } else { Scalar::Float(float) })
    }

    fn digits(&mut self) -> Result<&'a str, Stop> {
        Some(self.take_while(|byte| byte.is_ascii_digit())).filter(|digits| !digits.is_empty()).ok_or(Stop::NotJson)
    }

    fn string(&mut self) -> Result<String, Stop> {
        let literal = |byte| !matches!(byte, b'"' | b'\\' | ..b' ');
        self.expect("\"")?;
        let mut text = self.take_while(literal).to_owned();
        while !self.eat("\"") {
            text.push(self.escape().ok_or(Stop::NotJson)?);
            text.push_str(self.take_while(literal));
        }
        Ok(text)
    }

    fn escape(&mut self) -> Option<char> {
        if let Some(unit) = self.peek_code_unit() {
            self.at += r"\u0000".len();
            let units = std::iter::once(unit).chain(self.peek_code_unit());
            let character = char::decode_utf16(units).next()?.unwrap_or(char::REPLACEMENT_CHARACTER);
            self.at += (character.len_utf16() - 1) * r"\u0000".len();
            return Some(character);
        }
        let character = match self.rest().strip_prefix('\\')?.chars().next()? {
            itself @ ('"' | '\\' | '/') => itself,
            'b' => '\u{8}',
            'f' => '\u{c}',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            _ => return None,
        };
        self.at += 2;
        Some(character)
    }

    fn peek_code_unit(&self) -> Option<u16> {
        let hex = self.rest().strip_prefix(r"\u")?.get(..4).filter(|hex| !hex.starts_with('+'))?;
        u16::from_str_radix(hex, 16).ok()
    }
}
