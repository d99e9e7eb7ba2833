//! Keys, certificates, password hashes and AES. No error here repeats a key or a password.

mod certificates;
mod cipher;
mod extensions;
mod keys;
mod passwords;
mod supply;

use crate::render::Functions;

pub(super) fn register(functions: &mut Functions) {
    certificates::register(functions);
    cipher::register(functions);
    keys::register(functions);
    passwords::register(functions);
}
