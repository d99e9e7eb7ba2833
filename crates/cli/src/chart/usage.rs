//! Help, and mistakes on the command line. Scripts probe for a flag or a plugin by Helm's words for those.

use clap::error::{ContextKind, ErrorKind};

use crate::diagnostic::Diagnostic;
use crate::{flags, terminal};

/// Prints the help or the mistake, and tells whether there is a mistake.
pub(super) fn explain(error: &clap::Error) -> bool {
    let text = error.render().to_string();
    // Helm takes a bare `helm` or `helm repo` for a request for help, and scripts test with it that Helm is there.
    if error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        terminal::print(text);
        return false;
    }
    let Some((headline, advice)) = text.strip_prefix("error: ").and_then(|text| text.split_once('\n')) else {
        // Help that cannot be printed has no reader.
        drop(error.print());
        return error.use_stderr();
    };
    let culprit = error.get(ContextKind::InvalidSubcommand).or(error.get(ContextKind::InvalidArg));
    let culprit = culprit.map(ToString::to_string).unwrap_or_default();
    let (headline, is_unknown) = match error.kind() {
        ErrorKind::UnknownArgument if culprit.starts_with("--") => (format!("unknown flag: {culprit}"), true),
        ErrorKind::UnknownArgument if culprit.starts_with('-') => (format!("unknown shorthand flag: {culprit}"), true),
        ErrorKind::InvalidSubcommand => (format!("unknown command {culprit:?} for \"helm\""), true),
        _ => (headline.to_owned(), false),
    };
    match flags::instead_of_helm(&culprit).filter(|_| is_unknown) {
        Some(hint) => Diagnostic::error(headline).hint(hint).print(),
        None => {
            Diagnostic::error(headline).print();
            terminal::say(&terminal::harmless(advice.trim_end()));
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use crate::flags::Line;

    fn read(line: &str) -> Line {
        Line::read(&crate::chart::parser(), line.split(' ').map(Into::into).collect())
    }

    fn respelled(line: Line) -> std::ffi::OsString {
        line.to_words().join(" ".as_ref())
    }

    #[test]
    fn the_command_comes_first_and_each_value_is_joined_to_its_flag() {
        for (given, expected) in [
            ("--version 1.0.0 show chart x", "show chart --version=1.0.0 x"),
            ("--repo=u upgrade -i r c", "upgrade --repo=u -i r c"),
            ("--set upgrade template r c", "template --set=upgrade r c"),
            ("-n list --wait --timeout 5m upgrade r c", "upgrade -n=list --wait --timeout=5m r c"),
            ("--atomic upgrade r c", "upgrade --atomic r c"),
            ("get -o json values r", "get values -o=json r"),
            ("ls -Af -x", "list -Af=-x"),
            ("list -ojson -q=true", "list -ojson -q=true"),
            ("install r c --description --set -f -", "install r c --description=--set -f=-"),
            ("template -- --set x", "template -- --set x"),
            ("-- list", "-- list"),
            ("--debug other list", "--debug other list"),
            ("--no-such x list", "list --no-such x"),
            ("template list c --set", "template list c --set"),
            ("help get values", "help get values"),
        ] {
            assert_eq!(respelled(read(given)), expected);
        }
    }

    #[test]
    fn an_unknown_flag_is_dropped_with_what_may_be_its_value() {
        let line = read("upgrade --a=1 r c --b 2 --c --set x=y").without_unknown_flags();
        assert_eq!(respelled(line), "upgrade r c --set=x=y");
    }
}
