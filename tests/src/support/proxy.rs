//! A proxy on loopback that records requests and injects faults. What it passes on, the real server answers.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, RwLock};
use std::{fs, thread};

use serde_json::{Value, json};

use super::{Api, Sandbox, User};

/// Headers that belong to one connection, or that the proxy sets itself.
const NOT_FORWARDED: [&str; 6] =
    ["accept-encoding", "authorization", "connection", "content-length", "host", "transfer-encoding"];

/// A request as the proxy saw it.
#[derive(Clone, Debug)]
pub struct Request {
    /// Its place among the proxy's requests, from 0.
    pub number: usize,
    /// `GET`, `PATCH` and so on.
    pub method: String,
    /// The path, without the query.
    pub path: String,
    /// What follows the `?`.
    pub query: String,
    /// The headers, with names in lower case.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: Vec<u8>,
}

impl Request {
    /// Whether it is anything but a GET.
    pub fn is_write(&self) -> bool {
        self.method != "GET"
    }

    /// The value of a header, by its name in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(header, _)| header == name).map(|(_, value)| value.as_str())
    }

    /// The body as JSON, or null.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

/// What becomes of a request.
pub enum Fault {
    /// The server answers it.
    Pass,
    /// The proxy answers with this status.
    Status(u16),
    /// The proxy answers with this status, and a `Retry-After` of so many seconds.
    RetryAfter(u16, u32),
    /// The proxy answers with this status and body.
    Answer(u16, Value),
    /// The proxy answers with this status and a text of its own, as a gateway does.
    Page(u16, &'static str),
    /// The proxy answers with success and no body, as a watch that ends at once does.
    Nothing,
    /// The server answers it, and if it is a list, with one item at most.
    ShortPage,
    /// The connection is closed, and the server never sees the request.
    CutBefore,
    /// The server carries it out, and then the connection is closed without an answer.
    CutAfter,
    /// The server carries it out, and the proxy answers that it failed and should be sent again.
    FailAfter,
    /// The server carries it out, and this runs before the answer is passed on.
    After(Box<dyn FnOnce()>),
}

impl Fault {
    /// Runs `action` between a request's taking effect and its answer.
    pub fn after(action: impl FnOnce() + 'static) -> Self {
        Self::After(Box::new(action))
    }
}

/// Speaks plain HTTP/1.1 to its clients, and acts as the admin towards the server.
pub struct Proxy {
    shared: Arc<Shared>,
    address: SocketAddr,
    kubeconfig: PathBuf,
}

type Decide = Box<dyn FnMut(&Request) -> Fault + Send>;

struct Shared {
    api: Api,
    decide: Mutex<Decide>,
    requests: Mutex<Vec<Request>>,
    writes_under_way: RwLock<()>,
    stopped: AtomicBool,
}

impl Proxy {
    /// Starts a proxy that only records.
    pub fn recording(sandbox: &Sandbox) -> Self {
        Self::start(sandbox, |_| Fault::Pass)
    }

    /// Starts a proxy that asks `decide` about each request, one at a time.
    ///
    /// The request waits meanwhile, so `decide` is also the place for what must happen just before it: another
    /// writer's change, or a pull of a [`KillSwitch`](super::KillSwitch).
    pub fn start(sandbox: &Sandbox, decide: impl FnMut(&Request) -> Fault + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let mut config = sandbox.plane().kubeconfig_for(User::Admin, Some(sandbox.namespace()));
        config["clusters"][0]["cluster"] = json!({"server": format!("http://{address}")});
        config["users"][0]["user"] = json!({});
        let kubeconfig = sandbox.root().join(format!("kubeconfig-{}", address.port()));
        fs::write(&kubeconfig, config.to_string()).unwrap();

        let shared = Arc::new(Shared {
            api: sandbox.api().clone(),
            decide: Mutex::new(Box::new(decide)),
            requests: Mutex::default(),
            writes_under_way: RwLock::default(),
            stopped: AtomicBool::new(false),
        });
        let proxy = Self { shared: shared.clone(), address, kubeconfig };
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !shared.stopped.load(Ordering::SeqCst)) {
                let shared = shared.clone();
                thread::spawn(move || shared.serve(&client));
            }
        });
        proxy
    }

    /// A kubeconfig that leads here, with the sandbox's namespace.
    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// The requests so far.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().unwrap().clone()
    }

    /// Waits until the writes that have arrived are over.
    pub fn await_writes(&self) {
        drop(self.shared.writes_under_way.write());
    }

    /// The requests so far, without the GETs.
    pub fn writes(&self) -> Vec<Request> {
        self.requests().into_iter().filter(Request::is_write).collect()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::SeqCst);
        // Wakes the thread that accepts.
        let _ = TcpStream::connect(self.address);
        assert!(thread::panicking() || !self.shared.decide.is_poisoned(), "the proxy's closure panicked");
    }
}

