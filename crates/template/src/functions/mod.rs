//! The functions that every engine starts with, a module to a subject.

mod builtin;
mod compare;
mod escape;

use crate::engine::Functions;

pub(crate) fn register(functions: &mut Functions) {
    builtin::register(functions);
    compare::register(functions);
    escape::register(functions);
}
