//! The flag or command that stands for each remedy which a library suggests.

use std::sync::OnceLock;

use rk_core::{Hint, Remedy};

/// Whose flags the running command has.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Dialect {
    Kubectl,
    Helm,
}

static DIALECT: OnceLock<Dialect> = OnceLock::new();

pub(crate) fn speak(dialect: Dialect) {
    DIALECT.get_or_init(|| dialect);
}

pub(crate) fn dialect() -> Dialect {
    *DIALECT.get().unwrap_or(&Dialect::Kubectl)
}

/// A hint in the running command's flags, or `None` if it needs one that the command does not have.
pub(crate) fn spell(hint: &Hint) -> Option<String> {
    hint.spell(|remedy| spelling(remedy, dialect()))
}

fn spelling(remedy: Remedy, dialect: Dialect) -> Option<&'static str> {
    let both = |flag| (Some(flag), Some(flag));
    let (kubectl, helm) = match remedy {
        Remedy::Kubeconfig => both("--kubeconfig"),
        Remedy::Context => (Some("--context"), Some("--kube-context")),
        Remedy::Cluster => (Some("--cluster"), None),
        Remedy::Server => (Some("--server"), Some("--kube-apiserver")),
        Remedy::TlsServerName => (Some("--tls-server-name"), Some("--kube-tls-server-name")),
        Remedy::Impersonate => (Some("--as"), Some("--kube-as-user")),
        Remedy::RequestTimeout => (Some("--request-timeout"), None),
        Remedy::Namespace => both("--namespace"),
        Remedy::AddRepository => (None, Some("`rk chart repo add NAME URL`")),
        Remedy::ListRepositories => (None, Some("`repo list`")),
        Remedy::ReplaceRepository => (None, Some("--force-update")),
        Remedy::UpdateRepositories => (None, Some("`rk chart repo update`")),
        Remedy::UpdateDependencies => (None, Some("`rk chart dependency update`")),
        Remedy::RegistryLogin => (None, Some("`rk chart registry login`")),
        Remedy::Login => (None, Some("--username and --password")),
        Remedy::PassCredentials => (None, Some("--pass-credentials")),
        Remedy::CaFile => (None, Some("--ca-file")),
        Remedy::PlainHttp => (None, Some("--plain-http")),
        Remedy::Recursive => (Some("-R"), None),
        Remedy::ForceConflicts => both("--force-conflicts"),
        Remedy::KeepDrift => (Some("--overwrite=false"), None),
        Remedy::Recreate => (Some("--force"), None),
        Remedy::CreateAnnotation => (Some("--create-annotation"), None),
        Remedy::ApplySetNamespace => (Some("--applyset-namespace"), None),
        Remedy::SetLastApplied => (Some("`apply set-last-applied`"), None),
        Remedy::Owners => both("`rk owners`"),
        Remedy::ServerSide => (Some("--server-side"), Some("--server-side=true")),
        Remedy::ClientSide => both("--server-side=false"),
        Remedy::WaitUntilReady => (Some("--wait=ready"), Some("--wait")),
        Remedy::ReadyWhen => both("--ready-when"),
        Remedy::StuckAfter => both("--stuck-after"),
        Remedy::MaxRestarts => both("--max-restarts"),
        Remedy::Restart => both("`rk rollout restart`"),
        Remedy::GrowVolumes => both("--grow-volumes"),
        Remedy::Seal => both("an age public key in --recipient, or a passphrase in RK_PLAN_PASSPHRASE"),
        Remedy::Identity => (Some("--identity"), None),
        Remedy::Passphrase => (Some("RK_PLAN_PASSPHRASE"), None),
        Remedy::MoreInput => (Some("another -f"), None),
        Remedy::Apply => (Some("`rk apply`"), None),
        Remedy::ListInstances => (Some("`rk instances list`"), None),
        Remedy::DeleteInstances => (Some("`rk instances delete`"), None),
        Remedy::SkipSchemaValidation => (None, Some("--skip-schema-validation")),
        Remedy::Set => (None, Some("--set")),
        Remedy::SetString => (None, Some("--set-string")),
        Remedy::SkipDigestCheck => (None, Some("--skip-digest-check or RK_SKIP_DIGEST_CHECK=true")),
        Remedy::Install => (None, Some("--install")),
        Remedy::Replace => (None, Some("--replace")),
        Remedy::CreateNamespace => (None, Some("--create-namespace")),
        Remedy::NoHooks => (None, Some("--no-hooks")),
        Remedy::SkipCrds => (None, Some("--skip-crds")),
        Remedy::UpgradeCrds => (None, Some("--upgrade-crds")),
        Remedy::TakeOwnership => (None, Some("--take-ownership")),
        Remedy::TakeOver => (None, Some("--take-over")),
        Remedy::AllowOtherChart => (None, Some("--allow-other-chart")),
        Remedy::RegenerateSecrets => (None, Some("--regenerate-secrets")),
        Remedy::ResetValues => (None, Some("--reset-values")),
        Remedy::ResetThenReuseValues => (None, Some("--reset-then-reuse-values")),
        Remedy::StrictValues => (None, Some("--strict-values")),
        Remedy::GetValues => (None, Some("rk chart get values --all")),
        Remedy::Share => (None, Some("rk chart share")),
        Remedy::ClusterScope => (None, Some("--scope cluster")),
        Remedy::Sharing => (None, Some("--sharing")),
        Remedy::NoSharing => (None, Some("--no-sharing")),
        Remedy::Provider => (None, Some("--provider")),
        Remedy::MoveDependencies => (None, Some("--move-dependencies")),
        Remedy::IgnoreConsumers => (None, Some("--ignore-consumers")),
        _ => (None, None),
    };
    match dialect {
        Dialect::Kubectl => kubectl,
        Dialect::Helm => helm,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn takes(command: &clap::Command, flag: &str) -> bool {
        let is_it = |argument: &clap::Arg| {
            argument.get_long().is_some_and(|long| flag == format!("--{long}"))
                || argument.get_short().is_some_and(|short| flag == format!("-{short}"))
        };
        command.get_arguments().any(is_it) || command.get_subcommands().any(|command| takes(command, flag))
    }

    #[test]
    fn every_remedy_is_spelled_as_a_flag_that_its_commands_take() {
        let mut parsers = [(Dialect::Kubectl, crate::commands::parser()), (Dialect::Helm, crate::chart::parser())];
        parsers.iter_mut().for_each(|(_, parser)| parser.build());
        for &remedy in Remedy::ALL {
            assert!(parsers.iter().any(|(dialect, _)| spelling(remedy, *dialect).is_some()), "{remedy:?} has no flag");
            for (dialect, parser) in &parsers {
                let words = spelling(remedy, *dialect).unwrap_or_default().split([' ', '=', ',']);
                for flag in words.filter(|word| word.starts_with('-')) {
                    assert!(takes(parser, flag), "{dialect:?} has no {flag} for {remedy:?}");
                }
            }
        }
    }
}
