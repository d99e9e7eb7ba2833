//! A web server on loopback that records what it is asked, and misbehaves on request.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::{ServerConfig, ServerConnection, StreamOwned};

type Handler = Arc<dyn Fn(&Seen, &mut dyn Write) + Send + Sync>;

#[derive(Clone, Debug)]
pub(crate) struct Seen {
    pub(crate) method: String,
    /// With its query, and as a whole URL if it was sent to a proxy.
    pub(crate) target: String,
    headers: HashMap<String, String>,
    pub(crate) body: String,
}

#[derive(Default)]
struct State {
    handlers: HashMap<String, Handler>,
    seen: Vec<Seen>,
}

pub(crate) struct Site {
    pub(crate) url: String,
    pub(crate) host: String,
    state: Arc<Mutex<State>>,
}

impl Seen {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    pub(crate) fn read(stream: &mut impl BufRead) -> Option<Self> {
        let head: Vec<_> = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let mut words = head.first()?.split(' ').map(str::to_owned);
        let fields = head[1..].iter().filter_map(|line| line.split_once(": "));
        let headers: HashMap<_, _> = fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let mut body = Vec::new();
        let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        stream.take(length).read_to_end(&mut body).ok()?;
        Some(Self {
            method: words.next()?,
            target: words.next()?,
            headers,
            body: String::from_utf8_lossy(&body).into(),
        })
    }
}

impl Site {
    pub(crate) fn start() -> Self {
        Self::with(None)
    }

    pub(crate) fn with(tls: Option<ServerConfig>) -> Self {
        let (state, tls) = (Arc::<Mutex<State>>::default(), tls.map(Arc::new));
        let scheme = if tls.is_some() { "https" } else { "http" };
        let shared = state.clone();
        let host = listen(move |stream| match &tls {
            Some(tls) => serve(StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), stream), &shared),
            None => serve(stream, &shared),
        });
        Self { url: format!("{scheme}://{host}"), host, state }
    }

    pub(crate) fn put(&self, path: &str, body: impl Into<Vec<u8>>) {
        self.answer(path, 200, "", body);
    }

    /// `header` is one line, or nothing.
    pub(crate) fn answer(&self, path: &str, status: u16, header: &str, body: impl Into<Vec<u8>>) {
        let (header, body) = (header.to_owned(), body.into());
        self.on(path, move |_, stream| reply(stream, status, &header, &body));
    }

    /// The handler writes the whole answer, after which the connection is closed.
    pub(crate) fn on(&self, path: &str, handler: impl Fn(&Seen, &mut dyn Write) + Send + Sync + 'static) {
        self.state.lock().unwrap().handlers.insert(path.to_owned(), Arc::new(handler));
    }

    /// The requests since this was last called.
    pub(crate) fn take(&self) -> Vec<Seen> {
        std::mem::take(&mut self.state.lock().unwrap().seen)
    }

    /// The `Authorization` of each request since the last call.
    pub(crate) fn logins(&self) -> Vec<String> {
        self.take().iter().map(|seen| seen.header("authorization").unwrap_or_default().to_owned()).collect()
    }
}

/// Handles each connection to a free port on a thread of its own, and returns the address.
pub(crate) fn listen(handle: impl Fn(TcpStream) + Send + Sync + 'static) -> String {
    let (listener, handle) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(handle));
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let handle = handle.clone();
            thread::spawn(move || handle(stream));
        }
    });
    address
}

pub(crate) fn reply(stream: &mut dyn Write, status: u16, header: &str, body: &[u8]) {
    let header = if header.is_empty() { String::new() } else { format!("{header}\r\n") };
    let head = format!("HTTP/1.1 {status} X\r\nConnection: close\r\n{header}Content-Length: {}\r\n\r\n", body.len());
    // The client may have had enough.
    let _ = stream.write_all(&[head.as_bytes(), body].concat());
}

fn serve(stream: impl Read + Write, state: &Mutex<State>) {
    let mut stream = BufReader::new(stream);
    let Some(seen) = Seen::read(&mut stream) else { return };
    let handler = {
        let mut state = state.lock().unwrap();
        state.seen.push(seen.clone());
        state.handlers.get(seen.target.split('?').next().unwrap()).cloned()
    };
    match handler {
        Some(handler) => handler(&seen, stream.get_mut()),
        None => reply(stream.get_mut(), 404, "", b""),
    }
    let _ = stream.get_mut().flush();
}
