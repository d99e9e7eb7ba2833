//! Loopback servers that misbehave on request, and a made-up home to connect from.

use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, io};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use futures::StreamExt;
use http::{HeaderMap, Request, Response, Version};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::server::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{DigitallySignedStruct, DistinguishedName, ServerConfig, SignatureScheme};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio_rustls::TlsAcceptor;

use super::{Call, Connection, Reply, TransportError, Url};
use crate::connect::{ConnectError, ConnectOptions, Environment};

pub(crate) trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}
pub(crate) type Stream = Box<dyn Io>;

/// A certificate and its key in PEM form, and the authority that issued it.
#[derive(Clone)]
pub(crate) struct Keys {
    pub(crate) certificate: String,
    pub(crate) key: String,
    pub(crate) authority: String,
}

impl Keys {
    pub(crate) fn issue(name: &str) -> Self {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "test authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let certificate = CertificateParams::new([name.to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
        Self { certificate: certificate.pem(), key: key.serialize_pem(), authority: authority.pem() }
    }

    pub(crate) fn der(&self) -> Vec<u8> {
        CertificateDer::from_pem_slice(self.certificate.as_bytes()).unwrap().to_vec()
    }

    pub(crate) fn acceptor(&self, protocol: &str) -> TlsAcceptor {
        let mut config = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(Arc::new(AnyClient))
            .with_single_cert(vec![self.der().into()], PrivateKeyDer::from_pem_slice(self.key.as_bytes()).unwrap())
            .unwrap();
        config.alpn_protocols = vec![protocol.into()];
        Arc::new(config).into()
    }
}

#[derive(Debug)]
struct AnyClient;

type Checked = Result<HandshakeSignatureValid, rustls::Error>;

impl ClientCertVerifier for AnyClient {
    fn client_auth_mandatory(&self) -> bool {
        false
    }
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }
    fn verify_client_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        Ok(ClientCertVerified::assertion())
    }
    fn verify_tls12_signature(&self, _: &[u8], _: &CertificateDer, _: &DigitallySignedStruct) -> Checked {
        Ok(HandshakeSignatureValid::assertion())
    }
    fn verify_tls13_signature(&self, _: &[u8], _: &CertificateDer, _: &DigitallySignedStruct) -> Checked {
        Ok(HandshakeSignatureValid::assertion())
    }
    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        rustls::crypto::aws_lc_rs::default_provider().signature_verification_algorithms.supported_schemes()
    }
}

/// A request as the server saw it.
#[derive(Clone)]
pub(crate) struct Seen {
    /// How many came before it.
    pub(crate) index: usize,
    /// How many were being answered when it came, itself included.
    pub(crate) in_flight: usize,
    pub(crate) uri: http::Uri,
    pub(crate) version: Version,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
    pub(crate) certificate: Option<Vec<u8>>,
}

impl Seen {
    pub(crate) fn header(&self, name: &str) -> String {
        Vec::from_iter(self.headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())))
            .join("|")
    }
}

#[derive(Default)]
pub(crate) struct Answer {
    /// Zero closes the connection in place of an answer.
    status: u16,
    headers: Vec<(&'static str, String)>,
    chunks: Vec<Bytes>,
    delay: Duration,
    stays_open: bool,
}

impl Answer {
    pub(crate) fn status(status: u16) -> Self {
        Self { status, ..Self::default() }
    }
    pub(crate) fn ok() -> Self {
        Self::status(200)
    }
    pub(crate) fn json(value: Value) -> Self {
        Self::ok().chunk(value.to_string())
    }
    pub(crate) fn hang_up() -> Self {
        Self::default()
    }
    pub(crate) fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }
    pub(crate) fn chunk(mut self, bytes: impl Into<Bytes>) -> Self {
        self.chunks.push(bytes.into());
        self
    }
    pub(crate) fn after_ms(self, delay: u64) -> Self {
        Self { delay: Duration::from_millis(delay), ..self }
    }
    pub(crate) fn stay_open(self) -> Self {
        Self { stays_open: true, ..self }
    }
}

pub(crate) struct Server {
    pub(crate) url: String,
    pub(crate) port: u16,
    pub(crate) authority: String,
    script: Box<dyn Fn(&Seen) -> Answer + Send + Sync>,
    seen: Mutex<Vec<Seen>>,
    connections: AtomicUsize,
    in_flight: AtomicUsize,
}

impl Server {
    pub(crate) async fn https(script: impl Fn(&Seen) -> Answer + Send + Sync + 'static) -> Arc<Self> {
        Self::start(Some((&Keys::issue("127.0.0.1"), "h2")), script).await
    }

