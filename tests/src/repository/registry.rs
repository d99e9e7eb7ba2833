//! A real registry on loopback: Debian's `docker-registry`.

use std::fs;
use std::net::{TcpListener, TcpStream};

use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use xtask::tether::{Folder, Process, Streams};

use super::routes::self_signed;
use super::{BASIC, Site};
use crate::site::reply;
use crate::support::{Sandbox, eventually};

pub(crate) struct Registry {
    pub(crate) host: String,
    _process: Process,
    _folder: Folder,
}

impl Registry {
    /// Without TLS, and open to all.
    pub(crate) fn open() -> Self {
        Self::start(json!({}))
    }

    /// With TLS by the sandbox's new `server.pem`, and only for `me` with the password `hunter2`.
    pub(crate) fn with_password(sandbox: &Sandbox) -> Self {
        self_signed(sandbox);
        let users = sandbox.write("htpasswd", format!("me:{}\n", bcrypt::hash("hunter2", 4).unwrap()));
        Self::start(json!({
            "auth": {"htpasswd": {"realm": "test", "path": users}},
            "http": {"tls": {"certificate": sandbox.path("server.pem"), "key": sandbox.path("server.key")}},
        }))
    }

    /// Without TLS. `issuer` lets anyone pull `web`, and that login or the identity token `lasting` push it.
    pub(super) fn with_tokens(sandbox: &Sandbox, issuer: &Site) -> Self {
        let signer = self_signed(sandbox);
        let key = EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &signer.key().serialize_der()).unwrap();
        let header = json!({"typ": "JWT", "alg": "ES256", "x5c": [STANDARD.encode(signer.der())]});
        issuer.on("/token", move |seen, stream| {
            let asked = format!("{}{}", seen.target, seen.body);
            let is_known = seen.header("authorization") == Some(BASIC) || asked.contains("refresh_token=lasting");
            if !is_known && (seen.header("authorization").is_some() || seen.method == "POST") {
                return reply(stream, 401, "", b"");
            }
            let actions = if is_known && asked.contains("push") { &["pull", "push"][..] } else { &["pull"] };
            let access = json!([{"type": "repository", "name": "web", "actions": actions}]);
            let claims = json!({"iss": "test", "aud": "charts", "exp": u32::MAX, "access": access});
            let text = [&header, &claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
            let signature = key.sign(&aws_lc_rs::rand::SystemRandom::new(), text.as_bytes()).unwrap();
            let name = if seen.method == "POST" { "access_token" } else { "token" };
            let granted = json!({name: format!("{text}.{}", URL_SAFE_NO_PAD.encode(signature))});
            reply(stream, 200, "", granted.to_string().as_bytes());
        });
        let (realm, roots) = (format!("{}/token", issuer.url), sandbox.path("server.pem"));
        let token = json!({"realm": realm, "service": "charts", "issuer": "test", "rootcertbundle": roots});
        Self::start(json!({"auth": {"token": token}}))
    }

    fn start(mut config: Value) -> Self {
        let folder = Folder::new("rk-registry-").unwrap();
        let [file, log] = ["config.yml", "log"].map(|name| folder.path().join(name));
        config["version"] = json!("0.1");
        config["storage"] = json!({"inmemory": {}});
        // Another program may take the port between its choice and its use.
        for _ in 0..3 {
            let host = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
            config["http"]["addr"] = json!(host);
            fs::write(&file, config.to_string()).unwrap();
            let streams = Streams { stdin: &file, stdout: &log, stderr: &log };
            let started = folder.start("docker-registry", streams, |command| {
                command.arg("serve").arg(&file).env("PATH", std::env::var_os("PATH").unwrap_or_default());
            });
            let mut process = started.unwrap();
            eventually("the registry listens", || {
                TcpStream::connect(&host).is_ok() || process.status().unwrap().is_some()
            });
            if process.status().unwrap().is_none() {
                return Self { host, _process: process, _folder: folder };
            }
        }
        panic!("docker-registry, from Debian's package of that name, did not start: {:?}", fs::read_to_string(log));
    }
}
