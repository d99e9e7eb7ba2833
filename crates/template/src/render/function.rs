//! Turns plain typed functions into template functions.

use std::fmt;
use std::rc::Rc;

use crate::{Access, Element, Error, List, Map, Object, Renderer, Result, Str, Type, Value};

/// A function that templates can call.
///
/// Any function or closure of up to seven arguments will do. Their types are checked as Go checks them, with its errors:
///
/// | Rust | Go |
/// |---|---|
/// | `&Value` | `interface {}` |
/// | `&Str`, `&[u8]` | `string` |
/// | `i64`, `f64`, `bool` | `int`, `float64`, `bool` |
/// | `&Map`, `&List` | `map[string]interface {}`, `[]interface {}` |
/// | `&[Value]` or `Vec<T>`, last | `...interface {}`, `...T` |
/// | `&mut Renderer`, first | not an argument: the way back into rendering |
///
/// It returns anything that converts into a [`Value`], or a `Result` of that and [`Error`].
///
/// ```
/// use rk_template::{Engine, Value};
///
/// let mut engine = Engine::new();
/// engine.function("twice", |text: &[u8]| text.repeat(2));
/// engine.parse("page", r#"{{ "ab" | twice }}"#)?;
/// assert_eq!(engine.renderer().render("page", &Value::Nil)?, "abab");
/// # Ok::<(), rk_template::Error>(())
/// ```
#[derive(Clone)]
pub struct Function {
    pub(crate) parameters: &'static [Parameter],
    /// Whether the last parameter takes any number of arguments.
    pub(crate) variadic: bool,
    /// What a call means for the contents of its arguments.
    pub(crate) access: Option<Access>,
    pub(crate) body: Rc<Body>,
}

type Body = dyn Fn(&mut Renderer<'_>, &[Value]) -> Result<Value>;

impl Function {
    /// A function whose arguments count as read [whole](Access::Whole), and are within the [limits](crate::limits).
    pub fn new<Signature>(function: impl IntoFunction<Signature>) -> Self {
        function.into_function()
    }

    /// Declares that the function only hands its arguments on, as `include` does, so that they do not count as read.
    /// Such a function may be given a map that contains itself.
    #[must_use]
    pub fn forwarding(self) -> Self {
        Self { access: None, ..self }
    }

    /// Declares that the function prints its arguments as `%v` does.
    pub(crate) fn printing(self) -> Self {
        Self { access: Some(Access::Printed), ..self }
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Function").field("parameters", &self.parameters).finish_non_exhaustive()
    }
}

impl Type {
    /// Adds a [`Function`] whose first argument is the receiver: `&Object`, `&Map`, `&List` or `&Value`.
    ///
    /// The receiver does not count as read. A method named `String` acts as one with a pointer receiver does in Go: an
    /// action prints its result, but `printf` and `toString` print the fields.
    #[must_use]
    pub fn method<Signature>(mut self, name: &'static str, method: impl IntoFunction<Signature>) -> Self {
        self.add_method(name, Rc::new(method.into_function()));
        self
    }

    pub(super) fn find_method(&self, name: &[u8]) -> Option<&Function> {
        self.method_named(name)?.downcast_ref()
    }
}

/// Implemented by the functions that [`Function`] describes. `Signature` is inferred. It is not for other crates to
/// implement.
pub trait IntoFunction<Signature> {
    /// The same as [`Function::new`].
    fn into_function(self) -> Function;
}

impl IntoFunction<Function> for Function {
    fn into_function(self) -> Function {
        self
    }
}

pub(crate) use signature::{Argument, Parameter};
use signature::{Outcome, Plain, WithRenderer};

/// Public only because public bounds name them: no other crate can.
#[allow(unreachable_pub)]
mod signature {
    use crate::{Result, Value};

    /// The Go type of a parameter.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Parameter {
        Any,
        String,
        Int,
        Float,
        Bool,
        Map,
        List,
        /// An object of this type.
        Named(&'static str),
        /// An integer type other than `int`. A number that is written out arrives as an `int`.
        Integer(&'static str),
    }

    pub trait Argument {
        const PARAMETER: Parameter;
        const VARIADIC: bool = false;
        /// The same type, borrowing from the arguments.
        type Borrowed<'a>;

        /// Takes this argument from the start of those that are left.
        fn take(arguments: &[Value]) -> Option<Self::Borrowed<'_>>;
    }

    pub trait Outcome {
        fn into_result(self) -> Result<Value>;
    }

    pub struct Plain;
    pub struct WithRenderer;
}

impl Parameter {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Any => "interface {}",
            Self::String => "string",
            Self::Int => "int",
            Self::Float => "float64",
            Self::Bool => "bool",
            Self::Map => "map[string]interface {}",
            Self::List => "[]interface {}",
            Self::Named(name) | Self::Integer(name) => name,
        }
    }

    pub(crate) fn accepts(self, value: &Value) -> bool {
        match (self, value) {
            (Self::Any, _)
            | (Self::String, Value::String(_))
            | (Self::Int, Value::Int(_))
            | (Self::Float, Value::Float(_))
            | (Self::Bool, Value::Bool(_)) => true,
            (Self::Map, Value::Map(map)) => map.element() == Element::Any,
            (Self::List, Value::List(list)) => list.element() == Element::Any,
            (Self::Named(name) | Self::Integer(name), Value::Object(object)) => {
                object.named_type().name().trim_start_matches('*') == name.trim_start_matches('*')
            }
            _ => false,
        }
    }

    /// The type's nil, if it has one.
    pub(crate) fn nil(self) -> Option<Value> {
        match self {
            Self::Any => Some(Value::Nil),
            Self::Map => Some(Map::nil().into()),
            Self::List => Some(List::nil(Element::Any).into()),
            _ => None,
        }
    }
}

