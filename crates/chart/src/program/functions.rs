//! The functions that Helm adds to Sprig's.

use std::net::ToSocketAddrs;

use bstr::ByteSlice;
use rk_template::{Engine, Error, Function, Map, Numbers, Renderer, Str, Value};

use super::failure::unknown;
use super::{Context, LookupFn, formats};

/// What Go prints for a missing value. Helm deletes it from the output, wherever it came from.
pub(super) const NO_VALUE: &str = "<no value>";

/// What a template's `lookup` asks for.
#[derive(Clone, Copy, Debug)]
pub struct Lookup<'a> {
    api_version: &'a str,
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
}

impl Lookup<'_> {
    /// The group and version, such as `apps/v1`.
    pub fn api_version(&self) -> &str {
        self.api_version
    }

    /// The kind of the object, or of the list's items.
    pub fn kind(&self) -> &str {
        self.kind
    }

    /// The namespace, or `None` for all of them or for a kind without one.
    pub fn namespace(&self) -> Option<&str> {
        Some(self.namespace).filter(|namespace| !namespace.is_empty())
    }

    /// The name of one object, or `None` for a list.
    pub fn name(&self) -> Option<&str> {
        Some(self.name).filter(|name| !name.is_empty())
    }
}

pub(super) fn register(engine: &mut Engine, context: &Context) {
    let (answer, dns) = (context.lookup.clone(), context.dns);
    engine
        .duration_functions()
        .function("include", Function::new(include).forwarding())
        .function("tpl", Function::new(tpl).forwarding())
        .function("required", Function::new(required).forwarding())
        .function("getHostByName", move |name: &Str| if dns { address_of(name) } else { Ok(String::new()) })
        .function("lookup", move |api_version: &Str, kind: &Str, namespace: &Str, name: &Str| {
            lookup(answer.as_deref(), [api_version, kind, namespace, name])
        });
    formats::register(engine);
}

fn include(renderer: &mut Renderer, name: &[u8], data: &Value) -> Result<Str, Error> {
    renderer.render(name, data)
}

fn tpl(renderer: &mut Renderer, text: &Str, data: &Value) -> Result<Str, Error> {
    renderer.render_text(text, data).map(without_no_value)
}

pub(super) fn without_no_value(output: Str) -> Str {
    let is_there = output.find_byte(b'<').is_some_and(|first| output[first..].contains_str(NO_VALUE));
    if is_there { output.replace(NO_VALUE, "").into() } else { output }
}

/// Whether `required` refuses the value.
pub(super) fn is_missing(value: &Value) -> bool {
    matches!(value, Value::Nil) || value.as_string().is_some_and(|text| text.is_empty())
}

fn required(message: &Str, value: &Value) -> Result<Value, Error> {
    if is_missing(value) {
        return Err(Error::raised(message.to_string()));
    }
    Ok(value.clone())
}

fn lookup(answer: Option<&LookupFn>, arguments: [&Str; 4]) -> Result<Value, Error> {
    let [api_version, kind, namespace, name] = &arguments.map(|text| text.to_str_lossy());
    let found = answer.map_or(Ok(None), |answer| answer(&Lookup { api_version, kind, namespace, name }));
    Ok(found
        .map_err(Error::new)?
        .map_or_else(|| Map::new().into(), |it| Value::from_json(&it, Numbers::Int64OrFloat64)))
}

fn address_of(name: &Str) -> Result<String, Error> {
    let found = (name.to_string(), 0).to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
    found.map(|address| address.ip().to_string()).ok_or_else(|| unknown(name, |name| format!("no such host: {name}")))
}
