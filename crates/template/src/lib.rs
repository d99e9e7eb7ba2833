//! Go's `text/template` and the Sprig 3.3.0 functions (less `env` and `expandenv`), with Go's values and error texts.
//!
//! An [`Engine`] holds functions and parsed templates. A [`Renderer`] runs them on a [`Value`].
//!
//! ```
//! use rk_template::{Engine, Error, Function, Numbers, Renderer, Str, Value};
//!
//! fn include(renderer: &mut Renderer, name: &[u8], data: &Value) -> Result<Str, Error> {
//!     renderer.render(name, data)
//! }
//!
//! let mut engine = Engine::new();
//! engine.function("include", Function::new(include).forwarding());
//! engine.parse("helpers", r#"{{ define "address" }}{{ .host }}:{{ .port }}{{ end }}"#)?;
//! engine.parse("page", r#"url: {{ include "address" . | printf "%q" }}"#)?;
//!
//! let data = Value::from_json(&serde_json::json!({"host": "shop", "port": 80}), Numbers::Float64);
//! assert_eq!(engine.renderer().render("page", &data)?, r#"url: "shop:80""#);
//! # Ok::<(), Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | add or replace a function | [`Engine::function`], [`Function`] |
//! | render from inside a function | [`Renderer::render`], [`Renderer::render_text`] |
//! | give templates a struct, or a map or list with methods | [`Type`], [`Object`] |
//! | learn which keys were read and which numbers printed | [`Renderer::watch`], [`Renderer::reads`] |
//! | learn what the branches not taken would read | [`Renderer::explore`] |
//! | learn which line wrote a byte of the output | [`Renderer::trace`] |
//! | render again with the same random values | [`Renderer::record_draws`] |
//! | find named templates that collide | [`Engine::replaced_templates`], [`Renderer::record_calls`] |
//! | use a regular expression in Go's syntax | [`translate_regex`] |
//! | compare versions as `semverCompare` does | [`Version`], [`Constraint`] |
//! | write a time in one of Go's layouts | [`format_time`] |
//! | know where a runaway template is stopped | [`limits`] |
//!
//! `getHostByName` gives the empty string until a host replaces it: no function here touches the network.
//!
//! Values share memory through `Rc`, so an engine and its values stay on one thread. That may be any thread: the stack
//! grows on the heap when it runs low. A map that a template has made to contain itself is never freed.

mod engine;
mod error;
mod format;
mod functions;
mod json;
pub mod limits;
mod memory;
mod quote;
mod reads;
mod regexp;
mod render;
mod semver;
mod syntax;
mod text;
mod time;
mod trace;
mod value;

pub use engine::{Engine, ReplacedTemplate};
pub use error::{Error, ErrorKind, Frame, Location, Subject};
pub use json::Numbers;
pub use reads::{Access, Read, Step};
pub use regexp::translate_regex;
pub use render::function::{Function, IntoFunction};
pub use render::{Draw, MissingKey, Renderer};
pub use semver::{Constraint, Version};
pub use time::format_time;
pub use trace::Trace;
pub use value::{Element, Float, List, Map, Object, Str, Type, Value};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
