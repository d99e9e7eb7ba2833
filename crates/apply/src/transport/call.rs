//! One request, described without I/O.

use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, Request};

use super::{TransportError, Url};

const JSON: &str = "application/json";

/// A request to the API server. It has no `Debug`: the body may be a Secret.
#[derive(Clone)]
pub(crate) struct Call {
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) default_timeout: Option<Duration>,
    accept: &'static str,
    content_type: &'static str,
    body: Bytes,
}

impl Call {
    fn new(method: Method, url: Url, content_type: &'static str, body: Bytes) -> Self {
        Self { method, url, default_timeout: None, accept: JSON, content_type, body }
    }

    pub(crate) fn get(url: Url) -> Self {
        Self::new(Method::GET, url, JSON, Bytes::new())
    }

    pub(crate) fn post(url: Url, body: impl Into<Bytes>) -> Self {
        Self::new(Method::POST, url, JSON, body.into())
    }

    pub(crate) fn put(url: Url, body: impl Into<Bytes>) -> Self {
        Self::new(Method::PUT, url, JSON, body.into())
    }

    pub(crate) fn patch(url: Url, content_type: &'static str, body: impl Into<Bytes>) -> Self {
        Self::new(Method::PATCH, url, content_type, body.into())
    }

    pub(crate) fn delete(url: Url, body: impl Into<Bytes>) -> Self {
        Self::new(Method::DELETE, url, JSON, body.into())
    }

    pub(crate) fn accept(mut self, media_types: &'static str) -> Self {
        self.accept = media_types;
        self
    }

    /// Sets a time limit that holds unless the user chose one for all requests.
    pub(crate) fn default_timeout(mut self, limit: Duration) -> Self {
        self.default_timeout = Some(limit);
        self
    }

    /// Builds the request, with its path under `prefix` and its own headers added to `headers`.
    pub(super) fn request(&self, prefix: &str, mut headers: HeaderMap) -> Result<Request<Bytes>, TransportError> {
        headers.insert(ACCEPT, HeaderValue::from_static(self.accept));
        if !self.body.is_empty() {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static(self.content_type));
        }
        let mut request = Request::new(self.body.clone());
        *request.method_mut() = self.method.clone();
        *request.headers_mut() = headers;
        *request.uri_mut() = format!("{prefix}{}", self.url.target()?)
            .try_into()
            .map_err(|error| TransportError::invalid(format!("the request's URL cannot be sent: {error}")))?;
        Ok(request)
    }
}
