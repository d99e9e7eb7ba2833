//! Go's values, as far as a template can tell them apart.

mod list;
mod map;
mod object;
mod string;
mod walk;

use std::borrow::Cow;

pub use list::List;
pub(crate) use map::Entry;
pub use map::Map;
pub(crate) use object::Native;
pub use object::{Object, Type};
pub use string::Str;

/// Names the parts of the watched data that a value stands for: none, one, or after a merge several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Tag(pub(crate) u32);

impl Tag {
    pub(crate) const NONE: Self = Self(u32::MAX);
}

/// A Go value. A clone shares its maps and lists with the original.
///
/// ```
/// use rk_template::{Map, Value};
///
/// let map = Map::from_iter([("size", Value::from(1e6)), ("name", Value::from("shop"))]);
/// assert_eq!(Value::from(map).print()?, "map[name:shop size:1e+06]");
/// # Ok::<(), rk_template::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Value {
    /// `nil`
    #[default]
    Nil,
    /// `bool`
    Bool(bool),
    /// `int`, the type of literals and of `len`
    Int(i64),
    /// `int64`, the type of Sprig's arithmetic
    Int64(i64),
    /// `uint8`, a byte of a string
    Uint8(u8),
    /// `uint64`
    Uint64(u64),
    /// `float64`
    Float(Float),
    /// `complex128`: the real and the imaginary part
    Complex(f64, f64),
    /// `string`
    String(Str),
    /// `[]byte`
    Bytes(Str),
    /// Any other slice
    List(List),
    /// A map with string keys
    Map(Map),
    /// A struct, or a pointer to one
    Object(Object),
}

/// A `float64` that remembers where in the [watched](crate::Renderer::watch) data it came from.
#[derive(Clone, Copy, Debug)]
pub struct Float {
    number: f64,
    pub(crate) tag: Tag,
}

impl Float {
    /// The number.
    pub fn get(self) -> f64 {
        self.number
    }
}

/// The Go type of a list's items or a map's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Element {
    /// `interface {}`
    Any,
    /// `string`
    String,
    /// `int`
    Int,
    /// `[]uint8`
    Bytes,
    /// `[]interface {}`
    List,
}

impl Element {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Any => "interface {}",
            Self::String => "string",
            Self::Int => "int",
            Self::Bytes => "[]uint8",
            Self::List => "[]interface {}",
        }
    }

    /// What a map gives for a key that it lacks.
    pub(crate) fn zero(self) -> Value {
        match self {
            Self::Any => Value::Nil,
            Self::String => "".into(),
            Self::Int => Value::Int(0),
            Self::Bytes => Value::Bytes(Str::default()),
            Self::List => List::nil(Self::Any).into(),
        }
    }
}

