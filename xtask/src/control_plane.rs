//! A real, throw-away Kubernetes control plane on loopback.

use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::api::Api;
use crate::programs::{API_SERVER, CONTROLLER_MANAGER, ETCD, Program};
use crate::tether::{Folder, Process, Streams};

const AUTHORITY: &str = "certs/apiserver.crt";
const START_LIMIT: Duration = Duration::from_secs(180);

/// What to run beyond etcd and the API server.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Runs kube-controller-manager: garbage collection, namespace deletion, ReplicaSets, Pods that stay pending.
    pub controllers: bool,
    /// Logs the requests of [`User::Admin`] and [`User::Limited`] for [`ControlPlane::audit_events`].
    pub audit: Option<Audit>,
}

/// How much the audit log says of each request.
#[derive(Clone, Copy, Debug)]
pub enum Audit {
    /// Who did what, and the status of the answer.
    Metadata,
    /// Also the object that was sent, as the server understood it.
    Request,
}

/// Whom the API server knows.
#[derive(Clone, Copy, Debug)]
pub enum User {
    /// `admin`, who may do anything.
    Admin,
    /// `limited`, who may do nothing until a binding says so.
    Limited,
    /// `manager`, who may do anything and is left out of the audit log. The controllers run as this user.
    Manager,
}

/// etcd and kube-apiserver. There is no kubelet: whoever needs a Pod or a Job to finish writes its status.
///
/// Nothing stays running or on disk once this value is dropped or this process ends, in whatever way.
pub struct ControlPlane {
    // Before the folder, whose drop waits for them to end.
    processes: Vec<(Program, Process)>,
    folder: Folder,
    server: String,
    secret: String,
}

impl ControlPlane {
    /// Starts one, and waits until it serves.
    pub fn start(options: Options) -> Result<Self> {
        let mut retries = 3;
        loop {
            match Self::start_once(options) {
                // Someone took a port between its choice and its use.
                Err(error) if retries > 0 && format!("{error:#}").contains("address already in use") => retries -= 1,
                result => return result.context("cannot start a control plane"),
            }
        }
    }

    fn start_once(options: Options) -> Result<Self> {
        let mut secret = [0; 16];
        aws_lc_rs::rand::fill(&mut secret).ok().context("no source of randomness")?;
        // Installing may take minutes, so it comes before the choice of ports.
        ETCD.path()?;
        API_SERVER.path()?;
        let [client_port, peer_port, api_port] = free_ports()?;
        let mut plane = Self {
            processes: Vec::new(),
            folder: Folder::new("rk-cluster-")?,
            server: format!("https://127.0.0.1:{api_port}"),
            secret: format!("{:032x}", u128::from_le_bytes(secret)),
        };
        plane.write_credentials()?;
        let store = plane.start_etcd(client_port, peer_port)?;
        plane.start_api_server(&store, api_port, options.audit)?;
        plane.wait_for(&["/readyz", "/api/v1/namespaces/default"])?;
        if options.controllers {
            plane.start_controllers()?;
            plane.wait_for(&["/api/v1/namespaces/default/serviceaccounts/default"])?;
        }
        Ok(plane)
    }

    fn write_credentials(&self) -> Result<()> {
        let key = rcgen::KeyPair::generate()?;
        self.write("accounts.key", key.serialize_pem())?;
        self.write("accounts.pub", key.public_key_pem())?;
        let mut tokens = String::new();
        for user in [User::Admin, User::Limited, User::Manager] {
            let groups = if matches!(user, User::Limited) { "" } else { ",system:masters" };
            tokens += &format!("{},{name},{name}{groups}\n", self.token(user), name = user.name());
            fs::write(self.kubeconfig(user), self.kubeconfig_for(user, None).to_string())?;
        }
        self.write("tokens.csv", tokens)
    }

    fn start_etcd(&mut self, client_port: u16, peer_port: u16) -> Result<String> {
        let (client, peer) = (format!("http://127.0.0.1:{client_port}"), format!("http://127.0.0.1:{peer_port}"));
        let flags = format!(
            "--data-dir=etcd --unsafe-no-fsync --listen-client-urls={client} --advertise-client-urls={client}
             --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
        );
        self.spawn(ETCD, &flags)?;
        Ok(client)
    }

