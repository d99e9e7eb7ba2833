//! Go's `fmt`. Everything here recurses over its arguments, which must have passed [`Value::walk`].

mod number;
mod printf;
mod scalar;

pub(crate) use number::shortest_digits;
pub(crate) use printf::printf;

use crate::text::push_rune;
use crate::value::Tag;
use crate::{Object, Result, Str, Value};

impl Value {
    /// The value as `%v` prints it. Fails if it is beyond the [`limits`](crate::limits).
    pub fn print(&self) -> Result<Str> {
        self.guarded(|| Ok(text_of(self)))
    }
}

/// `%v`
pub(crate) fn text_of(value: &Value) -> Str {
    if let Value::String(text) = value {
        return text.clone();
    }
    let mut out = Vec::new();
    write(&mut out, value);
    out.into()
}

/// `%v`
pub(crate) fn write(out: &mut Vec<u8>, value: &Value) {
    Printer::new(out).argument(value, 'v');
}

/// What an action prints: `%v` of the value, or of what it points to.
pub(crate) fn write_pointee(out: &mut Vec<u8>, value: &Value) {
    match value {
        Value::Object(object) if object.native().is_none() => Printer::new(out).fields(object, 'v'),
        _ => write(out, value),
    }
}

/// `fmt.Sprint`: a space goes between two arguments if neither is a string.
pub(crate) fn sprint(arguments: &[Value]) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    let mut after_string = true;
    for argument in arguments {
        let is_string = argument.as_string().is_some();
        if !is_string && !after_string {
            out.push(b' ');
        }
        write(&mut out, argument);
        crate::limits::check_bytes(out.len())?;
        after_string = is_string;
    }
    Ok(out)
}

/// What stands between `%` and the verb.
#[derive(Clone, Copy, Default, PartialEq)]
struct Options {
    width: Option<usize>,
    precision: Option<usize>,
    plus: bool,
    minus: bool,
    sharp: bool,
    space: bool,
    zero: bool,
    /// `%+v`
    field_names: bool,
    /// `%#v`
    go_syntax: bool,
}

struct Printer<'a> {
    out: &'a mut Vec<u8>,
    options: Options,
    /// The watched floats that came out as `%v` prints them.
    printed: Vec<Tag>,
}

impl<'a> Printer<'a> {
    fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, options: Options::default(), printed: Vec::new() }
    }

    fn push(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn argument(&mut self, value: &Value, verb: char) {
        match (value, verb) {
            (Value::Nil, 'v' | 'T') => self.pad(b"<nil>"),
            (_, 'T') => self.string(value.type_name().as_bytes(), 's').unwrap_or_default(),
            (Value::Nil, _) | (_, 'p' | 'w') => self.bad_verb(value, verb),
            _ => self.value(value, verb),
        }
    }

    fn bad_verb(&mut self, value: &Value, verb: char) {
        self.push("%!");
        push_rune(self.out, verb);
        self.push("(");
        if value.is_nil() {
            self.push("<nil>")
        } else {
            self.typed(value)
        }
        self.push(")");
    }

    fn typed(&mut self, value: &Value) {
        self.push(&value.type_name());
        self.push("=");
        self.value(value, 'v');
    }

    fn value(&mut self, value: &Value, verb: char) {
        // A width applies to every item of a list. Past the limit the caller fails, so nothing more is needed.
        if self.out.len() > crate::limits::BYTES {
            return;
        }
        if self.try_value(value, verb).is_none() {
            self.bad_verb(value, verb);
        }
    }

    /// None if the verb does not fit the value.
    fn try_value(&mut self, value: &Value, verb: char) -> Option<()> {
        let go_syntax = self.options.go_syntax;
        match value {
            Value::Nil => self.push(if go_syntax { "interface {}(nil)" } else { "<nil>" }),
            Value::Bool(value) if matches!(verb, 'v' | 't') => self.pad(if *value { b"true" } else { b"false" }),
            Value::Bool(_) => return None,
            Value::Int(_) | Value::Int64(_) => self.integer(value.integer()?, true, verb)?,
            Value::Uint8(_) | Value::Uint64(_) => self.integer(value.integer()?, false, verb)?,
            Value::Float(float) => {
                self.float(float.get(), verb)?;
                if verb == 'v' && float.tag != Tag::NONE {
                    self.printed.push(float.tag);
                }
            }
            Value::Complex(real, imaginary) => self.complex(*real, *imaginary, verb)?,
            Value::String(text) => self.string(text, verb)?,
            Value::Bytes(bytes) if matches!(verb, 's' | 'q' | 'x' | 'X') => self.string(bytes, verb)?,
            Value::Bytes(bytes) if matches!(verb, 'v' | 'd') && self.options == Options::default() => self.bytes(bytes),
            Value::Bytes(bytes) => {
                self.sequence("[]byte", "[", bytes.iter(), |printer, byte| printer.value(&Value::Uint8(*byte), verb))
            }
            Value::List(list) if go_syntax && list.is_nil() => self.push(&format!("{}(nil)", value.type_name())),
            Value::Map(map) if go_syntax && map.is_nil() => self.push(&format!("{}(nil)", value.type_name())),
            Value::List(list) => {
                self.sequence(&value.type_name(), "[", list.items().iter(), |printer, item| printer.value(item, verb));
            }
            Value::Map(map) => self.sequence(&value.type_name(), "map[", map.entries().iter(), |printer, entry| {
                printer.value(&entry.key.clone().into(), verb);
                printer.push(":");
                printer.value(&entry.value, verb);
            }),
            Value::Object(object) => self.object(object, verb)?,
        }
        Some(())
    }

    fn sequence<T>(
        &mut self,
        type_name: &str,
        open: &str,
        items: impl Iterator<Item = T>,
        write: impl Fn(&mut Self, T),
    ) {
        let go_syntax = self.options.go_syntax;
        if go_syntax {
            self.push(type_name);
        }
        self.push(if go_syntax { "{" } else { open });
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.push(if go_syntax { ", " } else { " " });
            }
            write(self, item);
        }
        self.push(if go_syntax || open == "{" { "}" } else { "]" });
    }

    fn object(&mut self, object: &Object, verb: char) -> Option<()> {
        match (object.text(), object.underlying()) {
            (_, Some(number)) if self.options.go_syntax || !"vsqxX".contains(verb) => self.try_value(&number, verb),
            (Some(text), _) => self.string(text.as_bytes(), verb),
            (None, _) => {
                self.push(if object.is_pointer() { "&" } else { "" });
                self.fields(object, verb);
                Some(())
            }
        }
    }

    fn fields(&mut self, object: &Object, verb: char) {
        let type_name = object.named_type().name().trim_start_matches('*');
        self.sequence(type_name, "{", object.fields().iter(), |printer, (name, value)| {
            if printer.options.go_syntax || printer.options.field_names {
                printer.push(name);
                printer.push(":");
            }
            printer.value(value, verb);
        });
    }
}
