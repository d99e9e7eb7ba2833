//! A cluster of the kubeconfig, with the options laid over it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rk_http::{Address, Route, Trust};
use serde_json::{Map, Value};

use super::section::Section;
use super::{ConnectError, ConnectOptions, Environment};
use crate::transport::Pem;

const EXEC_EXTENSION: &str = "client.authentication.k8s.io/exec";

#[derive(Default)]
pub(super) struct Cluster<'a> {
    section: Option<Section<'a>>,
    pub(super) server: Option<String>,
    pub(super) authority: Option<Pem>,
    pub(super) disable_compression: bool,
    insecure: bool,
    tls_name: Option<String>,
    proxy: Option<String>,
    plugin_config: Value,
}

impl<'a> Cluster<'a> {
    pub(super) fn read(section: Section<'a>, options: &ConnectOptions) -> Result<Self, ConnectError> {
        let extension = section.list("extensions")?.into_iter().find(|item| item.value["name"] == EXEC_EXTENSION);
        Ok(Self {
            server: Some(options.server.clone().map_or_else(|| section.required_text("server"), Ok)?),
            authority: section.pem("certificate-authority")?,
            disable_compression: section.flag("disable-compression")?,
            insecure: section.flag("insecure-skip-tls-verify")?,
            tls_name: section.text("tls-server-name")?,
            proxy: section.text("proxy-url")?,
            plugin_config: extension.map(|item| item.value["extension"].clone()).unwrap_or_default(),
            section: Some(section),
        })
    }

    pub(super) fn overlay(&mut self, options: &ConnectOptions) {
        // A name for the certificate belongs to one server, and the two ways of trusting it exclude each other.
        if options.server.is_some() || options.tls_server_name.is_some() {
            self.tls_name.clone_from(&options.tls_server_name);
        }
        if options.insecure_skip_tls_verify || options.certificate_authority.is_some() {
            self.insecure = options.insecure_skip_tls_verify;
            self.authority = options.certificate_authority.clone().map(Pem::File);
        }
        self.server = options.server.clone().or(self.server.take());
        self.disable_compression |= options.disable_compression;
    }

    fn error(&self, message: String) -> ConnectError {
        match &self.section {
            Some(section) => section.error(message),
            None => ConnectError::new(message),
        }
    }

    pub(super) fn route(&self, server: &str, environment: &Environment) -> Result<Route, ConnectError> {
        let url = if server.contains("://") { server.to_owned() } else { format!("http://{server}") };
        let unusable = |what: &str, cause: rk_http::Error| self.error(format!("{what}: {cause}")).caused_by(cause);
        let server = Address::parse(&url).map_err(|cause| unusable("the server is no usable URL", cause))?;
        let proxy = match &self.proxy {
            Some(url) => Address::parse_proxy(url).map(Some).map_err(|cause| unusable("proxy-url is unusable", cause)),
            None => environment
                .proxies()
                .choose(&server)
                .map_err(|cause| ConnectError::new(cause.to_string()).caused_by(cause)),
        }?;
        let trust = if server.is_https() { self.trust()? } else { Trust::System };
        Ok(Route { proxy, trust, tls_name: self.tls_name.clone(), ..Route::to(server) })
    }

    fn trust(&self) -> Result<Trust, ConnectError> {
        match (&self.authority, self.insecure) {
            (None, false) => Ok(Trust::System),
            (None, true) => Ok(Trust::Anyone),
            (Some(_), true) => Err(self
                .error("certificate-authority and insecure-skip-tls-verify exclude each other".to_owned())
                .with_hint("remove one of them")),
            (Some(pem), false) => pem.trust().map_err(|why| self.error(format!("certificate-authority: {why}"))),
        }
    }

    /// What a credential plugin is told if it asks for `provideClusterInfo`.
    pub(super) fn describe(&self) -> Value {
        let authority = self.authority.as_ref().and_then(|pem| pem.read().ok());
        let optional = [
            ("server", self.server.clone().map(Value::from)),
            ("tls-server-name", self.tls_name.clone().map(Value::from)),
            ("insecure-skip-tls-verify", self.insecure.then_some(true.into())),
            ("certificate-authority-data", authority.map(|pem| STANDARD.encode(pem).into())),
            ("proxy-url", self.proxy.clone().map(Value::from)),
            ("disable-compression", self.disable_compression.then_some(true.into())),
            ("config", Some(self.plugin_config.clone())),
        ];
        Map::from_iter(optional.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)))).into()
    }
}
