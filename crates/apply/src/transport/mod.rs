//! Requests to the API server: sockets, TLS, proxies, retries and throttling.

mod address;
mod call;
mod connection;
mod dial;
mod download;
mod error;
#[cfg(test)]
pub(crate) mod mock;
mod pool;
mod proxy;
mod rate;
mod reply;
mod retry;
#[cfg(test)]
mod tests;
mod throttle;
mod tunnel;
mod url;

use std::env::consts::{ARCH, OS};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use http::{HeaderMap, HeaderValue, header};

pub(crate) use address::{Address, Login};
pub(crate) use call::Call;
pub(crate) use connection::{Connection, Fence, Settings};
pub(crate) use dial::Route;
pub(crate) use download::Web;
pub use download::{DownloadError, download};
pub(crate) use error::TransportError;
pub(crate) use proxy::Proxies;
pub(crate) use rate::Rate;
pub(crate) use reply::{Lines, Reply};
pub(crate) use rk_net::{Identity, Trust};
pub(crate) use url::{RESERVED, Url};

static USER_AGENT: LazyLock<String> = LazyLock::new(|| format!("rk/{} ({OS}/{ARCH})", env!("CARGO_PKG_VERSION")));

fn common_headers() -> HeaderMap {
    HeaderMap::from_iter([(header::USER_AGENT, HeaderValue::from_static(&USER_AGENT))])
}

/// Escapes control characters other than line breaks and tabs, so that foreign text cannot steer a terminal.
pub(crate) fn printable(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && !matches!(c, '\n' | '\t') { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped
}

/// Locks state that every update leaves whole, so that a panic elsewhere need not spread.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