impl Value {
    /// The name that `%T` prints.
    pub fn type_name(&self) -> Cow<'static, str> {
        if let Some(named) = self.named_type() {
            return named.name().into();
        }
        match self {
            Self::Nil => "<nil>".into(),
            Self::Bytes(_) => "[]uint8".into(),
            Self::List(list) if list.element() == Element::Any => "[]interface {}".into(),
            Self::List(list) => format!("[]{}", list.element().name()).into(),
            Self::Map(map) if map.element() == Element::Any => "map[string]interface {}".into(),
            Self::Map(map) => format!("map[string]{}", map.element().name()).into(),
            _ => self.kind().into(),
        }
    }

    /// Whether `if` takes its first branch.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Nil => false,
            Self::Bool(value) => *value,
            Self::Float(float) => float.get() != 0.0,
            Self::Complex(real, imaginary) => *real != 0.0 || *imaginary != 0.0,
            Self::String(text) | Self::Bytes(text) => !text.is_empty(),
            Self::List(list) => !list.is_empty(),
            Self::Map(map) => !map.is_empty(),
            _ => self.integer() != Some(0),
        }
    }

    /// The string, if it is one.
    pub fn as_string(&self) -> Option<&Str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The map, if it is one.
    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    /// The list, if it is one.
    pub fn as_list(&self) -> Option<&List> {
        if let Self::List(list) = self { Some(list) } else { None }
    }

    pub(crate) fn downcast<T: Native>(&self) -> Option<&T> {
        if let Self::Object(object) = self { object.downcast() } else { None }
    }

    pub(crate) fn is_nil(&self) -> bool {
        matches!(self, Self::Nil)
    }

    /// The name of the `reflect.Kind`.
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Nil => "invalid",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Int64(_) => "int64",
            Self::Uint8(_) => "uint8",
            Self::Uint64(_) => "uint64",
            Self::Float(_) => "float64",
            Self::Complex(..) => "complex128",
            Self::String(_) => "string",
            Self::Bytes(_) | Self::List(_) => "slice",
            Self::Map(_) => "map",
            Self::Object(object) if object.is_pointer() => "ptr",
            Self::Object(object) => object.underlying().map_or("struct", |value| value.kind()),
        }
    }

    /// The number, for every kind of integer.
    pub(crate) fn integer(&self) -> Option<i128> {
        match self {
            Self::Int(number) | Self::Int64(number) => Some((*number).into()),
            Self::Uint8(number) => Some((*number).into()),
            Self::Uint64(number) => Some((*number).into()),
            Self::Object(object) => object.underlying()?.integer(),
            _ => None,
        }
    }

    pub(crate) fn named_type(&self) -> Option<&Type> {
        match self {
            Self::List(list) => list.named_type(),
            Self::Map(map) => map.named_type(),
            Self::Object(object) => Some(object.named_type()),
            _ => None,
        }
    }

    /// `reflect.DeepEqual`, for values whose size was checked.
    pub(crate) fn deep_equal(&self, other: &Self) -> bool {
        let same_type = || self.type_name() == other.type_name();
        match (self, other) {
            (Self::Nil, Self::Nil) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) | (Self::Int64(a), Self::Int64(b)) => a == b,
            (Self::Uint8(a), Self::Uint8(b)) => a == b,
            (Self::Uint64(a), Self::Uint64(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.get() == b.get(),
            (Self::Complex(a, i), Self::Complex(b, j)) => a == b && i == j,
            (Self::String(a), Self::String(b)) | (Self::Bytes(a), Self::Bytes(b)) => a == b,
            (Self::List(a), Self::List(b)) => {
                same_type()
                    && (a.is_nil(), a.len()) == (b.is_nil(), b.len())
                    && a.items().iter().zip(b.items().iter()).all(|(a, b)| a.deep_equal(b))
            }
            (Self::Map(a), Self::Map(b)) => {
                same_type()
                    && (a.is_nil(), a.len()) == (b.is_nil(), b.len())
                    && a.entries()
                        .iter()
                        .zip(b.entries().iter())
                        .all(|(a, b)| a.key == b.key && a.value.deep_equal(&b.value))
            }
            (Self::Object(a), Self::Object(b)) => {
                same_type()
                    && a.text() == b.text()
                    && a.fields().iter().zip(b.fields()).all(|((_, a), (_, b))| a.deep_equal(b))
            }
            _ => false,
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $convert:expr),* $(,)?) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Self {
                $convert(source)
            }
        }
    )*};
}

value_from! {
    bool => Value::Bool,
    i64 => Value::Int,
    f64 => |number| Value::Float(Float { number, tag: Tag::NONE }),
    Str => Value::String,
    &str => |text| Value::String(Str::from(text)),
    &[u8] => |text| Value::String(Str::from(text)),
    String => |text| Value::String(Str::from(text)),
    Vec<u8> => |text| Value::String(Str::from(text)),
    Vec<Value> => |items| Value::List(List::new(Element::Any, items)),
    List => Value::List,
    Map => Value::Map,
    Object => Value::Object,
}
