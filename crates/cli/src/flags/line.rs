//! Reads a command line as kubectl and Helm do, and respells it for clap.
//!
//! Both take a command's flags before the command, and take the word after a flag for its value whatever that starts
//! with. clap does neither. Which words are commands, and which flags have values, comes from clap's own definitions.

use std::ffi::{OsStr, OsString};

use clap::{Arg, Command, FromArgMatches};

/// A command line whose command comes first, and whose flags are joined to their values.
pub(crate) struct Line {
    /// Such as `get` and `values`, under their main names. It is empty if the line names no known command.
    pub(crate) command: Vec<String>,
    pub(super) words: Vec<Word>,
    parser: Command,
}

#[derive(Clone)]
pub(super) enum Word {
    /// With its value, if it has one.
    Flag(OsString, Spelling),
    UnknownFlag(OsString),
    Operand(OsString),
    /// `--`, or a word after it.
    Verbatim(OsString),
}

/// What a word that starts with a hyphen is to a command.
#[derive(Clone, Default)]
pub(super) struct Spelling {
    /// The long name of each flag in it, since several letters may share a hyphen.
    pub(super) names: Vec<String>,
    /// That of the last flag.
    pub(super) value: Option<OsString>,
    needs_value: bool,
}

impl Line {
    pub(crate) fn read(root: &Command, words: Vec<OsString>) -> Self {
        Self::read_down_to(root, words, usize::MAX)
    }

    /// Takes at most `depth` words for the command.
    pub(crate) fn read_down_to(root: &Command, mut words: Vec<OsString>, depth: usize) -> Self {
        let mut parser = narrowed(root, &words);
        let (mut command, mut names) = (&mut parser, Vec::new());
        loop {
            build(command);
            let Some((name, rest)) = subcommand(command, &words).filter(|_| names.len() < depth) else { break };
            words = rest;
            command = command.find_subcommand_mut(&name).expect("the name is that of a subcommand");
            names.push(name);
        }
        let words = classified(&words, |word| spelling(command, word));
        // Help and the guess at a misspelt command need all commands.
        Self { parser: if names.is_empty() { root.clone() } else { parser }, command: names, words }
    }

    pub(crate) fn parse<T: FromArgMatches>(&mut self) -> Result<T, clap::Error> {
        let words = self.to_words();
        T::from_arg_matches_mut(&mut self.parser.try_get_matches_from_mut(words)?)
    }

    pub(crate) fn is_command(&self, command: &str) -> bool {
        self.command.iter().eq(command.split_whitespace())
    }

    /// The command's definition of a flag.
    pub(super) fn flag(&self, long: &str) -> Option<&Arg> {
        let command = self.command.iter().try_fold(&self.parser, |command, name| command.find_subcommand(name))?;
        command.get_arguments().find(|flag| flag.get_long() == Some(long))
    }

    /// The last word that has this flag.
    pub(super) fn given(&self, long: &str) -> Option<&Spelling> {
        self.words.iter().rev().find_map(|word| match word {
            Word::Flag(_, spelling) if spelling.names.iter().any(|name| name == long) => Some(spelling),
            _ => None,
        })
    }

    pub(crate) fn operands(&self) -> impl Iterator<Item = &OsStr> {
        self.words.iter().filter_map(|word| match word {
            Word::Operand(operand) => Some(operand.as_os_str()),
            _ => None,
        })
    }

    pub(crate) fn has_unknown_flags(&self) -> bool {
        self.words.iter().any(|word| matches!(word, Word::UnknownFlag(_)))
    }

    /// As in Helm's parser, a word after an unknown flag goes with it, since it may be its value.
    pub(crate) fn without_unknown_flags(mut self) -> Self {
        let mut may_be_a_value = false;
        self.words.retain(|word| {
            let stays = !matches!((word, may_be_a_value), (Word::UnknownFlag(_), _) | (Word::Operand(_), true));
            may_be_a_value = matches!(word, Word::UnknownFlag(flag) if !flag.as_encoded_bytes().contains(&b'='));
            stays
        });
        self
    }

    /// Puts the operands behind `--`, so that none is taken for a subcommand.
    pub(crate) fn with_operands_escaped(self) -> Self {
        let (operands, flags): (Vec<_>, Vec<_>) = self.words.into_iter().partition(|it| matches!(it, Word::Operand(_)));
        Self { words: flags.into_iter().chain([Word::Verbatim("--".into())]).chain(operands).collect(), ..self }
    }

    pub(crate) fn to_words(&self) -> Vec<OsString> {
        self.command.iter().map(Into::into).chain(self.words.iter().cloned().map(Word::into_text)).collect()
    }
}

impl Word {
    pub(super) fn into_text(self) -> OsString {
        let (Self::Flag(text, _) | Self::UnknownFlag(text) | Self::Operand(text) | Self::Verbatim(text)) = self;
        text
    }
}

/// `root` with only the commands that some word names. clap copies each global flag into each command, which for all
/// of them takes longer than rendering a small chart.
fn narrowed(root: &Command, words: &[OsString]) -> Command {
    let is_named = |command: &&Command| {
        command.get_all_aliases().chain([command.get_name()]).any(|name| words.iter().any(|word| word == name))
    };
    let name = root.get_name();
    let bare = with_root_settings(Command::default().display_name(name.to_owned()).bin_name(name));
    bare.args(root.get_arguments().cloned()).subcommands(root.get_subcommands().filter(is_named).cloned())
}

/// What every parser that a [`Line`] is read with must have.
pub(crate) fn with_root_settings(root: Command) -> Command {
    root.no_binary_name(true).args_override_self(true).max_term_width(120)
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
        } else if let Some(mut spelling) = spelling(&word.to_string_lossy()) {
            if spelling.needs_value
                && spelling.value.is_none()
                && let Some(value) = words.next()
            {
                word.extend([OsStr::new("="), &value]);
                spelling.value = Some(value);
            }
            found.push(Word::Flag(word, spelling));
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
    let mut spelling = Spelling::default();
    let mut add = |flag: &Arg| {
        spelling.names.extend(flag.get_long().map(Into::into));
        flag.get_num_args().is_some_and(|count| count.min_values() > 0)
    };
    let (needs_value, value) = match word.strip_prefix("--") {
        Some(long) => {
            let (name, value) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
            let has_name =
                |it: &&Arg| it.get_long() == Some(name) || it.get_all_aliases().is_some_and(|it| it.contains(&name));
            (add(command.get_arguments().find(has_name)?), value)
        }
        // The first letter that takes a value has the rest of the word.
        None => {
            let mut letters = word.strip_prefix('-')?.chars();
            loop {
                let letter = letters.next()?;
                let needs_value = add(command.get_arguments().find(|it| it.get_short() == Some(letter))?);
                match letters.as_str() {
                    "" => break (needs_value, None),
                    rest if needs_value || rest.starts_with('=') => {
                        break (needs_value, Some(rest.strip_prefix('=').unwrap_or(rest)));
                    }
                    _ => {}
                }
            }
        }
    };
    Some(Spelling { needs_value, value: value.map(Into::into), ..spelling })
}
