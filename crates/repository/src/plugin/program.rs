//! A plugin's command line: choosing the one for this machine, and filling in its variables. No shell is involved.

use std::env::consts::{ARCH, OS};
use std::ffi::OsString;
use std::sync::LazyLock;

use regex::Regex;

use super::field::Field;
use crate::Result;

#[derive(Clone, Default)]
pub(super) struct Program {
    os: String,
    arch: String,
    name: String,
    arguments: Vec<String>,
    keeps_arguments: bool,
}

impl Program {
    /// Splits at each space, and knows no quotes.
    pub(super) fn line(command: &str) -> Option<Self> {
        // A block scalar ends in a line break, which is no part of the last word.
        let mut words = command.trim_end_matches('\n').split(' ').map(str::to_owned);
        let name = words.next().filter(|name| !name.is_empty())?;
        Some(Self { name, arguments: words.collect(), ..Self::default() })
    }

    pub(super) fn script(text: String) -> Self {
        Self { name: "sh".into(), arguments: vec!["-c".into(), text], ..Self::default() }.verbatim()
    }

    /// An entry of `platformCommand`.
    pub(super) fn read(entry: &Field) -> Result<Self> {
        entry.keys()?;
        let mut program = Self::line(&entry.get("command").text()?).unwrap_or_default();
        program.arguments.extend(entry.get("args").each(Field::text)?);
        Ok(Self { os: entry.get("os").text()?, arch: entry.get("arch").text()?, ..program })
    }

    /// Leaves the variables in the arguments as they are.
    pub(super) fn verbatim(self) -> Self {
        Self { keeps_arguments: true, ..self }
    }

    pub(super) fn for_this_machine(programs: Vec<Self>) -> Option<Self> {
        let os = if OS == "macos" { "darwin" } else { OS };
        let names = [("x86_64", "amd64"), ("aarch64", "arm64"), ("x86", "386"), ("powerpc64", "ppc64le")];
        Self::choose(programs, os, names.iter().find(|it| it.0 == ARCH).map_or(ARCH, |it| it.1))
    }

    /// As in Helm, an entry that names only an architecture is never taken.
    fn choose(programs: Vec<Self>, os: &str, arch: &str) -> Option<Self> {
        let first = |(os, arch): (&str, &str)| {
            programs.iter().find(|it| it.os.eq_ignore_ascii_case(os) && it.arch.eq_ignore_ascii_case(arch))
        };
        [(os, arch), (os, ""), ("", "")].into_iter().find_map(first).filter(|it| !it.name.is_empty()).cloned()
    }

    /// The program and its arguments.
    pub(super) fn words(&self, variable: &dyn Fn(&str) -> Option<OsString>) -> (OsString, Vec<OsString>) {
        let argument = |word: &String| if self.keeps_arguments { word.into() } else { expand(word, variable) };
        (expand(&self.name, variable), self.arguments.iter().map(argument).collect())
    }
}

/// Fills in `$NAME` and `${NAME}` as Go does, for which `$1` and `$@` are variables too.
fn expand(word: &str, variable: &dyn Fn(&str) -> Option<OsString>) -> OsString {
    static REFERENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$(\{[^}]*\}|[-*#$@!?0-9]|[A-Za-z0-9_]+)").expect("the pattern is valid"));
    let (mut expanded, mut done) = (OsString::new(), 0);
    for found in REFERENCE.find_iter(word) {
        expanded.push(&word[done..found.start()]);
        expanded.push(variable(found.as_str()[1..].trim_matches(['{', '}'])).unwrap_or_default());
        done = found.end();
    }
    expanded.push(&word[done..]);
    expanded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closest_platform_wins() {
        let entry = |os: &str, arch: &str| Program {
            os: os.into(),
            arch: arch.into(),
            name: format!("{os}/{arch}"),
            ..Program::default()
        };
        let all = vec![entry("", "arm64"), entry("", ""), entry("Linux", ""), entry("linux", "amd64")];
        for (os, arch, chosen) in
            [("linux", "amd64", "linux/amd64"), ("linux", "arm64", "Linux/"), ("darwin", "arm64", "/")]
        {
            assert_eq!(Program::choose(all.clone(), os, arch).unwrap().name, chosen);
        }
        assert!(Program::choose(vec![entry("windows", "")], "linux", "amd64").is_none());
    }

    #[test]
    fn a_value_is_one_word_and_is_not_expanded_again() {
        let variable = |name: &str| (name == "DIR").then(|| "/a b/$DIR".into());
        let (name, arguments) = Program::line("$DIR/run ${DIR}x $1x$NONE 5$").unwrap().words(&variable);
        assert_eq!(name, "/a b/$DIR/run");
        assert_eq!(arguments, ["/a b/$DIRx", "x", "5$"]);
    }
}
