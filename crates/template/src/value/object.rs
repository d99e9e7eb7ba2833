use std::any::Any;
use std::fmt;
use std::rc::Rc;

use super::Value;
use crate::Result;
use crate::memory::Held;

/// A named Go type and its methods, for an [`Object`], a [`Map`](crate::Map) or a [`List`](crate::List).
///
/// ```
/// use rk_template::{Engine, List, Object, Str, Type, Value};
///
/// let tags = Type::new("shop.Tags")
///     .method("Has", |tags: &List, tag: &Str| tags.iter().any(|item| item.as_string() == Some(tag)));
/// let item = Object::new(&Type::new("*shop.Item"), [("Tags", List::of_strings(["new"]).named(&tags).into())]);
///
/// let mut engine = Engine::new();
/// engine.parse("page", r#"{{ .Tags.Has "new" }} {{ printf "%T %v" .Tags . }}"#)?;
/// assert_eq!(engine.renderer().render("page", &Value::from(item))?, "true shop.Tags &{[new]}");
/// # Ok::<(), rk_template::Error>(())
/// ```
#[derive(Clone)]
pub struct Type(Rc<Definition>);

#[derive(Clone)]
struct Definition {
    name: &'static str,
    /// Each is a `Function`. Those can render, so the renderer's module puts them in and takes them out.
    methods: Vec<(&'static str, Rc<dyn Any>)>,
    json_tags: Vec<(&'static str, &'static str)>,
}

impl Type {
    /// A type that `%T` prints as `name`. An object is a pointer if the name starts with `*`.
    pub fn new(name: &'static str) -> Self {
        Self(Rc::new(Definition { name, methods: Vec::new(), json_tags: Vec::new() }))
    }

    /// Gives a field the `json` tag of a Go struct, such as `git_commit,omitempty`.
    #[must_use]
    pub fn json_tag(mut self, field: &'static str, tag: &'static str) -> Self {
        Rc::make_mut(&mut self.0).json_tags.push((field, tag));
        self
    }

    pub(crate) fn name(&self) -> &'static str {
        self.0.name
    }

    pub(crate) fn add_method(&mut self, name: &'static str, method: Rc<dyn Any>) {
        Rc::make_mut(&mut self.0).methods.push((name, method));
    }

    pub(crate) fn method_named(&self, name: &[u8]) -> Option<&dyn Any> {
        self.0.methods.iter().find(|(known, _)| known.as_bytes() == name).map(|(_, method)| &**method)
    }
}

/// A Go struct. A field whose name starts in lower case is printed, but is closed to templates and left out of JSON.
#[derive(Clone)]
pub struct Object(Rc<Body>);

struct Body {
    named: Type,
    fields: Vec<(&'static str, Value)>,
    native: Option<Box<dyn Native>>,
    _held: Held,
}

/// Enough for the largest: a version, with its three texts.
const WEIGHT: usize = 1 << 10;

/// What is behind the objects that Sprig makes: times, durations and versions.
pub(crate) trait Native: Any {
    /// The result of `String()`.
    fn text(&self) -> String;

    /// What stands for it in JSON.
    fn json(&self) -> Result<Value>;

    /// The integer, for a named integer type.
    fn underlying(&self) -> Option<Value> {
        None
    }
}

impl Object {
    /// A struct with these fields, in this order.
    pub fn new(named: &Type, fields: impl IntoIterator<Item = (&'static str, Value)>) -> Self {
        Self(Rc::new(Body {
            named: named.clone(),
            fields: fields.into_iter().collect(),
            native: None,
            _held: Held::of(WEIGHT),
        }))
    }

    /// The value of a field.
    pub fn field(&self, name: impl AsRef<[u8]>) -> Option<&Value> {
        self.fields().iter().find(|(known, _)| known.as_bytes() == name.as_ref()).map(|(_, value)| value)
    }

    pub(crate) fn wrapping(named: &Type, native: impl Native) -> Self {
        Self(Rc::new(Body {
            named: named.clone(),
            fields: Vec::new(),
            native: Some(Box::new(native)),
            _held: Held::of(WEIGHT),
        }))
    }

    pub(crate) fn downcast<T: Native>(&self) -> Option<&T> {
        (self.native()? as &dyn Any).downcast_ref()
    }

    pub(crate) fn fields(&self) -> &[(&'static str, Value)] {
        &self.0.fields
    }

    /// The fields that JSON shows, under their names there.
    pub(crate) fn json_fields(&self) -> impl Iterator<Item = (&'static str, &Value)> {
        let exported = self.fields().iter().filter(|(name, _)| name.starts_with(char::is_uppercase));
        exported.filter_map(|(name, value)| {
            let tag = self.0.named.0.json_tags.iter().find(|(field, _)| field == name).map_or(*name, |(_, tag)| tag);
            match tag.strip_suffix(",omitempty") {
                Some(key) => value.is_true().then_some((key, value)),
                None => Some((tag, value)),
            }
        })
    }

    pub(crate) fn named_type(&self) -> &Type {
        &self.0.named
    }

    pub(crate) fn is_pointer(&self) -> bool {
        self.0.named.name().starts_with('*')
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn native(&self) -> Option<&dyn Native> {
        self.0.native.as_deref()
    }

    pub(crate) fn text(&self) -> Option<String> {
        self.native().map(Native::text)
    }

    pub(crate) fn underlying(&self) -> Option<Value> {
        self.native()?.underlying()
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(self.0.named.name()).finish_non_exhaustive()
    }
}
