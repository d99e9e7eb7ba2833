//! The flags and commands of kubectl and Helm that rk lacks, and what to use in their place.

use clap::error::{ContextKind, ErrorKind};

use crate::diagnostic::Diagnostic;

/// Prints help, or what is wrong with the command line. Tells whether something is wrong.
pub(crate) fn explain_usage(error: &clap::Error, instead: fn(&str) -> Option<String>) -> bool {
    let unknown = match error.kind() {
        ErrorKind::UnknownArgument => error.get(ContextKind::InvalidArg).map(|flag| ("this command has no flag", flag)),
        ErrorKind::InvalidSubcommand => error.get(ContextKind::InvalidSubcommand).map(|it| ("there is no command", it)),
        _ => None,
    };
    match unknown.and_then(|(lack, word)| Some((format!("{lack} {word}"), instead(&word.to_string())?))) {
        Some((lack, hint)) => Diagnostic::error(lack).hint(hint).print(),
        // Help that cannot be printed has no reader.
        None => drop(error.print()),
    }
    error.use_stderr()
}

pub(crate) fn instead_of_helm(word: &str) -> Option<String> {
    match word {
        "--no-descriptions" => Some("leave it out".into()),
        _ => None,
    }
}

pub(super) fn is_only_kubectls(verb: &str) -> bool {
    const VERBS: &str = "alpha annotate api-resources api-versions attach auth autoscale certificate cluster-info \
        config cordon cp debug describe drain edit events exec explain expose get label logs options patch \
        plugin port-forward proxy run scale set taint top uncordon";
    VERBS.split(' ').any(|known| known == verb)
}

pub(crate) fn instead_of_kubectl(word: &str) -> Option<String> {
    const HELM: &str = "dependency history install lint list package pull push registry repo rollback search show \
        status template test uninstall upgrade verify";
    if is_only_kubectls(word) {
        Some(format!("rk works on manifests and charts; use kubectl {word}"))
    } else if HELM.split(' ').any(|command| command == word) {
        Some(format!("for charts, use rk chart {word}"))
    } else {
        instead_of_flag(word).map(Into::into)
    }
}

fn instead_of_flag(flag: &str) -> Option<&'static str> {
    Some(match flag.split('=').next()? {
        "--windows-line-endings" => "it is for --edit; edit the file, then pass it with -f",
        "--template" | "--allow-missing-template-keys" | "--show-managed-fields" => "it prints no object; leave it out",
        "--record" => "set the annotation kubernetes.io/change-cause in the manifest",
        "--raw" => "rk works on manifests; use kubectl or curl for raw requests",
        "--edit" => "edit the file, then pass it with -f",
        "--all" | "--all-namespaces" | "-A" | "--field-selector" => "rk works on the objects that -f or -k name",
        "--prune-whitelist" => "it is now called --prune-allowlist",
        "--match-server-version" => "rk works with any supported server version; leave it out",
        "--profile" | "--profile-output" | "--vmodule" | "--log-flush-frequency" => {
            "use -v=6 to see each request and its time"
        }
        _ => return None,
    })
}
