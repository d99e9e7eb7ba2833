//! From the words of a command line to the verb to run, or to whoever else they are for.

use std::ffi::OsString;
use std::process::ExitCode;

use super::Cli;
use crate::diagnostic::Diagnostic;
use crate::flags::{self, Line, kuberc, stray};
use crate::kubectl;

pub(crate) enum Parsed {
    Verb(Box<Cli>),
    /// The words for `rk chart`.
    Chart(Vec<OsString>),
    /// Help or an error has been printed.
    Done(ExitCode),
}

/// Linked `as_kubectl`, rk hands the real one whatever it would refuse. Nothing has been read or printed by then.
pub(crate) fn parse(words: &[OsString], as_kubectl: bool) -> Parsed {
    let root = super::parser();
    let line = Line::read(&root, words.to_vec());
    if line.is_command("chart") {
        return Parsed::Chart(line.to_words().split_off(1));
    }
    if as_kubectl
        && is_about_the_program(&line)
        && let Some(status) = kubectl::hand_over(words)
    {
        return Parsed::Done(status);
    }
    let failure = super::failure(line.command.last().is_some_and(|verb| verb == "diff"));
    let refuse = |explain: &dyn Fn()| {
        Parsed::Done(as_kubectl.then(|| kubectl::hand_over(words)).flatten().unwrap_or_else(|| {
            explain();
            if as_kubectl {
                Diagnostic::error("this kubectl is rk, and there is no other kubectl on PATH to hand the command to")
                    .hint("install kubectl in a folder that comes later in PATH")
                    .print();
            }
            failure
        }))
    };
    let stop = |slip: Diagnostic| {
        slip.print();
        Parsed::Done(failure)
    };

    let mut warnings = Vec::new();
    let mut line = match kuberc::follow(&root, line, &mut warnings) {
        Ok(line) => line,
        Err(error) => return refuse(&|| Diagnostic::from(&error).print()),
    };
    if let Some(slip) = stray::detached_cascade(&line).or_else(|| stray::switched_off_for_a_plan(&line)) {
        return stop(slip);
    }
    match line.parse::<Cli>() {
        Ok(cli) => {
            warnings.iter().for_each(Diagnostic::print);
            Parsed::Verb(Box::new(cli))
        }
        Err(help) if !help.use_stderr() => {
            flags::explain_usage(&help, flags::instead_of_kubectl);
            Parsed::Done(ExitCode::SUCCESS)
        }
        // kubectl would fail too, and not say why.
        Err(_) if let Some(slip) = stray::slip(&line) => stop(slip),
        Err(usage) => refuse(&|| {
            warnings.iter().for_each(Diagnostic::print);
            match stray::unwanted(&line) {
                Some(unwanted) => unwanted.print(),
                None => _ = flags::explain_usage(&usage, flags::instead_of_kubectl),
            }
        }),
    }
}

/// rk has these commands too, but whoever asks kubectl for them wants kubectl's answer.
fn is_about_the_program(line: &Line) -> bool {
    let is_help = line.command.is_empty() && line.operands().next().is_none_or(|word| word == "help");
    is_help || line.is_command("version") || line.is_command("completion")
}

#[cfg(test)]
mod tests {
    use crate::flags::Line;

    #[test]
    fn flags_move_behind_the_verb_and_keep_their_order() {
        for (given, moved) in [
            ("-n apply --as-group a apply --as-group b -f x", "apply -n=apply --as-group=a --as-group=b -f=x"),
            ("--context=c apply -n a view-last-applied cm/x", "apply view-last-applied --context=c -n=a cm/x"),
            ("apply -f set-last-applied", "apply -f=set-last-applied"),
            ("-n a instances -f x diff", "instances diff -n=a -f=x"),
            ("--timeout 30s --server-side apply -Rf x", "apply --timeout=30s --server-side -Rf=x"),
            ("-Rf delete apply", "apply -Rf=delete"),
            ("-napply delete -- -x", "delete -napply -- -x"),
            ("get -n a delete", "get -n=a delete"),
            ("--kube-context c --debug chart list", "chart --kube-context c --debug list"),
            ("--help", "--help"),
        ] {
            let line = Line::read(&crate::commands::parser(), given.split(' ').map(Into::into).collect());
            assert_eq!(line.to_words().join(" ".as_ref()), moved);
        }
    }
}