impl Shared {
    fn serve(&self, client: &TcpStream) -> io::Result<()> {
        client.set_nodelay(true)?;
        let mut reader = BufReader::new(client);
        while let Some(mut request) = read_request(&mut reader)? {
            let _under_way = request.is_write().then(|| self.writes_under_way.read());
            match self.record_and_decide(&mut request) {
                Fault::Pass => self.forward(&request, client, || ())?,
                Fault::After(action) => self.forward(&request, client, action)?,
                Fault::Status(code) => answer(client, code, "", &status(code))?,
                Fault::RetryAfter(code, seconds) => {
                    answer(client, code, &format!("retry-after: {seconds}\r\n"), &status(code))?
                }
                Fault::Answer(code, body) => answer(client, code, "", &body)?,
                Fault::Page(code, text) => {
                    let head = format!("HTTP/1.1 {code} Injected\r\ncontent-length: {}\r\n\r\n", text.len());
                    (&mut &*client).write_all((head + text).as_bytes())?
                }
                Fault::Nothing => (&mut &*client).write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n")?,
                Fault::ShortPage => {
                    let shorten = |pair: &str| if pair.starts_with("limit=") { "limit=1" } else { pair }.to_owned();
                    request.query = Vec::from_iter(request.query.split('&').map(shorten)).join("&");
                    self.forward(&request, client, || ())?
                }
                Fault::FailAfter => {
                    self.forward(&request, io::sink(), || ())?;
                    answer(client, 504, "retry-after: 0\r\n", &status(504))?
                }
                Fault::CutBefore => break,
                Fault::CutAfter => return self.forward(&request, io::sink(), || ()),
            }
        }
        Ok(())
    }

    fn record_and_decide(&self, request: &mut Request) -> Fault {
        let mut decide = self.decide.lock().unwrap();
        let mut requests = self.requests.lock().unwrap();
        request.number = requests.len();
        requests.push(request.clone());
        drop(requests);
        decide(request)
    }

    /// Passes the answer on in chunks as they come, so that watches work.
    fn forward(&self, request: &Request, mut client: impl Write, meanwhile: impl FnOnce()) -> io::Result<()> {
        let headers = request.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let headers: Vec<_> = headers.filter(|(name, _)| !NOT_FORWARDED.contains(name)).collect();
        let target = format!("{}?{}", request.path, request.query);
        let response = self.api.stream(&request.method, &target, &headers, &request.body).map_err(io::Error::other)?;
        meanwhile();

        let mut head = format!("HTTP/1.1 {}\r\n", response.status());
        for (name, value) in response.headers().iter().filter(|(name, _)| !NOT_FORWARDED.contains(&name.as_str())) {
            head += &format!("{name}: {}\r\n", String::from_utf8_lossy(value.as_bytes()));
        }
        if matches!(response.status().as_u16(), 204 | 304) {
            return client.write_all((head + "\r\n").as_bytes());
        }
        client.write_all((head + "transfer-encoding: chunked\r\n\r\n").as_bytes())?;
        let (mut body, mut buffer) = (response.into_body().into_reader(), vec![0; 64 << 10]);
        loop {
            let length = body.read(&mut buffer)?;
            client.write_all(&[format!("{length:x}\r\n").as_bytes(), &buffer[..length], b"\r\n"].concat())?;
            if length == 0 {
                return Ok(());
            }
        }
    }
}

fn read_request(reader: &mut impl BufRead) -> io::Result<Option<Request>> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if reader.read_until(b'\n', &mut head)? == 0 {
            return Ok(None);
        }
    }
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head).map_err(io::Error::other)?;
    let target = parsed.path.unwrap_or_default();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let headers =
        parsed.headers.iter().map(|header| (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into()));
    let mut request = Request {
        number: 0,
        method: parsed.method.unwrap_or_default().to_owned(),
        path: path.to_owned(),
        query: query.to_owned(),
        headers: headers.collect(),
        body: Vec::new(),
    };
    assert!(request.header("transfer-encoding").is_none(), "the proxy takes only bodies of a stated length");
    request.body = vec![0; request.header("content-length").map_or(Ok(0), str::parse).map_err(io::Error::other)?];
    reader.read_exact(&mut request.body)?;
    Ok(Some(request))
}

fn answer(mut client: &TcpStream, code: u16, headers: &str, body: &Value) -> io::Result<()> {
    let body = body.to_string();
    let head = format!("HTTP/1.1 {code} Injected\r\ncontent-type: application/json\r\ncontent-length: {}", body.len());
    client.write_all(format!("{head}\r\n{headers}\r\n{body}").as_bytes())
}

fn status(code: u16) -> Value {
    let reason = match code {
        401 => "Unauthorized",
        403 => "Forbidden",
        404 => "NotFound",
        409 => "Conflict",
        410 => "Expired",
        422 => "Invalid",
        429 => "TooManyRequests",
        500 => "InternalError",
        503 => "ServiceUnavailable",
        504 => "Timeout",
        _ => "",
    };
    let message = format!("injected fault {code}");
    json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": message})
}
