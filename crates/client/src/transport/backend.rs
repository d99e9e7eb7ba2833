//! What carries a request to the server: rk's own connections, or a program's `kube::Client`.

use std::convert::Infallible;
use std::hash::{BuildHasher, RandomState};
use std::time::Instant;

use aws_lc_rs::digest::{Context, SHA256};
use bytes::Bytes;
use http::{Request, Response};
use rk_http::{Body, Identity, Pool};

use super::TransportError;

pub(super) enum Backend {
    Own(Box<Pool>),
    Kube(kube::Client),
}

/// kube does not tell the URL behind a client.
pub(super) const UNNAMED_SERVER: &str = "the API server";

impl Backend {
    /// What tells this cluster from others behind the same URL, in hexadecimal. For a `kube::Client` it is random.
    pub(super) fn fingerprint(&self) -> String {
        let Self::Own(pool) = self else { return format!("{:016x}", RandomState::new().hash_one(())) };
        let mut digest = Context::new(&SHA256);
        digest.update(pool.route().tls_name.as_deref().unwrap_or_default().as_bytes());
        for authority in pool.route().trust.authorities() {
            digest.update(authority);
        }
        digest.finish().as_ref().iter().take(8).map(|byte| format!("{byte:02x}")).collect()
    }

    /// Sends a request once. `cleared` is awaited last, after every wait in which the process may have been suspended.
    pub(super) async fn send(
        &self,
        request: Request<Bytes>,
        identity: Option<&Identity>,
        queued: Instant,
        cleared: impl Future<Output = Result<(), TransportError>>,
    ) -> Result<Response<Body>, TransportError> {
        match self {
            Self::Own(pool) => {
                let connection = pool.checkout(identity, queued).await?;
                cleared.await?;
                Ok(connection.send(request).await?)
            }
            Self::Kube(client) => {
                let (head, body) = request.into_parts();
                let request = Request::from_parts(head, single_use(body).await.map_err(failure)?);
                cleared.await?;
                let response = client.send(request).await.map_err(failure)?;
                Ok(response.map(|body| Body::new(body, UNNAMED_SERVER)))
            }
        }
    }
}

/// A body that kube cannot copy, so that its own retries leave the request alone.
///
/// By default kube resends any request after a 503 or a 504, a write that may have arrived included, and a finished
/// client has no switch for that. It gives up on a streamed body, and only makes one for the answer of a service.
async fn single_use(body: Bytes) -> kube::Result<kube::client::Body> {
    let echo = tower::service_fn(async |request: Request<_>| Ok::<_, Infallible>(Response::new(request.into_body())));
    Ok(kube::Client::new(echo, "").send(Request::new(body.into())).await?.into_body())
}

fn failure(error: kube::Error) -> TransportError {
    match error {
        // Its text can hold a plugin's output, which is to say a credential.
        kube::Error::Auth(_) => TransportError::unreachable("the client could not get credentials"),
        kube::Error::Service(cause) => match cause.downcast::<TransportError>() {
            Ok(own) => *own,
            Err(cause) => rk_http::Error::unanswered(UNNAMED_SERVER, cause).into(),
        },
        other => rk_http::Error::unanswered(UNNAMED_SERVER, other).into(),
    }
}
