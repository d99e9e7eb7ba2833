//! The flags that several commands share, spelt and parsed as kubectl's are.

mod global;
mod refused;
mod shared;
pub(crate) mod values;

use std::ffi::OsString;

pub(crate) use global::Global;
pub(crate) use refused::{explain_usage, instead_of_helm, instead_of_kubectl};
pub(crate) use shared::{Deleting, Filtering, Printing, Pruning, Running, ServerSide, Sources, Validating, Wait};

/// Flags that may come before the verb and take their value from the next word.
const TAKE_A_VALUE: [&str; 33] = [
    "--as",
    "--as-group",
    "--as-uid",
    "--cache-dir",
    "--certificate-authority",
    "--client-certificate",
    "--client-key",
    "--cluster",
    "--concurrency",
    "--context",
    "--field-manager",
    "--filename",
    "--kube-context",
    "--kubeconfig",
    "--kustomize",
    "--namespace",
    "--output",
    "--password",
    "--request-timeout",
    "--selector",
    "--server",
    "--tls-server-name",
    "--token",
    "--user",
    "--username",
    "--v",
    "-f",
    "-k",
    "-l",
    "-n",
    "-o",
    "-s",
    "-v",
];

/// kubectl takes any flag before the verb as well. This moves such flags behind it, and behind its sub-verb.
pub(crate) fn with_verb_first(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let mut verbs = 0;
    let mut position = 0;
    while let Some(word) = arguments.get(position).map(|word| word.to_string_lossy()) {
        let is_verb = if verbs == 0 {
            !word.starts_with('-')
        } else {
            (word.ends_with("-last-applied") && arguments[0] == "apply")
                || (!word.starts_with('-') && arguments[0] == "instances")
        };
        if is_verb && verbs < 2 {
            arguments[verbs..=position].rotate_right(1);
            verbs += 1;
        } else if word == "--" || !word.starts_with('-') {
            break;
        } else if TAKE_A_VALUE.contains(&word.as_ref()) {
            position += 1;
        }
        position += 1;
    }
    arguments
}

#[cfg(test)]
mod tests {
    #[test]
    fn flags_move_behind_the_verb_and_keep_their_order() {
        for (given, moved) in [
            ("-n apply --as-group a apply --as-group b -f x", "apply -n apply --as-group a --as-group b -f x"),
            ("--context=c apply -n a view-last-applied cm/x", "apply view-last-applied --context=c -n a cm/x"),
            ("apply -f set-last-applied", "apply -f set-last-applied"),
            ("-n a instances -f x diff", "instances diff -n a -f x"),
            ("--help", "--help"),
        ] {
            let words = super::with_verb_first(given.split(' ').map(Into::into).collect());
            assert_eq!(words.join(" ".as_ref()), moved);
        }
    }
}