    /// `tls` has the keys and the one protocol to offer.
    pub(crate) async fn start(
        tls: Option<(&Keys, &str)>,
        script: impl Fn(&Seen) -> Answer + Send + Sync + 'static,
    ) -> Arc<Self> {
        let (listener, port) = listen().await;
        let acceptor = tls.map(|(keys, protocol)| keys.acceptor(protocol));
        let server = Arc::new(Self {
            url: format!("http{}://127.0.0.1:{port}", if tls.is_some() { "s" } else { "" }),
            port,
            authority: tls.map(|(keys, _)| keys.authority.clone()).unwrap_or_default(),
            script: Box::new(script),
            seen: Mutex::default(),
            connections: AtomicUsize::default(),
            in_flight: AtomicUsize::default(),
        });
        let serving = server.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                stream.set_nodelay(true).unwrap();
                serving.connections.fetch_add(1, SeqCst);
                tokio::spawn(serving.clone().serve(Box::new(stream), acceptor.clone()));
            }
        });
        server
    }

    async fn serve(self: Arc<Self>, mut stream: Stream, acceptor: Option<TlsAcceptor>) -> io::Result<()> {
        let (mut certificate, mut is_http2) = (None, false);
        if let Some(acceptor) = acceptor {
            let secured = acceptor.accept(stream).await?;
            certificate = secured.get_ref().1.peer_certificates().map(|chain| chain[0].to_vec());
            is_http2 = secured.get_ref().1.alpn_protocol() == Some(b"h2");
            stream = Box::new(secured);
        }
        let hang_up = Arc::new(Notify::new());
        let service = hyper::service::service_fn(|request| {
            let (server, certificate, hang_up) = (self.clone(), certificate.clone(), hang_up.clone());
            async move {
                let answer = server.answer(request, certificate).await;
                if answer.status == 0 {
                    hang_up.notify_one();
                    std::future::pending::<()>().await;
                }
                let mut response = Response::builder().status(answer.status);
                for (name, value) in answer.headers {
                    response = response.header(name, value);
                }
                let chunks = futures::stream::iter(answer.chunks).map(|chunk| io::Result::Ok(Frame::data(chunk)));
                let rest = futures::stream::pending().take(answer.stays_open.into());
                response.body(StreamBody::new(chunks.chain(rest)))
            }
        });
        let serving = async {
            if is_http2 {
                let mut builder = http2::Builder::new(TokioExecutor::new());
                builder.max_concurrent_streams(100).serve_connection(TokioIo::new(stream), service).await
            } else {
                http1::Builder::new().serve_connection(TokioIo::new(stream), service).await
            }
        };
        tokio::select! {
            outcome = serving => outcome.map_err(io::Error::other),
            () = hang_up.notified() => Ok(()),
        }
    }

    async fn answer(&self, request: Request<Incoming>, certificate: Option<Vec<u8>>) -> Answer {
        let (http::request::Parts { uri, version, headers, .. }, body) = request.into_parts();
        let body = body.collect().await.unwrap().to_bytes();
        let in_flight = self.in_flight.fetch_add(1, SeqCst) + 1;
        let index = self.seen.lock().unwrap().len();
        let seen = Seen { index, in_flight, uri, version, headers, body, certificate };
        let answer = (self.script)(&seen);
        self.seen.lock().unwrap().push(seen);
        if !answer.delay.is_zero() {
            tokio::time::sleep(answer.delay).await;
        }
        self.in_flight.fetch_sub(1, SeqCst);
        answer
    }

    pub(crate) fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub(crate) fn last(&self) -> Seen {
        self.seen().pop().expect("a request")
    }

    pub(crate) fn connections(&self) -> usize {
        self.connections.load(SeqCst)
    }

    /// Its entry in a kubeconfig.
    pub(crate) fn cluster(&self) -> Value {
        json!({"server": self.url, "certificate-authority-data": STANDARD.encode(&self.authority)})
    }

    pub(crate) fn connect(&self) -> Connection {
        self.connect_with(ConnectOptions::default())
    }

    pub(crate) fn connect_with(&self, options: ConnectOptions) -> Connection {
        Home::with(self.cluster(), json!({"token": "t0ken"})).open(options).unwrap()
    }
}

pub(crate) async fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

/// A temporary home folder, and an environment that knows nothing else.
pub(crate) struct Home {
    folder: tempfile::TempDir,
    pub(crate) environment: Environment,
}

impl Home {
    pub(crate) fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let environment = Environment {
            variables: Default::default(),
            home: Some(folder.path().to_owned()),
            service_account: folder.path().join("account"),
            stdin_is_terminal: false,
        };
        Self { folder, environment }
    }

    /// With a kubeconfig whose context, cluster and user are all called `main`.
    pub(crate) fn with(cluster: Value, user: Value) -> Self {
        let config = json!({
            "current-context": "main",
            "contexts": [{"name": "main", "context": {"cluster": "main", "user": "main"}}],
            "clusters": [{"name": "main", "cluster": cluster}],
            "users": [{"name": "main", "user": user}],
        });
        let home = Self::empty();
        home.write(".kube/config", rk_yaml::to_yaml(&config));
        home
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<std::ffi::OsString>) {
        self.environment.variables.insert(name.into(), value.into());
    }

    pub(crate) fn open(&self, options: ConnectOptions) -> Result<Connection, ConnectError> {
        Connection::open_in(&options, &self.environment)
    }

    pub(crate) fn connect(&self) -> Connection {
        self.open(ConnectOptions::default()).unwrap()
    }
}

pub(crate) async fn get(connection: &Connection) -> Result<Reply, TransportError> {
    connection.send(Call::get(Url::root().segment("version"))).await
}

pub(crate) async fn post(connection: &Connection) -> Result<Reply, TransportError> {
    connection.send(Call::post(Url::root().segment("things"), "{}")).await
}
