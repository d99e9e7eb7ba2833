use std::time::Duration;

use clap::Args;
use rk_apply::ConnectOptions;

use super::values::{self, Switch};

/// kubectl's global flags. An empty value counts as none, as scripts with unset variables expect.
#[derive(Args)]
#[command(next_help_heading = "Connection")]
pub(crate) struct Global {
    /// The kubeconfig file, in place of $KUBECONFIG and ~/.kube/config
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<String>,
    /// The kubeconfig context
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
    /// The kubeconfig cluster
    #[arg(long, global = true, value_name = "NAME")]
    cluster: Option<String>,
    /// The kubeconfig user
    #[arg(long, global = true, value_name = "NAME")]
    user: Option<String>,
    /// The namespace of objects that name none; others must agree with it
    #[arg(short, long, global = true, value_name = "NAME")]
    namespace: Option<String>,
    /// The API server's address
    #[arg(short, long, global = true, value_name = "URL")]
    server: Option<String>,
    /// A bearer token
    #[arg(long, global = true, allow_hyphen_values = true)]
    token: Option<String>,
    /// A user name for basic authentication
    #[arg(long, global = true)]
    username: Option<String>,
    /// Its password
    #[arg(long, global = true, allow_hyphen_values = true)]
    password: Option<String>,
    /// The certificate of the authority that signed the server's
    #[arg(long, global = true, value_name = "FILE")]
    certificate_authority: Option<String>,
    /// A client certificate
    #[arg(long, global = true, value_name = "FILE")]
    client_certificate: Option<String>,
    /// Its key
    #[arg(long, global = true, value_name = "FILE")]
    client_key: Option<String>,
    /// Trust any server certificate
    #[arg(long, global = true, switch(false))]
    insecure_skip_tls_verify: bool,
    /// The name to expect in the server's certificate
    #[arg(long, global = true, value_name = "NAME")]
    tls_server_name: Option<String>,
    /// The user to impersonate
    #[arg(long = "as", global = true, value_name = "USER")]
    as_user: Option<String>,
    /// A group to impersonate; may be repeated
    #[arg(long, global = true, value_name = "GROUP")]
    as_group: Vec<String>,
    /// The UID to impersonate
    #[arg(long, global = true, value_name = "UID")]
    as_uid: Option<String>,
    /// How long one request may take; 0 is no limit
    #[arg(long, global = true, value_name = "DURATION", value_parser = values::seconds_or_duration)]
    request_timeout: Option<Duration>,
    /// Ask for uncompressed answers
    #[arg(long, global = true, switch(false))]
    disable_compression: bool,
    /// Where schemas are cached, in place of ~/.kube/cache
    #[arg(long, global = true, value_name = "FOLDER")]
    cache_dir: Option<String>,
    /// Exit with a failure if the server sent a warning
    #[arg(long, global = true, switch(false))]
    pub(crate) warnings_as_errors: bool,
    /// Log to standard error: the run's phases from 1, every request from 6
    #[arg(
        short = 'v',
        long = "v",
        global = true,
        value_name = "LEVEL",
        default_value_t = 0,
        hide_default_value = true
    )]
    pub(crate) verbosity: u8,
}

impl Global {
    pub(crate) fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref().filter(|name| !name.is_empty())
    }

    pub(crate) fn connect_options(&self) -> ConnectOptions {
        type Setter = fn(ConnectOptions, String) -> ConnectOptions;
        let texts: [(&Option<String>, Setter); 16] = [
            (&self.kubeconfig, ConnectOptions::kubeconfig),
            (&self.context, ConnectOptions::context),
            (&self.cluster, ConnectOptions::cluster),
            (&self.user, ConnectOptions::user),
            (&self.namespace, ConnectOptions::namespace),
            (&self.server, ConnectOptions::server),
            (&self.token, ConnectOptions::token),
            (&self.username, ConnectOptions::username),
            (&self.password, ConnectOptions::password),
            (&self.certificate_authority, ConnectOptions::certificate_authority),
            (&self.client_certificate, ConnectOptions::client_certificate),
            (&self.client_key, ConnectOptions::client_key),
            (&self.tls_server_name, ConnectOptions::tls_server_name),
            (&self.as_user, ConnectOptions::as_user),
            (&self.as_uid, ConnectOptions::as_uid),
            (&self.cache_dir, ConnectOptions::cache_dir),
        ];
        let mut options = self.as_group.iter().fold(ConnectOptions::default(), ConnectOptions::as_group);
        for (value, set) in texts {
            options = value.iter().filter(|value| !value.is_empty()).cloned().fold(options, set);
        }
        if self.insecure_skip_tls_verify {
            options = options.insecure_skip_tls_verify(true);
        }
        if self.disable_compression {
            options = options.disable_compression(true);
        }
        self.request_timeout.into_iter().filter(|limit| !limit.is_zero()).fold(options, ConnectOptions::request_timeout)
    }
}
