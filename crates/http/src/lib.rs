//! The HTTP stack under rk's clients of clusters, of chart repositories and of plain URLs.
//!
//! It follows Go's rules for certificates and proxies, since kubectl and Helm do. There are two levels:
//!
//! - A [`Pool`] has the connections to one server, and sends a request once. Its errors tell whether the request can
//!   have arrived, so that a caller can decide about writes.
//! - A [`Client`] sends to any server, follows redirects, retries, and reads a body up to a limit.
//!
//! Both need a Tokio runtime. [`block_on`] provides one to blocking code.
//!
//! ```no_run
//! use rk_http::{Address, Client, Request, Settings};
//!
//! let client = Client::new(Settings::default());
//! let request = Request::get(Address::parse("https://example.com/index.yaml")?, 1 << 20);
//! let response = rk_http::block_on(client.send(&request))?;
//! println!("{}: {} bytes", response.status, response.body.len());
//! # Ok::<(), rk_http::Error>(())
//! ```

mod address;
mod blocking;
mod body;
mod client;
mod dial;
mod error;
mod pool;
mod proxy;
mod retry;
mod tls;
mod tunnel;

pub use address::{Address, Login, is_same_server};
pub use blocking::block_on;
pub use body::Body;
pub use client::{Client, MAX_REDIRECTS, Request, Response, Settings};
pub use dial::{CONNECT_TIMEOUT, Route};
pub use error::{Error, ErrorKind};
pub use pool::{Checkout, Pool};
pub use proxy::Proxies;
pub use retry::{Retry, retry_after};
pub use tls::{Identity, IdentityError, Roots, Trust};

/// rk's `User-Agent`, such as `rk/0.1.0 (linux/x86_64)`.
pub fn user_agent() -> http::HeaderValue {
    use std::env::consts::{ARCH, OS};
    use std::sync::LazyLock;

    static NAME: LazyLock<String> = LazyLock::new(|| format!("rk/{} ({OS}/{ARCH})", env!("CARGO_PKG_VERSION")));
    http::HeaderValue::from_static(&NAME)
}
