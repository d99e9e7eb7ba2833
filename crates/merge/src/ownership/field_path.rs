//! Names for fields that hold whatever the order of a list.

use std::fmt::{self, Write};

use serde_json::Value;

use super::step::Step;

/// A field as managers own it: list items go by their keys or values, not by position.
///
/// It displays as in the server's conflicts. Field names are shown as they are, control characters included.
///
/// ```
/// use rk_merge::FieldSet;
/// use serde_json::json;
///
/// let fields = json!({"f:spec": {"f:ports": {r#"k:{"port":80,"protocol":"TCP"}"#: {"f:name": {}}}}});
/// let path = FieldSet::from_fields_v1(&fields)?.iter().next().unwrap();
/// assert_eq!(path.to_string(), r#".spec.ports[port=80,protocol="TCP"].name"#);
///
/// let schema = rk_schemas::builtin("v1", "Service").unwrap().schema();
/// let manifest = json!({"spec": {"ports": [{"port": 443}, {"port": 80, "name": "http"}]}});
/// assert_eq!(path.locate(&manifest, &schema).unwrap().to_string(), "spec.ports[1].name");
/// # Ok::<(), rk_merge::OwnershipError>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldPath(pub(super) Vec<Step>);

impl FieldPath {
    /// The path through these fields or map keys, with no list on the way.
    pub fn through<'n>(names: impl IntoIterator<Item = &'n str>) -> Self {
        Self(names.into_iter().map(|name| Step::Field(name.to_owned())).collect())
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parse = |json| serde_json::from_str::<Value>(json).unwrap_or_default();
        self.0.iter().try_for_each(|step| match step {
            Step::Field(name) => write!(f, ".{name}"),
            Step::Key(json) => {
                let key = parse(json);
                let pairs = key.as_object().into_iter().flatten().map(|(name, value)| format!("{name}={}", Go(value)));
                write!(f, "[{}]", pairs.collect::<Vec<_>>().join(","))
            }
            Step::Value(json) => write!(f, "[={}]", Go(&parse(json))),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}

impl fmt::Debug for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A scalar with Go's quoting.
struct Go<'v>(&'v Value);

impl fmt::Display for Go<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Value::String(text) = self.0 else { return self.0.fmt(f) };
        f.write_char('"')?;
        for letter in text.chars() {
            match (letter, u32::from(letter)) {
                ('"' | '\\', _) => write!(f, "\\{letter}"),
                (_, code @ 7..=13) => write!(f, "\\{}", char::from(b"abtnvfr"[code as usize - 7])),
                (_, code @ (0..0x20 | 0x7f)) => write!(f, "\\x{code:02x}"),
                _ if is_printable(letter) => f.write_char(letter),
                (_, code @ ..0x1_0000) => write!(f, "\\u{code:04x}"),
                (_, code) => write!(f, "\\U{code:08x}"),
            }?;
        }
        f.write_char('"')
    }
}

/// Rust escapes the same classes of character as Go, and combining marks too, but those only at the start of a text.
fn is_printable(letter: char) -> bool {
    letter.is_ascii() || format!(" {letter}").escape_debug().count() == 2
}
