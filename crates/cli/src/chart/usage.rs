//! Help, and mistakes on the command line. Scripts probe for a flag or a plugin by Helm's words for those.

use clap::error::{ContextKind, ErrorKind};

use crate::diagnostic::Diagnostic;
use crate::{flags, terminal};

/// Prints the help or the mistake, and tells whether there is a mistake.
pub(super) fn explain(error: &clap::Error) -> bool {
    let text = error.render().to_string();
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
