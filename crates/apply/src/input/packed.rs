//! An object in two allocations. As a tree it takes eight times the room, since each map has space for eleven entries.

use std::sync::OnceLock;

use serde_json::{Map, Number, Value};

pub(super) struct Packed {
    /// The values in order, each before its parts.
    tokens: Box<[Token]>,
    /// The keys and strings, end to end.
    text: Box<str>,
    /// For those who need to borrow it after all.
    tree: OnceLock<Value>,
}

/// Each with its length. An entry of a map is a `Text` and a value.
enum Token {
    Null,
    Bool(bool),
    Number(Number),
    Text(usize),
    List(usize),
    Map(usize),
}

impl Packed {
    pub(super) fn of(value: &Value) -> Self {
        let (mut tokens, mut text) = (Vec::with_capacity(256), String::with_capacity(2048));
        pack(value, &mut tokens, &mut text);
        // Moved, not shrunk: an allocator may leave a shrunk block as large as it was.
        let mut exact = Vec::with_capacity(tokens.len());
        exact.append(&mut tokens);
        Self { tokens: exact.into(), text: text.as_str().into(), tree: OnceLock::new() }
    }

    pub(super) fn unpack(&self) -> Value {
        Reader { tokens: self.tokens.iter(), text: &self.text }.value()
    }

    /// Whether the keys and strings, end to end, have this text in them.
    pub(super) fn contains(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    pub(super) fn tree(&self) -> &Value {
        self.tree.get_or_init(|| self.unpack())
    }
}

fn pack(value: &Value, tokens: &mut Vec<Token>, text: &mut String) {
    match value {
        Value::Null => tokens.push(Token::Null),
        Value::Bool(flag) => tokens.push(Token::Bool(*flag)),
        Value::Number(number) => tokens.push(Token::Number(number.clone())),
        Value::String(string) => {
            tokens.push(Token::Text(string.len()));
            text.push_str(string);
        }
        Value::Array(items) => {
            tokens.push(Token::List(items.len()));
            items.iter().for_each(|item| pack(item, tokens, text));
        }
        Value::Object(entries) => {
            tokens.push(Token::Map(entries.len()));
            for (key, entry) in entries {
                tokens.push(Token::Text(key.len()));
                text.push_str(key);
                pack(entry, tokens, text);
            }
        }
    }
}

struct Reader<'p> {
    tokens: std::slice::Iter<'p, Token>,
    text: &'p str,
}

impl Reader<'_> {
    fn value(&mut self) -> Value {
        match self.tokens.next() {
            None | Some(Token::Null) => Value::Null,
            Some(Token::Bool(flag)) => Value::Bool(*flag),
            Some(Token::Number(number)) => Value::Number(number.clone()),
            Some(Token::Text(length)) => {
                let string;
                (string, self.text) = self.text.split_at(*length);
                string.into()
            }
            Some(Token::List(length)) => (0..*length).map(|_| self.value()).collect(),
            Some(Token::Map(length)) => {
                let mut entries = Map::new();
                for _ in 0..*length {
                    if let (Value::String(key), entry) = (self.value(), self.value()) {
                        entries.insert(key, entry);
                    }
                }
                entries.into()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_kind_of_value_comes_back_as_it_was() {
        let value =
            json!({"": ["", "é", null, [], {}], "ü": {"a": -0.0, "b": u64::MAX, "c": [true, 1.0, -1]}, "z": "end"});
        assert_eq!(Packed::of(&value).unpack().to_string(), value.to_string());
    }
}
