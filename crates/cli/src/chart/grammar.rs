//! Reads a command line as Helm's parser does, and respells it for clap.
//!
//! Helm takes a command's flags before the command, and takes the word after a flag for its value whatever that starts
//! with. clap does neither. Which words are commands, and which flags have values, comes from clap's own definitions.

use std::ffi::{OsStr, OsString};

use clap::{Arg, Command};

/// A command line whose command comes first, and whose flags are joined to their values.
pub(super) struct Line {
    /// Such as `get` and `values`, under their main names.
    pub(super) command: Vec<String>,
    words: Vec<Word>,
}

#[derive(Clone)]
enum Word {
    /// With its value, if it has one.
    Flag(OsString),
    UnknownFlag(OsString),
    Operand(OsString),
    /// `--`, or a word after it.
    Verbatim(OsString),
}

/// What a word that starts with a hyphen is to a command.
#[derive(PartialEq)]
enum Spelling {
    Whole,
    AwaitsValue,
}

impl Line {
    /// Only the commands that the line names are built, and `parser` keeps them for the parsing.
    pub(super) fn read(parser: &mut Command, words: Vec<OsString>) -> Self {
        Self::read_down_to(parser, words, usize::MAX)
    }

    /// Takes at most `depth` words for the command.
    pub(super) fn read_down_to(parser: &mut Command, mut words: Vec<OsString>, depth: usize) -> Self {
        let (mut command, mut names) = (parser, Vec::new());
        loop {
            build(command);
            let Some((name, rest)) = subcommand(command, &words).filter(|_| names.len() < depth) else { break };
            words = rest;
            command = command.find_subcommand_mut(&name).expect("the name is that of a subcommand");
            names.push(name);
        }
        Self { command: names, words: classified(&words, |word| spelling(command, word)) }
    }

    pub(super) fn operands(&self) -> impl Iterator<Item = &OsStr> {
        self.words.iter().filter_map(|word| match word {
            Word::Operand(operand) => Some(operand.as_os_str()),
            _ => None,
        })
    }

    pub(super) fn has_unknown_flags(&self) -> bool {
        self.words.iter().any(|word| matches!(word, Word::UnknownFlag(_)))
    }

    /// As in Helm's parser, a word after an unknown flag goes with it, since it may be its value.
    pub(super) fn without_unknown_flags(mut self) -> Self {
        let mut may_be_a_value = false;
        self.words.retain(|word| {
            let stays = !matches!((word, may_be_a_value), (Word::UnknownFlag(_), _) | (Word::Operand(_), true));
            may_be_a_value = matches!(word, Word::UnknownFlag(flag) if !flag.as_encoded_bytes().contains(&b'='));
            stays
        });
        self
    }

    /// Puts the operands behind `--`, so that none is taken for a subcommand.
    pub(super) fn with_operands_escaped(self) -> Self {
        let (operands, flags): (Vec<_>, Vec<_>) = self.words.into_iter().partition(|it| matches!(it, Word::Operand(_)));
        Self { words: flags.into_iter().chain([Word::Verbatim("--".into())]).chain(operands).collect(), ..self }
    }

    pub(super) fn to_words(&self) -> Vec<OsString> {
        self.command.iter().map(Into::into).chain(self.words.iter().cloned().map(Word::into_text)).collect()
    }
}

impl Word {
    fn into_text(self) -> OsString {
        let (Self::Flag(text) | Self::UnknownFlag(text) | Self::Operand(text) | Self::Verbatim(text)) = self;
        text
    }
}

/// Makes the command's own flags known, and not yet those of its subcommands. clap has no other call for just that.
fn build(command: &mut Command) {
    command.render_usage();
}

/// The first subcommand's name that has only flags of that subcommand before it, and the other words.
fn subcommand(command: &mut Command, words: &[OsString]) -> Option<(String, Vec<OsString>)> {
    for (position, word) in words.iter().enumerate() {
        // clap's `help` takes no flags.
        let Some(candidate) = command.find_subcommand_mut(word).filter(|it| it.get_name() != "help") else { continue };
        let mut before = classified(&words[..=position], |word| spelling_below(candidate, word));
        let is_a_value = !matches!(before.pop(), Some(Word::Operand(_)));
        if is_a_value {
            continue;
        }
        // An unknown flag may have a value. The parsing then names the flag, which is the real mistake.
        let follows_unknown = |at: usize| at > 0 && matches!(before[at - 1], Word::UnknownFlag(_));
        if before.iter().enumerate().any(|(at, word)| matches!(word, Word::Operand(_)) && !follows_unknown(at)) {
            return None;
        }
        let rest = before.into_iter().map(Word::into_text).chain(words[position + 1..].iter().cloned());
        return Some((candidate.get_name().to_owned(), rest.collect()));
    }
    None
}

fn classified(words: &[OsString], mut spelling: impl FnMut(&str) -> Option<Spelling>) -> Vec<Word> {
    let (mut words, mut found) = (words.iter().cloned(), Vec::new());
    while let Some(mut word) = words.next() {
        if word == "--" {
            found.extend([word].into_iter().chain(words.by_ref()).map(Word::Verbatim));
        } else if word == "-" || !word.as_encoded_bytes().starts_with(b"-") {
            found.push(Word::Operand(word));
        } else if let Some(spelling) = spelling(&word.to_string_lossy()) {
            if spelling == Spelling::AwaitsValue
                && let Some(value) = words.next()
            {
                word.extend([OsStr::new("="), &value]);
            }
            found.push(Word::Flag(word));
        } else {
            found.push(Word::UnknownFlag(word));
        }
    }
    found
}

/// As `command` knows the flag, or else as the first of its subcommands that has it.
fn spelling_below(command: &mut Command, word: &str) -> Option<Spelling> {
    build(command);
    spelling(command, word).or_else(|| command.get_subcommands_mut().find_map(|below| spelling_below(below, word)))
}

/// `None` if the command has no such flag.
fn spelling(command: &Command, word: &str) -> Option<Spelling> {
    let needs_value = |flag: &Arg| flag.get_num_args().is_some_and(|count| count.min_values() > 0);
    let awaits = |does: bool| Some(if does { Spelling::AwaitsValue } else { Spelling::Whole });
    if let Some(long) = word.strip_prefix("--") {
        let name = long.split_once('=').map_or(long, |(name, _)| name);
        let has_name =
            |it: &&Arg| it.get_long() == Some(name) || it.get_all_aliases().is_some_and(|it| it.contains(&name));
        return awaits(needs_value(command.get_arguments().find(has_name)?) && name == long);
    }
    // Several letters may share a hyphen. The first that takes a value has the rest of the word.
    let mut letters = word.strip_prefix('-')?.chars();
    while let Some(letter) = letters.next().filter(|letter| *letter != '=') {
        if needs_value(command.get_arguments().find(|it| it.get_short() == Some(letter))?) {
            return awaits(letters.as_str().is_empty());
        }
    }
    Some(Spelling::Whole)
}

#[cfg(test)]
mod tests {
    use super::Line;

    fn read(line: &str) -> Line {
        Line::read(&mut crate::chart::parser(), line.split(' ').map(Into::into).collect())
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
