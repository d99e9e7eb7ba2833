//! A [`Connection`] as the service under a `kube::Client`.

use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, UPGRADE};
use http::{Request, Response, StatusCode};
use http_body_util::{Either, Full};
use rk_http::Body;

use super::{Call, Connection, Reply, TransportError};

type Answer = Response<Either<Full<bytes::Bytes>, Body>>;

impl Connection {
    /// A `kube::Client` whose requests go through this connection, with its credentials, limits, retries and fence.
    ///
    /// Watches and followed logs stream. Upgrades, as for `exec` and `port-forward`, are refused. An error of the
    /// transport is a `kube::Error::Service` that holds a [`TransportError`].
    ///
    /// # Panics
    ///
    /// Outside a Tokio runtime, where no `kube::Client` can be made.
    pub fn client(&self) -> kube::Client {
        let connection = self.clone();
        kube::Client::new(tower::service_fn(move |request| serve(connection.clone(), request)), self.namespace())
    }
}

async fn serve(connection: Connection, request: Request<kube::client::Body>) -> Result<Answer, TransportError> {
    let (head, body) = request.into_parts();
    if head.headers.contains_key(UPGRADE) {
        return Err(TransportError::invalid("this client cannot upgrade a connection, as exec and port-forward need"));
    }
    let body = body.collect_bytes().await;
    let body = body.map_err(|cause| TransportError::invalid(format!("the request's body cannot be read: {cause}")))?;
    let call = Call::verbatim(head, body);
    if !call.is_endless() {
        return Ok(whole(connection.send(call).await?));
    }
    Ok(match connection.open_stream(call).await? {
        Ok(response) => response.map(Either::Right),
        Err(reply) => whole(reply),
    })
}

fn whole(Reply { status, body, mut headers, .. }: Reply) -> Answer {
    // The body has been decompressed.
    if headers.remove(CONTENT_ENCODING).is_some() {
        headers.remove(CONTENT_LENGTH);
    }
    let mut response = Response::new(Either::Left(Full::new(body)));
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY);
    *response.headers_mut() = headers;
    response
}
