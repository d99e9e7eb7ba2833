//! Words that would not do what they were meant to: what a shell made of a pattern, or a flag's value after a space.

use clap::{Arg, Command};

use super::line::{Line, Spelling, Word};
use super::values::boolean;
use crate::diagnostic::Diagnostic;

/// The slip behind the first operand of a line that cannot be parsed.
pub(crate) fn slip(line: &Line) -> Option<Diagnostic> {
    let first = line.words.iter().position(|word| matches!(word, Word::Operand(_)))?;
    match line.words.get(first.checked_sub(1)?..=first)? {
        [flag, Word::Operand(word)] if ends_in(flag, "filename") => {
            Some(Diagnostic::error(format!("unexpected argument {word:?}: -f takes one path")).hint(
                "if the shell expanded a pattern, put it in quotes, as in -f '*.yaml'; or give each path its own -f",
            ))
        }
        pair => detached_value(line, pair),
    }
}

/// `delete job x --cascade orphan` parses, as a job called "orphan", and would delete what was meant to stay.
pub(crate) fn detached_cascade(line: &Line) -> Option<Diagnostic> {
    line.words.windows(2).filter(|pair| ends_in(&pair[0], "cascade")).find_map(|pair| detached_value(line, pair))
}

/// Once parsed, `--atomic=false` cannot be told from no flag, and the plan's own setting would silently stand.
pub(crate) fn switched_off_for_a_plan(line: &Line) -> Option<Diagnostic> {
    line.given("plan")?;
    let is_off = |flag: &&str| {
        let value = line.given(flag).and_then(|spelling| spelling.value.as_ref()?.to_str());
        value.is_some_and(|value| boolean(value) == Ok(false))
    };
    let flag = ["atomic", "check-first", "wait"].into_iter().find(is_off)?;
    Some(Diagnostic::error(format!("--{flag}=false cannot be used with --plan")).hint("make the plan without it"))
}

fn ends_in(word: &Word, long: &str) -> bool {
    matches!(word, Word::Flag(_, spelling) if spelling.names.last().is_some_and(|name| name == long))
}

fn detached_value(line: &Line, pair: &[Word]) -> Option<Diagnostic> {
    let [Word::Flag(_, Spelling { names, value: None, .. }), Word::Operand(word)] = pair else { return None };
    let (long, word) = (names.last()?, word.to_str()?);
    let flag = line.flag(long).filter(|flag| flag.is_require_equals_set())?;
    let alone = Command::new("").arg(Arg::new("flag").long("flag").value_parser(flag.get_value_parser().clone()));
    alone.try_get_matches_from(["", "--flag", word]).is_ok().then(|| {
        Diagnostic::error(format!("unexpected argument {word:?}: --{long} takes its value only after an equals sign"))
            .hint(format!("write --{long}={word}"))
    })
}

/// For a command that takes no operands, of which clap would speak of subcommands or of values.
pub(crate) fn unwanted(line: &Line) -> Option<Diagnostic> {
    let Some(Word::Operand(word)) = line.words.iter().find(|word| !matches!(word, Word::Flag(..))) else { return None };
    let hint = if line.is_command("create") {
        format!(
            "rk creates the objects of manifests: pass them with -f or -k, or use kubectl create {}",
            word.display()
        )
    } else if ["apply", "diff", "replace"].iter().any(|verb| line.is_command(verb)) {
        "pass manifests with -f or -k".into()
    } else {
        return None;
    };
    Some(Diagnostic::error(format!("unexpected argument {word:?}")).hint(hint))
}