macro_rules! arguments {
    ($($rust:ty, $borrowed:ty, $parameter:ident, $pattern:pat => $taken:expr;)*) => {$(
        impl Argument for $rust {
            const PARAMETER: Parameter = Parameter::$parameter;
            type Borrowed<'a> = $borrowed;

            fn take(arguments: &[Value]) -> Option<Self::Borrowed<'_>> {
                if let Some($pattern) = arguments.first() { Some($taken) } else { None }
            }
        }
    )*};
}

arguments! {
    &Str, &'a Str, String, Value::String(text) => text;
    &[u8], &'a [u8], String, Value::String(text) => text;
    i64, i64, Int, Value::Int(number) => *number;
    f64, f64, Float, Value::Float(float) => float.get();
    bool, bool, Bool, Value::Bool(value) => *value;
    &Map, &'a Map, Map, Value::Map(map) => map;
    &List, &'a List, List, Value::List(list) => list;
    &Object, &'a Object, Any, Value::Object(object) => object;
}

impl Argument for &Value {
    const PARAMETER: Parameter = Parameter::Any;
    type Borrowed<'a> = &'a Value;

    fn take(arguments: &[Value]) -> Option<&Value> {
        arguments.first()
    }
}

impl Argument for &[Value] {
    const PARAMETER: Parameter = Parameter::Any;
    const VARIADIC: bool = true;
    type Borrowed<'a> = &'a [Value];

    fn take(arguments: &[Value]) -> Option<&[Value]> {
        Some(arguments)
    }
}

impl<T: Argument> Argument for Vec<T> {
    const PARAMETER: Parameter = T::PARAMETER;
    const VARIADIC: bool = true;
    type Borrowed<'a> = Vec<T::Borrowed<'a>>;

    fn take(arguments: &[Value]) -> Option<Self::Borrowed<'_>> {
        arguments.chunks(1).map(T::take).collect()
    }
}

impl<T: Into<Value>> Outcome for T {
    fn into_result(self) -> Result<Value> {
        Ok(self.into())
    }
}

impl<T: Into<Value>> Outcome for Result<T> {
    fn into_result(self) -> Result<Value> {
        self.map(Into::into)
    }
}

fn take<T: Argument>(arguments: &[Value], index: usize) -> Result<T::Borrowed<'_>> {
    let taken = arguments.get(index..).and_then(T::take);
    taken.ok_or_else(|| Error::new(format!("argument {} is not a {}", index + 1, T::PARAMETER.name())))
}

// Of the two `Fn` bounds, the first lets the compiler infer the argument types and the second lets them borrow.
macro_rules! into_function {
    ($($argument:ident $index:tt)*) => {
        impl<Callee, Returned: Outcome, $($argument: Argument),*> IntoFunction<(Plain, Returned, $($argument),*)> for Callee
        where
            Callee: Fn($($argument),*) -> Returned + for<'a> Fn($($argument::Borrowed<'a>),*) -> Returned + 'static,
        {
            fn into_function(self) -> Function {
                into_function!(@build $($argument)*, move |_, _arguments| {
                    self($(take::<$argument>(_arguments, $index)?),*).into_result()
                })
            }
        }

        impl<Callee, Returned: Outcome, $($argument: Argument),*> IntoFunction<(WithRenderer, Returned, $($argument),*)> for Callee
        where
            Callee: Fn(&mut Renderer<'_>, $($argument),*) -> Returned
                + for<'a> Fn(&mut Renderer<'_>, $($argument::Borrowed<'a>),*) -> Returned
                + 'static,
        {
            fn into_function(self) -> Function {
                into_function!(@build $($argument)*, move |renderer, _arguments| {
                    self(renderer, $(take::<$argument>(_arguments, $index)?),*).into_result()
                })
            }
        }
    };
    (@build $($argument:ident)*, $body:expr) => {
        Function {
            parameters: const { &[$($argument::PARAMETER),*] },
            variadic: false $(|| $argument::VARIADIC)*,
            access: Some(Access::Whole),
            body: Rc::new($body),
        }
    };
}

into_function!();
into_function!(A 0);
into_function!(A 0 B 1);
into_function!(A 0 B 1 C 2);
into_function!(A 0 B 1 C 2 D 3);
into_function!(A 0 B 1 C 2 D 3 E 4);
into_function!(A 0 B 1 C 2 D 3 E 4 F 5);
into_function!(A 0 B 1 C 2 D 3 E 4 F 5 G 6);
