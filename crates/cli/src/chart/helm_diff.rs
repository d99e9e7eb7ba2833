//! `diff upgrade`, the command of the helm-diff plugin. Its callers take the exit status 2 for "there are changes".

use std::ffi::OsString;

use crate::diagnostic::Diagnostic;

/// Whether the first two words that are no flags are `diff` and `upgrade`. The flags need not be known ones.
pub(super) fn is_spelled(arguments: &[OsString]) -> bool {
    const OFTEN_GIVEN_A_NAME: [&str; 3] = ["-n", "--namespace", "--kube-context"];
    let mut words = arguments.iter().map(|word| word.to_string_lossy()).peekable();
    let mut wanted = ["diff", "upgrade"].as_slice();
    while let (Some(word), Some((verb, rest))) = (words.next(), wanted.split_first()) {
        if word == *verb {
            wanted = rest;
        } else if !word.starts_with('-') {
            return false;
        } else if !word.contains('=') {
            words.next_if(|next| OFTEN_GIVEN_A_NAME.contains(&&*word) || next != verb && !next.starts_with('-'));
        }
    }
    wanted.is_empty()
}

pub(super) fn refusal() -> Diagnostic {
    Diagnostic::error("`diff upgrade` is the helm-diff plugin's command, which rk does not have")
        .hint("use `rk chart diff NAME CHART`, which exits with 0 for no change, 1 for a change and 2 for trouble")
}

#[cfg(test)]
mod tests {
    #[test]
    fn flags_may_stand_anywhere() {
        for (line, expected) in [
            ("diff upgrade r chart", true),
            ("--kube-context diff --debug diff --context 3 --no-color upgrade", true),
            ("diff -n upgrade r chart", false),
            ("diff r upgrade", false),
            ("upgrade diff chart", false),
            ("diff", false),
        ] {
            assert_eq!(super::is_spelled(&Vec::from_iter(line.split(' ').map(Into::into))), expected, "{line}");
        }
    }
}
