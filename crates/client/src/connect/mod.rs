//! From options, kubeconfig files and the environment to a connection, by kubectl's rules.

mod cluster;
mod environment;
mod error;
mod exec;
mod kubeconfig;
mod oidc;
mod options;
mod section;
#[cfg(test)]
mod tests;
mod user;

use std::path::PathBuf;

use cluster::Cluster;
pub(crate) use environment::Environment;
pub use error::ConnectError;
use kubeconfig::Kubeconfig;
pub use options::ConnectOptions;
use options::KubeconfigSource;
use rk_http::Address;
use section::Section;
use user::User;

use crate::transport::{Connection, Credentials, Pem, Rate, Settings, Stored};

impl Connection {
    /// Reads the configuration. The server is not contacted, and no plugin run, before the first request.
    pub async fn open(options: &ConnectOptions) -> Result<Self, ConnectError> {
        Self::open_in(options, &Environment::of_process())
    }

    pub(crate) fn open_in(options: &ConnectOptions, environment: &Environment) -> Result<Self, ConnectError> {
        let config = Kubeconfig::load(options.kubeconfig.as_ref(), environment)?;
        let Selection { context, namespace, mut cluster, mut user } = Selection::new(&config, options)?;
        if cluster.server.is_none() && options.server.is_none() && !options.is_kubeconfig_data() {
            cluster.server = environment.in_cluster_server();
            cluster.authority = Some(Pem::File(environment.service_account.join("ca.crt")));
            if user.is_none() && !brings_credentials(options) {
                user.get_or_insert_default().token_file = Some(environment.service_account.join("token"));
            }
        }
        cluster.overlay(options);
        let user = user.unwrap_or_default().overlay(options);

        let server = cluster.server.as_deref().ok_or_else(|| config.no_server(context.as_deref()))?;
        let route = cluster.route(server, environment)?;
        let login = route.server.login();
        let credentials = if route.server.is_https() {
            user.credentials(&cluster, login, options, environment)?
        } else {
            // The user's credentials never travel in the clear, as to `kubectl proxy`.
            Credentials::new(Stored { login, ..Stored::default() }, None).map_err(ConnectError::new)?
        };
        Ok(Self::new(Settings {
            cache_dir: cache_dir(&route.server, options, environment),
            route,
            credentials,
            impersonation: user.impersonation()?,
            compress: !cluster.disable_compression,
            timeout: options.request_timeout,
            rate: options.rate_limit.and_then(|(per_second, burst)| Rate::new(per_second, burst)),
            namespace: options.or_default(options.namespace.clone().or(namespace), environment),
            namespace_is_explicit: options.namespace.is_some(),
        }))
    }
}

impl ConnectOptions {
    /// The namespace that a connection would have. This needs no cluster to be configured, and contacts none.
    pub fn resolve_namespace(&self) -> Result<String, ConnectError> {
        if let Some(namespace) = &self.namespace {
            return Ok(namespace.clone());
        }
        let environment = Environment::of_process();
        let config = Kubeconfig::load(self.kubeconfig.as_ref(), &environment)?;
        let namespace = self.context_in(&config)?.map_or(Ok(None), |(_, context)| context.text("namespace"))?;
        Ok(self.or_default(namespace, &environment))
    }

    fn is_kubeconfig_data(&self) -> bool {
        matches!(self.kubeconfig, Some(KubeconfigSource::Data(_)))
    }

    fn or_default(&self, mut namespace: Option<String>, environment: &Environment) -> String {
        if namespace.is_none() && !self.is_kubeconfig_data() {
            namespace = environment.in_cluster_namespace();
        }
        namespace.unwrap_or_else(|| "default".to_owned())
    }

    /// The name and the entry of the context that counts, if any does.
    fn context_in<'a>(&self, config: &'a Kubeconfig) -> Result<Option<(String, Section<'a>)>, ConnectError> {
        let Some(name) = self.context.clone().or(config.current_context()?) else { return Ok(None) };
        let section = config.entry("context", &name)?.ok_or_else(|| config.no_such("context", &name))?;
        Ok(Some((name, section)))
    }
}

/// The entries of the kubeconfig that the options and the current context choose.
struct Selection<'a> {
    context: Option<String>,
    namespace: Option<String>,
    cluster: Cluster<'a>,
    user: Option<User<'a>>,
}

impl<'a> Selection<'a> {
    fn new(config: &'a Kubeconfig, options: &ConnectOptions) -> Result<Self, ConnectError> {
        let entry =
            |kind: &str, name: Option<&String>, may_be_missing: bool| -> Result<Option<Section<'a>>, ConnectError> {
                let Some(name) = name else { return Ok(None) };
                match config.entry(kind, name)? {
                    None if !may_be_missing => Err(config.no_such(kind, name)),
                    entry => Ok(entry),
                }
            };
        let (context, section) = options.context_in(config)?.unzip();
        let of_context = |key| section.as_ref().map_or(Ok(None), |section| section.text(key));

        // A context may name an entry that is not there, as long as nothing is needed from it.
        let name = options.cluster.clone().or(of_context("cluster")?);
        let cluster = entry("cluster", name.as_ref(), options.cluster.is_none() && options.server.is_some())?;
        let cluster = cluster.map(|section| Cluster::read(section, options)).transpose()?.unwrap_or_default();
        let is_plain = options.server.as_ref().or(cluster.server.as_ref()).is_some_and(|it| it.starts_with("http://"));
        let name = options.user.clone().or(of_context("user")?);
        let user = entry("user", name.as_ref(), options.user.is_none() && (is_plain || brings_credentials(options)))?;

        Ok(Self { namespace: of_context("namespace")?, context, cluster, user: user.map(User::read).transpose()? })
    }
}

fn brings_credentials(options: &ConnectOptions) -> bool {
    options.token.is_some() || options.username.is_some() || options.client_certificate.is_some()
}

fn cache_dir(server: &Address, options: &ConnectOptions, environment: &Environment) -> Option<PathBuf> {
    let root = options.cache_dir.clone().or_else(|| environment.variable("KUBECACHEDIR").map(PathBuf::from));
    let root = root.or_else(|| Some(environment.home.as_ref()?.join(".kube").join("cache")))?;
    let name = format!("{}_{}{}", server.host(), server.port(), server.url().path().trim_end_matches('/'));
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '.' | '-'), "_");
    (!root.as_os_str().is_empty()).then(|| root.join("rk").join(name))
}