    fn start_api_server(&mut self, store: &str, port: u16, audit: Option<Audit>) -> Result<()> {
        // Aggregator routing keeps the server from dialling the cluster IP of a webhook or an APIService.
        let mut flags = format!(
            "--etcd-servers={store} --cert-dir=certs --bind-address=127.0.0.1 --advertise-address=127.0.0.1
             --secure-port={port} --endpoint-reconciler-type=none --enable-aggregator-routing
             --token-auth-file=tokens.csv --authorization-mode=RBAC
             --service-account-key-file=accounts.pub --service-account-signing-key-file=accounts.key
             --service-account-issuer=https://kubernetes.default.svc --service-cluster-ip-range=10.0.0.0/16
             --disable-admission-plugins=ServiceAccount --allow-privileged"
        );
        if let Some(level) = audit {
            let policy = json!({
                "apiVersion": "audit.k8s.io/v1",
                "kind": "Policy",
                "omitStages": ["RequestReceived", "ResponseStarted"],
                "rules": [{"level": format!("{level:?}"), "users": ["admin", "limited"]}, {"level": "None"}],
            });
            self.write("audit.json", policy.to_string())?;
            flags += " --audit-policy-file=audit.json --audit-log-path=audit.log";
        }
        self.spawn(API_SERVER, &flags)
    }

    fn start_controllers(&mut self) -> Result<()> {
        let flags = format!(
            "--kubeconfig=kubeconfig-manager --secure-port=0 --leader-elect=false
             --service-account-private-key-file=accounts.key --root-ca-file={AUTHORITY}"
        );
        self.spawn(CONTROLLER_MANAGER, &flags)
    }

    fn spawn(&mut self, program: Program, flags: &str) -> Result<()> {
        let log = self.log(program);
        let streams = Streams { stdin: Path::new("/dev/null"), stdout: &log, stderr: &log };
        let process = self.folder.start(program.path()?, streams, |command| {
            command.args(flags.split_whitespace());
        })?;
        self.processes.push((program, process));
        Ok(())
    }

    fn wait_for(&mut self, paths: &[&str]) -> Result<()> {
        let deadline = Instant::now() + START_LIMIT;
        loop {
            let api = self.api(User::Manager);
            let Err(error) = paths.iter().try_for_each(|path| api.get(path).map(drop)) else { return Ok(()) };
            let ended =
                self.processes.iter_mut().find_map(|(program, process)| process.status().ok()?.map(|_| *program));
            if let Some(program) = ended {
                bail!("{} ended early:\n{}", program.name(), self.end_of_log(program));
            }
            ensure!(Instant::now() < deadline, "not ready in time: {error:#}\n{}", self.end_of_log(API_SERVER));
            thread::sleep(Duration::from_millis(100));
        }
    }

    fn log(&self, program: Program) -> PathBuf {
        self.folder().join(program.name()).with_extension("log")
    }

    fn end_of_log(&self, program: Program) -> String {
        let log = fs::read_to_string(self.log(program)).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(20)..].join("\n")
    }

    fn write(&self, name: &str, content: String) -> Result<()> {
        Ok(fs::write(self.folder().join(name), content)?)
    }

    /// The folder with its data and logs.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The API server's URL.
    pub fn server(&self) -> &str {
        &self.server
    }

    /// The file with the certificate that the API server is known by.
    pub fn authority(&self) -> PathBuf {
        self.folder().join(AUTHORITY)
    }

    /// A user's bearer token.
    pub fn token(&self, user: User) -> String {
        let digest =
            aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, (self.secret.clone() + user.name()).as_bytes());
        digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// The path of a user's kubeconfig.
    pub fn kubeconfig(&self, user: User) -> PathBuf {
        self.folder().join(format!("kubeconfig-{}", user.name()))
    }

    /// The content of a kubeconfig whose cluster, user and context are all named `local`.
    pub fn kubeconfig_for(&self, user: User, namespace: Option<&str>) -> Value {
        let mut context = json!({"cluster": "local", "user": "local"});
        if let Some(namespace) = namespace {
            context["namespace"] = namespace.into();
        }
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "local",
            "clusters": [{"name": "local", "cluster": {"server": self.server, "certificate-authority": self.authority()}}],
            "users": [{"name": "local", "user": {"token": self.token(user)}}],
            "contexts": [{"name": "local", "context": context}],
        })
    }

    /// A new client that acts as a user.
    pub fn api(&self, user: User) -> Api {
        // Until the server has written its certificate, the client trusts nothing.
        Api::new(&self.server, &fs::read(self.authority()).unwrap_or_default(), &self.token(user))
    }

    /// The audit log so far. The server writes an event just after it has answered the request.
    pub fn audit_events(&self) -> Result<Vec<Value>> {
        let log = fs::read_to_string(self.folder().join("audit.log")).context("there is no audit log")?;
        log.split_inclusive('\n')
            .filter(|line| line.ends_with('\n'))
            .map(|line| Ok(serde_json::from_str(line)?))
            .collect()
    }
}

impl User {
    fn name(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::Limited => "limited",
            Self::Manager => "manager",
        }
    }
}

fn free_ports() -> Result<[u16; 3]> {
    let bind = || TcpListener::bind("127.0.0.1:0");
    let (a, b, c) = (bind()?, bind()?, bind()?);
    Ok([a.local_addr()?.port(), b.local_addr()?.port(), c.local_addr()?.port()])
}
