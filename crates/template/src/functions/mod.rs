//! The functions that an engine starts with, a module to a subject.
//!
//! Where Go recovers from a panic, the error here has the panic's words: users see them, and search for them.

mod builtin;
mod case;
mod compare;
mod crypto;
mod dates;
mod decimal;
mod dicts;
pub(crate) mod durations;
mod encoding;
mod escape;
mod lists;
mod logic;
mod numbers;
mod paths;
mod patterns;
mod random;
mod strings;
mod urls;
mod versions;
mod words;

use crate::Error;
use crate::render::Functions;

pub(crate) fn register_builtins(functions: &mut Functions) {
    builtin::register(functions);
    compare::register(functions);
    escape::register(functions);
}

pub(crate) fn register_sprig(functions: &mut Functions) {
    case::register(functions);
    crypto::register(functions);
    dates::register(functions);
    decimal::register(functions);
    dicts::register(functions);
    encoding::register(functions);
    lists::register(functions);
    logic::register(functions);
    numbers::register(functions);
    paths::register(functions);
    patterns::register(functions);
    random::register(functions);
    strings::register(functions);
    urls::register(functions);
    versions::register(functions);
    words::register(functions);
}

fn runtime_error(what: impl std::fmt::Display) -> Error {
    Error::new(format!("runtime error: {what}"))
}

fn nil_dereference() -> Error {
    runtime_error("invalid memory address or nil pointer dereference")
}
