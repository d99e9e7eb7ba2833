use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;

use super::{JsonStyle, unsupported};
use crate::text::{is_broken, runes};
use crate::{Result, Str, Value, format, limits};

pub(super) fn encode(value: &Value, style: JsonStyle) -> Result<Str> {
    let mut encoder = Encoder { out: Vec::new(), style, depth: 0 };
    encoder.value(value)?;
    Ok(encoder.out.into())
}

struct Encoder {
    out: Vec<u8>,
    style: JsonStyle,
    depth: usize,
}

impl Encoder {
    fn value(&mut self, value: &Value) -> Result<()> {
        match value {
            Value::Nil => self.out.extend(b"null"),
            Value::List(list) if list.is_nil() => self.out.extend(b"null"),
            Value::Map(map) if map.is_nil() => self.out.extend(b"null"),
            Value::Float(float) if float.get().is_finite() => self.float(float.get()),
            Value::Float(_) | Value::Complex(..) => return Err(unsupported(value)),
            Value::String(text) => self.string(text),
            Value::Bytes(bytes) => self.string(BASE64_STANDARD.encode(bytes).as_bytes()),
            Value::List(list) => self.members(*b"[]", list.items().iter().map(|item| (None, item)))?,
            Value::Map(map) => {
                self.members(*b"{}", map.entries().iter().map(|entry| (Some(&*entry.key), &entry.value)))?
            }
            Value::Object(object) => match object.native() {
                Some(native) => self.value(&native.json()?)?,
                None => self.members(*b"{}", object.json_fields().map(|(key, value)| (Some(key.as_bytes()), value)))?,
            },
            _ => format::write(&mut self.out, value),
        }
        limits::check_bytes(self.out.len())
    }

    fn members<'a>(
        &mut self,
        [open, close]: [u8; 2],
        members: impl Iterator<Item = (Option<&'a [u8]>, &'a Value)>,
    ) -> Result<()> {
        self.out.push(open);
        self.depth += 1;
        let mut any = false;
        for (key, value) in members {
            if std::mem::replace(&mut any, true) {
                self.out.push(b',');
            }
            self.new_line();
            if let Some(key) = key {
                self.string(key);
                self.out.extend(if self.style == JsonStyle::Pretty { ": " } else { ":" }.bytes());
            }
            self.value(value)?;
        }
        self.depth -= 1;
        if any {
            self.new_line();
        }
        self.out.push(close);
        Ok(())
    }

    fn new_line(&mut self) {
        if self.style == JsonStyle::Pretty {
            self.out.push(b'\n');
            self.out.resize(self.out.len() + 2 * self.depth, b' ');
        }
    }

    /// As JavaScript prints numbers.
    fn float(&mut self, number: f64) {
        let text = match number.abs() {
            1e21.. => format!("{number:e}").replace('e', "e+"),
            0.0 | 1e-6.. => number.to_string(),
            _ => format!("{number:e}"),
        };
        self.out.extend(text.bytes());
    }

    fn string(&mut self, text: &[u8]) {
        self.out.push(b'"');
        for (rune, bytes) in runes(text) {
            match rune {
                '"' | '\\' => self.out.extend([b'\\', rune as u8]),
                '\x08' => self.out.extend(b"\\b"),
                '\x0c' => self.out.extend(b"\\f"),
                '\n' => self.out.extend(b"\\n"),
                '\r' => self.out.extend(b"\\r"),
                '\t' => self.out.extend(b"\\t"),
                '<' | '>' | '&' if self.style != JsonStyle::Raw => self.escape(rune),
                ..' ' | '\u{2028}' | '\u{2029}' => self.escape(rune),
                ..='\x7f' => self.out.push(rune as u8),
                _ if is_broken(rune, bytes) => self.escape(rune),
                _ => self.out.extend_from_slice(bytes),
            }
        }
        self.out.push(b'"');
    }

    fn escape(&mut self, rune: char) {
        self.out.extend(format!("\\u{:04x}", u32::from(rune)).bytes());
    }
}
