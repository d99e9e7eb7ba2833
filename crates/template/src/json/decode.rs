//! Not `serde_json`, because templates print Go's error texts, and Go accepts broken UTF-8 and lone surrogates.

use rk_core::MASK;

use crate::quote::quoted;
use crate::text::{first_rune, lossy, push_rune};
use crate::{Error, Map, Result, Str, Value, limits};

/// What an error shows of the text.
#[derive(Clone, Copy)]
pub(crate) enum Excerpt {
    /// As in Go, since Helm's `fromJson` hands those words to the template.
    Quoted,
    Masked,
}

pub(super) fn decode(text: &[u8], excerpt: Excerpt) -> Result<Value> {
    let mut decoder = Decoder { rest: text, values: 0, excerpt };
    let value = decoder.value(0)?;
    decoder.skip_space();
    if decoder.rest.is_empty() { Ok(value) } else { Err(decoder.invalid("after top-level value")) }
}

struct Decoder<'a> {
    rest: &'a [u8],
    values: usize,
    excerpt: Excerpt,
}

impl Decoder<'_> {
    fn skip(&mut self, wanted: impl Fn(&u8) -> bool) -> usize {
        let count = self.rest.iter().take_while(|byte| wanted(byte)).count();
        self.rest = &self.rest[count..];
        count
    }

    fn skip_space(&mut self) {
        self.skip(|byte| b" \t\r\n".contains(byte));
    }

    fn accept(&mut self, byte: u8) -> bool {
        let found = self.rest.first() == Some(&byte);
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn accept_sign(&mut self, byte: u8) -> bool {
        self.skip_space();
        self.accept(byte)
    }

    fn invalid(&self, context: &str) -> Error {
        if self.rest.is_empty() { Error::new("unexpected end of JSON input") } else { self.invalid_in_token(context) }
    }

    /// Go ends the input with a space, which it then blames for a token that is cut short.
    fn invalid_in_token(&self, context: &str) -> Error {
        let shown = match self.rest.first().copied().unwrap_or(b' ') {
            b'\'' => r#""\'""#.to_owned(),
            b'"' => r#"""""#.to_owned(),
            byte => quoted(char::from(byte).to_string()),
        };
        let character = format!("'{}'", &shown[1..shown.len() - 1]);
        Error::new(format!("invalid character {} {context}", self.shown(&character)))
    }

    fn shown<'t>(&self, text: &'t str) -> &'t str {
        match self.excerpt {
            Excerpt::Quoted => text,
            Excerpt::Masked => MASK,
        }
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        limits::check_value_depth(depth)?;
        self.values += 1;
        if self.values > limits::ITEMS {
            return Err(limits::exceeded(format!("the JSON has more than the limit of {} values", limits::ITEMS)));
        }
        self.skip_space();
        match self.rest.first() {
            Some(b'{') => self.object(depth),
            Some(b'[') => self.array(depth),
            Some(b'"') => self.string().map(Value::String),
            Some(b't') => self.word("true", Value::Bool(true)),
            Some(b'f') => self.word("false", Value::Bool(false)),
            Some(b'n') => self.word("null", Value::Nil),
            Some(b'-' | b'0'..=b'9') => self.number(),
            _ => Err(self.invalid("looking for beginning of value")),
        }
    }

    fn object(&mut self, depth: usize) -> Result<Value> {
        self.accept(b'{');
        let mut members = Vec::new();
        while !self.accept_sign(b'}') {
            if !members.is_empty() && !self.accept(b',') {
                return Err(self.invalid("after object key:value pair"));
            }
            self.skip_space();
            if !self.rest.starts_with(b"\"") {
                return Err(self.invalid("looking for beginning of object key string"));
            }
            let key = self.string()?;
            if !self.accept_sign(b':') {
                return Err(self.invalid("after object key"));
            }
            members.push((key, self.value(depth + 1)?));
        }
        Ok(Map::from_iter(members).into())
    }

    fn array(&mut self, depth: usize) -> Result<Value> {
        self.accept(b'[');
        let mut items = Vec::new();
        while !self.accept_sign(b']') {
            if !items.is_empty() && !self.accept(b',') {
                return Err(self.invalid("after array element"));
            }
            items.push(self.value(depth + 1)?);
        }
        items.shrink_to_fit();
        Ok(items.into())
    }

    fn word(&mut self, word: &str, value: Value) -> Result<Value> {
        match word.bytes().find(|&letter| !self.accept(letter)) {
            Some(letter) => {
                Err(self.invalid_in_token(&format!("in literal {word} (expecting '{}')", char::from(letter))))
            }
            None => Ok(value),
        }
    }

    fn digits(&mut self, context: &str) -> Result<()> {
        if self.skip(u8::is_ascii_digit) == 0 { Err(self.invalid_in_token(context)) } else { Ok(()) }
    }

    fn number(&mut self) -> Result<Value> {
        let start = self.rest;
        self.accept(b'-');
        if !self.accept(b'0') {
            self.digits("in numeric literal")?;
        }
        if self.accept(b'.') {
            self.digits("after decimal point in numeric literal")?;
        }
        if self.accept(b'e') || self.accept(b'E') {
            let _signed = self.accept(b'+') || self.accept(b'-');
            self.digits("in exponent of numeric literal")?;
        }
        let text = lossy(&start[..start.len() - self.rest.len()]);
        let number = text.parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::from);
        number.ok_or_else(|| {
            Error::new(format!("json: cannot unmarshal number {} into Go value of type float64", self.shown(&text)))
        })
    }

    fn string(&mut self) -> Result<Str> {
        self.accept(b'"');
        let mut text = Vec::new();
        while !self.accept(b'"') {
            let Some((rune, width)) = first_rune(self.rest).filter(|(rune, _)| *rune >= ' ') else {
                return Err(self.invalid("in string literal"));
            };
            self.rest = &self.rest[width..];
            push_rune(&mut text, if rune == '\\' { self.escape()? } else { rune });
        }
        Ok(text.into())
    }

    fn escape(&mut self) -> Result<char> {
        if !self.accept(b'u') {
            let mut escapes = br#""\/bfnrt"#.iter().zip("\"\\/\x08\x0c\n\r\t".chars());
            let found = escapes.find(|(letter, _)| self.accept(**letter));
            return found.map(|(_, rune)| rune).ok_or_else(|| self.invalid_in_token("in string escape code"));
        }
        let unit = self.code_unit()?;
        if let Some(rune) = char::from_u32(unit.into()) {
            return Ok(rune);
        }
        let mut ahead = Decoder { rest: self.rest.strip_prefix(b"\\u").unwrap_or_default(), ..*self };
        let Some(Ok(rune)) = ahead.code_unit().ok().and_then(|low| char::decode_utf16([unit, low]).next()) else {
            return Ok(char::REPLACEMENT_CHARACTER);
        };
        self.rest = ahead.rest;
        Ok(rune)
    }

    fn code_unit(&mut self) -> Result<u16> {
        (0..4).try_fold(0, |unit, _| {
            let digit = self.rest.first().and_then(|&byte| char::from(byte).to_digit(16));
            let digit = digit.ok_or_else(|| self.invalid_in_token("in \\u hexadecimal character escape"))?;
            self.rest = &self.rest[1..];
            Ok(unit * 16 + digit as u16)
        })
    }
}
