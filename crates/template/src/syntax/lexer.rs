use bstr::ByteSlice;

use super::Span;
use super::token::{Kind, Token, keyword};
use crate::Subject;
use crate::quote::{code_point, quoted};
use crate::text::{first_rune, is_digit, is_letter, lossy};

pub(super) struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    in_action: bool,
    open_parens: usize,
    pub(super) error: String,
    pub(super) error_subject: Option<Subject>,
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

/// Letters, digits and `_`. A table takes one branch where ranges take four.
static IS_ASCII_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

fn is_word(rune: char) -> bool {
    rune == '_' || is_letter(rune) || is_digit(rune)
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0, in_action: false, open_parens: 0, error: String::new(), error_subject: None }
    }

    /// Whether the next token assigns to the variable before it, or is the comma between two that it assigns to.
    pub(super) fn is_at_assignment(&self) -> bool {
        let spaces = self.rest().iter().take_while(|&&byte| is_space(byte)).count();
        matches!(self.rest()[spaces..], [b'=' | b',', ..] | [b':', b'=', ..])
    }

    pub(super) fn next(&mut self) -> Token {
        if self.in_action { self.inside_action() } else { self.outside_action() }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    #[cold]
    fn fail(&mut self, message: impl Into<String>) -> Kind {
        self.error = message.into();
        Kind::Error
    }

    #[cold]
    fn refuse(&mut self, words: &str, character: char) -> Kind {
        self.error_subject = Some(Subject::Character(code_point(character)));
        self.fail(format!("{words} {}", code_point(character)))
    }

    fn skip(&mut self, wanted: impl Fn(u8) -> bool) {
        let mut at = self.at;
        while self.text.get(at).is_some_and(|&byte| wanted(byte)) {
            at += 1;
        }
        self.at = at;
    }

    fn accept(&mut self, bytes: &[u8]) -> bool {
        let found = self.rest().first().is_some_and(|byte| bytes.contains(byte));
        self.at += usize::from(found);
        found
    }

    #[inline(never)]
    fn outside_action(&mut self) -> Token {
        let token = |kind, start, end| Token { kind, span: Span::new(start, end), spaced: false };
        loop {
            let start = self.at;
            self.at += find_pair(self.rest(), *b"{{").unwrap_or(self.rest().len());
            let trims = matches!(self.rest(), [_, _, b'-', space, ..] if is_space(*space));
            let mut end = self.at;
            while trims && end > start && is_space(self.text[end - 1]) {
                end -= 1;
            }
            if end > start {
                return token(Kind::Text, start, end);
            }
            let open = self.at;
            if self.rest().is_empty() {
                return token(Kind::Eof, open, open);
            }
            self.at += if trims { 4 } else { 2 };
            if !self.rest().starts_with(b"/*") {
                self.in_action = true;
                return token(Kind::Open, open, open + 2);
            }
            let Some(length) = find_pair(&self.rest()[2..], *b"*/") else {
                return token(self.fail("unclosed comment"), open, open + 2);
            };
            self.at += length + 4;
            if !self.close() {
                return token(self.fail("comment ends before closing delimiter"), open, open + 2);
            }
        }
    }

    /// Consumes `}}`, or ` -}}` and the white space after it.
    #[inline(always)]
    fn close(&mut self) -> bool {
        match self.rest() {
            [b'}', b'}', ..] => self.at += 2,
            [space, b'-', b'}', b'}', ..] if is_space(*space) => {
                self.at += 4;
                self.skip(is_space);
            }
            _ => return false,
        }
        true
    }

    fn inside_action(&mut self) -> Token {
        let before = self.at;
        self.skip(is_space);
        let (start, spaced) = (self.at, self.at > before);
        let kind = match *self.rest() {
            [b'}', b'}', ..] => return self.end_action(start, spaced),
            [b'-', b'}', b'}', ..] if spaced => {
                self.at -= 1;
                return self.end_action(start, spaced);
            }
            [b'.', b'A'..=b'Z' | b'a'..=b'z', ..] => {
                self.at += 2;
                self.word(Kind::Field)
            }
            [b'a'..=b'z', ..] => self.identifier(start),
            [b'"', ..] => {
                self.at += 1;
                self.quoted(b'"', Kind::String, "unterminated quoted string")
            }
            _ => self.word_or_sign(),
        };
        Token { kind, span: Span::new(start, self.at), spaced }
    }

    #[inline(always)]
    fn end_action(&mut self, start: usize, spaced: bool) -> Token {
        self.in_action = !self.close();
        let kind = if self.open_parens == 0 { Kind::Close } else { self.fail("unclosed left paren") };
        Token { kind, span: Span::new(start, start + 2), spaced }
    }

    #[inline(never)]
    fn word_or_sign(&mut self) -> Kind {
        let start = self.at;
        let Some((rune, width)) = first_rune(self.rest()) else { return self.fail("unclosed action") };
        self.at += width;
        match rune {
            '.' if !self.rest().first().is_some_and(u8::is_ascii_digit) => {
                let kind = self.word(Kind::Field);
                if kind == Kind::Field && self.at == start + 1 { Kind::Dot } else { kind }
            }
            '$' => self.word(Kind::Variable),
            '\'' => self.quoted(b'\'', Kind::Character, "unterminated character constant"),
            '`' => {
                self.at += self.rest().find_byte(b'`').unwrap_or(self.rest().len());
                if self.accept(b"`") { Kind::String } else { self.fail("unterminated raw quoted string") }
            }
            '|' => Kind::Pipe,
            ',' => Kind::Comma,
            '=' => Kind::Assign,
            ':' if self.accept(b"=") => Kind::Declare,
            ':' => self.fail("expected :="),
            '(' => {
                self.open_parens += 1;
                Kind::OpenParen
            }
            ')' if self.open_parens == 0 => self.fail("unexpected right paren"),
            ')' => {
                self.open_parens -= 1;
                Kind::CloseParen
            }
            '.' | '+' | '-' | '0'..='9' => self.number(start),
            _ if is_word(rune) => self.identifier(start),
            ' '..='~' => Kind::Other,
            _ => self.refuse("unrecognized character in action:", rune),
        }
    }

    #[inline(always)]
    fn identifier(&mut self, start: usize) -> Kind {
        match self.word(Kind::Identifier) {
            Kind::Identifier => keyword(&self.text[start..self.at]),
            error => error,
        }
    }

    #[inline(always)]
    fn word(&mut self, kind: Kind) -> Kind {
        self.skip(|byte| IS_ASCII_WORD[usize::from(byte)]);
        if matches!(self.rest(), [b' ' | b'.' | b')', ..]) { kind } else { self.rest_of_word(kind) }
    }

    #[inline(never)]
    fn rest_of_word(&mut self, kind: Kind) -> Kind {
        loop {
            match first_rune(self.rest()) {
                None | Some((' ' | '\t' | '\r' | '\n' | '.' | ',' | '|' | ':' | '(' | ')', _)) => return kind,
                Some((rune, width)) if is_word(rune) => self.at += width,
                Some(_) if self.rest().starts_with(b"}}") => return kind,
                Some((rune, _)) => return self.refuse("bad character", rune),
            }
        }
    }

    fn quoted(&mut self, quote: u8, kind: Kind, unterminated: &str) -> Kind {
        loop {
            self.skip(|byte| byte != quote && byte != b'\\' && byte != b'\n');
            match self.rest() {
                [b'\\', escaped, ..] if *escaped != b'\n' => self.at += 2,
                _ if self.accept(&[quote]) => return kind,
                _ => return self.fail(unterminated),
            }
        }
    }

    fn number(&mut self, start: usize) -> Kind {
        self.at = start;
        let mut valid = self.number_part();
        if valid && matches!(self.rest(), [b'+' | b'-', ..]) {
            valid = self.number_part() && self.text[..self.at].ends_with(b"i");
        }
        if valid {
            Kind::Number
        } else {
            self.fail(format!("bad number syntax: {}", quoted(&self.text[start..self.at])))
        }
    }

    fn number_part(&mut self) -> bool {
        self.accept(b"+-");
        let (radix, exponent): (u32, &[u8]) = match self.rest() {
            [b'0', b'x' | b'X', ..] => (16, b"pP"),
            [b'0', b'o' | b'O', ..] => (8, b""),
            [b'0', b'b' | b'B', ..] => (2, b""),
            _ => (10, b"eE"),
        };
        self.at += if radix == 10 { 0 } else { 2 };
        let digit = |byte: u8| byte == b'_' || char::from(byte).is_digit(radix);
        self.skip(digit);
        if self.accept(b".") {
            self.skip(digit);
        }
        if self.accept(exponent) {
            self.accept(b"+-");
            self.skip(|byte| byte == b'_' || byte.is_ascii_digit());
        }
        self.accept(b"i");
        let trailing = first_rune(self.rest()).filter(|(rune, _)| is_word(*rune));
        self.at += trailing.map_or(0, |(_, width)| width);
        trailing.is_none()
    }
}

/// Looks for the first byte alone: setting up a substring search costs more than most texts between actions.
fn find_pair(text: &[u8], [first, second]: [u8; 2]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += text[at..].find_byte(first)? + 1;
        if text.get(at) == Some(&second) {
            return Some(at - 1);
        }
    }
}

/// A piece of an action, spaced as Go shows it in errors.
pub(crate) fn normalize(code: &[u8]) -> String {
    let mut lexer = Lexer { in_action: true, ..Lexer::new(code) };
    let mut shown = String::new();
    let mut previous = Kind::OpenParen;
    loop {
        let token = lexer.next();
        let is_operator = |kind| matches!(kind, Kind::Pipe | Kind::Assign | Kind::Declare);
        match token.kind {
            Kind::Error | Kind::Eof => return shown,
            Kind::CloseParen | Kind::Comma => {}
            _ if previous == Kind::OpenParen => {}
            kind if token.spaced || is_operator(kind) || is_operator(previous) || previous == Kind::Comma => {
                shown.push(' ')
            }
            _ => {}
        }
        shown += &lossy(&code[token.span.start as usize..token.span.end as usize]);
        previous = token.kind;
    }
}
