use serde::{Deserialize, Serialize};

macro_rules! remedies {
    ($($(#[$doc:meta])+ $variant:ident = $name:literal,)+) => {
        /// A setting or an operation that gets a caller past an error. Libraries name these, and never a flag.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Remedy {
            $($(#[$doc])+ $variant,)+
        }

        impl Remedy {
            /// Every remedy, so that a program can test that it has a name for each.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// What the libraries call it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }
    };
}

remedies! {
    // Connecting
    /// Name the kubeconfig file.
    Kubeconfig = "kubeconfig",
    /// Choose a context of the kubeconfig.
    Context = "context",
    /// Choose a cluster of the kubeconfig.
    Cluster = "cluster",
    /// Give the API server's URL.
    Server = "server",
    /// Give the name to expect in the server's certificate.
    TlsServerName = "tls_server_name",
    /// Name the user to act as.
    Impersonate = "impersonate",
    /// Set the time limit of one request.
    RequestTimeout = "request_timeout",
    /// Choose the namespace.
    Namespace = "namespace",
    // Repositories and registries
    /// Add a repository to the list.
    AddRepository = "Client::add",
    /// Show the list of repositories.
    ListRepositories = "Client::repositories",
    /// Replace a repository of the same name.
    ReplaceRepository = "replace",
    /// Download the repositories' indexes again.
    UpdateRepositories = "Client::refresh",
    /// Resolve a chart's dependencies anew.
    UpdateDependencies = "Dependencies::update",
    /// Log in to a registry.
    RegistryLogin = "Client::login",
    /// Give a user name and a password.
    Login = "Access::login",
    /// Send a repository's login to other hosts too.
    PassCredentials = "pass_credentials",
    /// Name the authorities to trust.
    CaFile = "ca_file",
    /// Talk to a registry without TLS.
    PlainHttp = "plain_http",
    // Applying
    /// Read the folders below a folder too.
    Recursive = "recursive",
    /// Take over fields that other managers own.
    ForceConflicts = "force_conflicts",
    /// Refuse to change what others have changed since the last apply.
    KeepDrift = "overwrite(false)",
    /// Delete an object that cannot change, and create it anew.
    Recreate = "recreate",
    /// Write the last-applied annotation where there is none.
    CreateAnnotation = "save_config",
    /// Name the namespace of the ApplySet's parent.
    ApplySetNamespace = "apply_set_namespace",
    /// Use server-side apply.
    ServerSide = "server_side(true)",
    /// Use client-side apply.
    ClientSide = "server_side(false)",
    /// Wait until the objects are ready.
    WaitUntilReady = "wait_until_ready",
    /// State when an object is ready, or leave it out of the wait.
    ReadyWhen = "Waiting::ready_when",
    /// Give a Pod that cannot start more time.
    StuckAfter = "Waiting::stuck_after",
    /// Let a container restart more often.
    MaxRestarts = "Waiting::max_restarts",
    /// Restart a workload's Pods.
    Restart = "a change of the Pod template",
    /// Expand a StatefulSet's PVCs, and replace it without its Pods.
    GrowVolumes = "grow_volumes",
    // Saved plans
    /// Seal a plan to a public key or with a passphrase.
    Seal = "a Seal",
    /// Open a sealed plan with its private key.
    Identity = "Key::identities",
    /// Open a sealed plan with its passphrase.
    Passphrase = "Key::passphrase",
    // Instances
    /// Add a document to the input.
    MoreInput = "Input::new",
    /// Apply plain manifests.
    Apply = "rk_apply",
    /// List the instances.
    ListInstances = "Instances::list_in",
    /// Delete a cluster of instances.
    DeleteInstances = "Instances::prepare_delete",
    /// Set the last-applied annotation, and nothing else.
    SetLastApplied = "Strategy::set_last_applied",
    /// Look at who owns an object's fields.
    Owners = "LiveObject::ownership",
    // Charts
    /// Render without checking the values against their schema.
    SkipSchemaValidation = "skip_schema_validation",
    /// Set a value, with its type guessed.
    Set = "set",
    /// Set a value as a string.
    SetString = "set_string",
    /// Take an archive whose digest differs from the index's.
    SkipDigestCheck = "skip_digest_check",
    // Releases
    /// Install a release that does not exist yet.
    Install = "install",
    /// Reuse the name of an uninstalled or failed release.
    Replace = "replace",
    /// Create the release's namespace.
    CreateNamespace = "create_namespace",
    /// Run no hooks.
    NoHooks = "hooks(false)",
    /// Leave the chart's CRDs alone.
    SkipCrds = "skip_crds",
    /// Write the chart's CRDs over the live ones.
    UpgradeCrds = "upgrade_crds",
    /// Adopt objects that are not the release's.
    TakeOwnership = "take_ownership",
    /// Go on although another run may hold the release.
    TakeOver = "take_over",
    /// Upgrade to a chart of another name.
    AllowOtherChart = "allow_other_chart",
    /// Replace generated passwords with new ones.
    RegenerateSecrets = "regenerate_secrets",
    /// Drop the previous revision's values.
    ResetValues = "reset_values",
    /// Take the chart's new defaults, and keep the values that were given.
    ResetThenReuseValues = "reset_then_reuse_values",
    /// Fail on values that otherwise get a warning.
    StrictValues = "strict_values",
    /// Show a release's values over its chart's defaults.
    GetValues = "computed_values",
    // Shared dependencies
    /// Offer a release as a provider.
    Share = "share",
    /// Offer a provider to other namespaces.
    ClusterScope = "scope(Scope::Cluster)",
    /// Give a sharing file.
    Sharing = "sharing",
    /// Install private copies of shared dependencies.
    NoSharing = "no_sharing",
    /// Choose the release that provides a dependency.
    Provider = "provider",
    /// Let an app change to another copy of a dependency.
    MoveDependencies = "move_dependencies",
    /// Change a provider although its consumers object.
    IgnoreConsumers = "ignore_consumers",
}
