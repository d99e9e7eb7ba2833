//! A command line before it is parsed: its verbs, and which of the other words are flags, values and operands.
//!
//! kubectl and Helm take a command's flags before the command too, and clap does not. So the verbs are found first, by
//! clap's own definitions, and moved to the front.

use std::ffi::{OsStr, OsString};

use clap::{Arg, Command};

pub(crate) struct Line {
    pub(crate) verbs: Vec<OsString>,
    /// The other words, in their order.
    pub(crate) rest: Vec<OsString>,
    /// Those of the command, and the global ones.
    flags: Vec<Arg>,
}

#[derive(Clone, Copy)]
pub(crate) enum Word<'l> {
    /// A flag of the command, with its value if it has one.
    Flag(&'l Arg, Option<&'l str>),
    UnknownFlag,
    Operand(&'l OsStr),
}

impl Line {
    pub(crate) fn read(root: &Command, words: &[OsString]) -> Self {
        let mut line = Self { verbs: Vec::new(), rest: Vec::new(), flags: root.get_arguments().cloned().collect() };
        let (mut reached, mut words) = (None, words.iter().peekable());
        while let command = reached.as_ref().unwrap_or(root)
            && command.has_subcommands()
            && let Some(word) = words.next_if(|word| *word != "--")
        {
            if is_flag(word) {
                line.rest.push(word.clone());
                line.rest.extend(words.next_if(|next| line.takes_as_value(word, next, command)).cloned());
            } else if let Some(verb) = command.find_subcommand(word).map(built) {
                line.verbs.push(word.clone());
                line.flags.retain(Arg::is_global_set);
                line.flags.extend(verb.get_arguments().cloned());
                reached = Some(verb);
            } else {
                // An unknown first verb may be an alias or a plugin.
                if line.verbs.is_empty() { &mut line.verbs } else { &mut line.rest }.push(word.clone());
                break;
            }
        }
        line.rest.extend(words.cloned());
        line
    }

    /// A flag that is not known yet belongs to a verb further on. `next` is that verb or else the flag's value.
    fn takes_as_value(&self, flag: &OsStr, next: &OsStr, command: &Command) -> bool {
        let wants_next = |known: &[Arg]| spelt(known, flag).last().map(|(flag, value)| lacks_value(flag, *value));
        wants_next(&self.flags).unwrap_or_else(|| match command.find_subcommand(next) {
            Some(verb) => wants_next(&Vec::from_iter(built(verb).get_arguments().cloned())) == Some(true),
            None => !is_flag(next) && !flag.as_encoded_bytes().contains(&b'='),
        })
    }

    /// What clap can parse.
    pub(crate) fn verbs_first(&self) -> Vec<OsString> {
        [&self.verbs[..], &self.rest].concat()
    }

    pub(crate) fn is_command(&self, command: &str) -> bool {
        self.verbs.iter().eq(command.split_whitespace())
    }

    pub(crate) fn flag(&self, long: &str) -> Option<&Arg> {
        self.flags.iter().find(|flag| flag.get_long() == Some(long))
    }

    /// The values with which a flag is given.
    pub(crate) fn given(&self, long: &str) -> Vec<Option<&str>> {
        let value = |word| match word {
            Word::Flag(flag, value) if flag.get_long() == Some(long) => Some(value),
            _ => None,
        };
        self.words().into_iter().filter_map(value).collect()
    }

    /// The words after the verbs.
    pub(crate) fn words(&self) -> Vec<Word<'_>> {
        let (mut words, mut rest) = (Vec::new(), self.rest.iter());
        while let Some(word) = rest.next().filter(|word| *word != "--") {
            let flags = spelt(&self.flags, word);
            if flags.is_empty() {
                words.push(if is_flag(word) { Word::UnknownFlag } else { Word::Operand(word) });
            }
            for (flag, value) in flags {
                let value = if lacks_value(flag, value) { rest.next().and_then(|next| next.to_str()) } else { value };
                words.push(Word::Flag(flag, value));
            }
        }
        words.extend(rest.map(|word| Word::Operand(word)));
        words
    }
}

fn is_flag(word: &OsStr) -> bool {
    word.len() > 1 && word.as_encoded_bytes().starts_with(b"-")
}

/// A copy with the flags and subcommands that clap otherwise defines only when it comes to parse them.
fn built(command: &Command) -> Command {
    let mut command = command.clone().disable_help_subcommand(true);
    command.build();
    command
}

fn lacks_value(flag: &Arg, attached: Option<&str>) -> bool {
    attached.is_none() && flag.get_action().takes_values() && !flag.is_require_equals_set()
}

/// The known flags in one word such as `--output=json` or `-Rfapp.yaml`, each with the value that is attached to it.
fn spelt<'l>(known: &'l [Arg], word: &'l OsStr) -> Vec<(&'l Arg, Option<&'l str>)> {
    let word = word.to_str().unwrap_or_default();
    if let Some(long) = word.strip_prefix("--") {
        let (name, value) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
        let is_it = |flag: &&Arg| {
            flag.get_long() == Some(name) || flag.get_all_aliases().is_some_and(|all| all.contains(&name))
        };
        return known.iter().find(is_it).map(|flag| (flag, value)).into_iter().collect();
    }
    let (mut flags, mut letters) = (Vec::new(), word.strip_prefix('-').unwrap_or_default().chars());
    while let Some(flag) = letters.next().and_then(|letter| known.iter().find(|it| it.get_short() == Some(letter))) {
        let rest = letters.as_str();
        let value = rest.strip_prefix('=').or((!rest.is_empty() && lacks_value(flag, None)).then_some(rest));
        flags.push((flag, value));
        if value.is_some() {
            break;
        }
    }
    flags
}
