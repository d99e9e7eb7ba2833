//! `rk chart diff`: rk's own form, `NAME CHART`, and the commands of the helm-diff plugin.

mod commands;
mod dyff;
mod fields;
mod flags;
mod formats;
mod hidden;
mod item;
mod stub;

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use clap::{ArgMatches, Args, FromArgMatches, Subcommand};

use self::commands::HelmDiff;
pub(in crate::chart) use self::stub::HELM_DIFF_VERSION;
use super::deploy;
use crate::chart::conventions::variable;
use crate::chart::settings::Settings;
use crate::flags::Line;

pub(in crate::chart) enum Diff {
    Own(Box<deploy::Diff>),
    Plugin(HelmDiff),
}

impl Diff {
    /// Tells whether it found a difference that the exit status is to show.
    pub(super) fn run(&self, settings: &Settings) -> Result<bool> {
        match self {
            Self::Own(diff) => diff.run(settings),
            Self::Plugin(command) => command.run(settings),
        }
    }

    /// Tells the two forms apart where the first word after `diff` does not.
    pub(in crate::chart) fn settle(parser: &clap::Command, line: Line) -> Line {
        let words: Vec<_> = line.to_words();
        if line.command.len() == 1 {
            // The plugin takes `diff NAME CHART` for `diff upgrade`, and its own flags show that it is meant.
            let is_meant = line.has_unknown_flags() || names_a_format_of_the_plugin(&words);
            let upgrade = ["diff", "upgrade"].map(OsString::from).into_iter().chain(words.into_iter().skip(1));
            let upgrade = is_meant.then(|| Line::read(parser, upgrade.collect()));
            return upgrade.filter(|upgrade| !upgrade.has_unknown_flags()).unwrap_or(line);
        }
        // A release may be called `release` or `rollback`. The plugin's commands need one word more.
        let own = Line::read_down_to(parser, words, 1);
        let is_own = match Vec::from_iter(own.operands())[..] {
            [_, chart] => chart.as_encoded_bytes().contains(&b'/') || Path::new(chart).exists(),
            _ => false,
        };
        let fits_the_plugin = line.operands().count() > 1 && !line.has_unknown_flags();
        if is_own && !own.has_unknown_flags() && !fits_the_plugin {
            own.with_operands_escaped()
        } else if variable("HELM_DIFF_IGNORE_UNKNOWN_FLAGS").as_deref() == Some("true") {
            line.without_unknown_flags()
        } else {
            line
        }
    }
}

/// Both have `--output json`, and the plugin has no `-o`.
fn names_a_format_of_the_plugin(words: &[OsString]) -> bool {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    let apart = words.windows(2).filter(|pair| pair[0] == "--output").map(|pair| &*pair[1]);
    let mut formats = apart.chain(words.iter().filter_map(|word| word.strip_prefix("--output=")));
    formats.any(|format| !["summary", "markdown"].contains(&format))
}

// clap cannot derive a command that has either arguments in nested groups, or a subcommand.
impl Args for Diff {
    fn augment_args(command: clap::Command) -> clap::Command {
        let command = HelmDiff::augment_subcommands(deploy::Diff::augment_args(command));
        command.args_conflicts_with_subcommands(true).disable_help_subcommand(true)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Diff {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        match matches.subcommand() {
            Some(_) => HelmDiff::from_arg_matches(matches).map(Self::Plugin),
            None => Box::from_arg_matches(matches).map(Self::Own),
        }
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}
