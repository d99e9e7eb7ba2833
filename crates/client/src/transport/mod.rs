//! Requests to the API server: credentials, one limit on requests in flight, retries and throttling.

mod backend;
mod call;
mod connection;
mod credentials;
mod error;
#[cfg(test)]
pub(crate) mod mock;
mod rate;
mod reply;
mod retry;
mod service;
mod slots;
#[cfg(test)]
mod tests;
mod throttle;
mod url;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use call::Call;
pub(crate) use connection::Settings;
pub use connection::{Connection, Fence};
pub(crate) use credentials::{Credential, Credentials, Pem, Provider, Stored, bearer};
pub use error::TransportError;
pub(crate) use rate::Rate;
pub use reply::{Lines, Reply};
pub use slots::DEFAULT_CONCURRENCY;
pub(crate) use url::RESERVED;
pub use url::Url;

/// Escapes control characters other than line breaks and tabs, so that foreign text cannot steer a terminal.
pub(crate) fn printable(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && !matches!(c, '\n' | '\t') { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped
}

/// Locks state that every update leaves whole, so that a panic elsewhere need not spread.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
