//! A plugin as a command: `rk chart NAME ARGUMENTS`.

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Arg, Args, Command, FromArgMatches};
use rk_repository::{Plugin, PluginKind, Plugins};

use crate::chart::installed_plugins::{equipped, installed};
use crate::chart::report::explained;
use crate::chart::settings::Settings;
use crate::diagnostic::Diagnostic;
use crate::terminal::{harmless, print_line};

/// The global flags that Helm leaves among a plugin's arguments. It takes the others out, and turns them into variables.
const PASSED_ON: [&str; 5] = ["burst-limit", "color", "content-cache", "qps", "skip-digest-check"];

/// A command line, as Helm divides it for a plugin.
#[derive(Default)]
struct Division {
    word: Option<OsString>,
    /// The global flags.
    settings: Vec<OsString>,
    arguments: Vec<OsString>,
}

/// Tries a command line that `built_in` did not accept. It is `None` if no plugin has to do with it.
pub(in crate::chart) fn try_as_command(line: &[OsString], built_in: Command) -> Option<ExitCode> {
    if env::var_os("HELM_NO_PLUGINS").is_some_and(|it| it == "1") {
        return None;
    }
    let mut globals = Settings::augment_args(Command::new("rk chart").no_binary_name(true).args_override_self(true));
    globals.build();
    let Division { word, settings, arguments } = divide(line, &globals);
    let word = word.unwrap_or_default().into_string().ok()?;
    let is_help = word == "help" || word.is_empty() && arguments.iter().any(|it| it == "--help" || it == "-h");
    let topic = arguments.first().filter(|_| word == "help").map(|it| it.to_string_lossy());
    let name = topic.as_deref().unwrap_or(&word);
    if built_in.find_subcommand(name).is_some() || word.is_empty() && !is_help {
        return None;
    }
    let settings = Settings::from_arg_matches(&globals.try_get_matches_from(settings).ok()?).ok()?;
    settings.choose_colour();
    let plugins = installed(&settings);
    let outcome = match (is_help, &topic) {
        (true, None) => print_all_help(&plugins, built_in),
        (true, Some(topic)) => plugins.command(topic).map(|plugin| plugin.map(print_help)),
        (false, _) => run(plugins, &word, &arguments, &settings),
    };
    outcome.unwrap_or_else(|error| {
        explained(&error).print();
        Some(ExitCode::FAILURE)
    })
}

type Outcome = Result<Option<ExitCode>, rk_repository::Error>;

fn run(plugins: Plugins, word: &str, arguments: &[OsString], settings: &Settings) -> Outcome {
    if plugins.command(word)?.is_none() {
        if let Some(other) = plugins.named(word)?.filter(|it| it.kind() != PluginKind::Command) {
            Diagnostic::warning(format!("the plugin {word:?} is a {}, which is no command", other.kind().name()))
                .print();
        }
        return Ok(None);
    }
    let plugins = equipped(plugins, settings);
    let Some(plugin) = plugins.command(word)? else { return Ok(None) };
    let status = plugin.run(arguments)?;
    if !status.success() {
        Diagnostic::error(format!("plugin {:?} exited with error", plugin.name())).print();
    }
    Ok(Some(ExitCode::from(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX))))
}

fn summary(plugin: &Plugin) -> String {
    match plugin.summary() {
        "" => format!("the {:?} plugin", plugin.name()),
        given => harmless(given).into_owned(),
    }
}

fn print_help(plugin: &Plugin) -> ExitCode {
    print_line(if plugin.description().is_empty() { summary(plugin) } else { plugin.description().trim_end().into() });
    ExitCode::SUCCESS
}

/// The help of `rk chart`, with the plugins after its commands.
fn print_all_help(plugins: &Plugins, mut built_in: Command) -> Outcome {
    let is_listed = |it: &&Plugin| it.kind() == PluginKind::Command && built_in.find_subcommand(it.word()).is_none();
    let line = |it: &Plugin| format!("  {:<11} {}", it.word(), summary(it));
    let lines = Vec::from_iter(plugins.all().unwrap_or_default().iter().filter(is_listed).map(line));
    if lines.is_empty() {
        return Ok(None);
    }
    // Help that cannot be printed has no reader.
    let _ = built_in.print_help();
    print_line(format!("\nPlugins:\n{}", lines.join("\n")));
    Ok(Some(ExitCode::SUCCESS))
}

fn divide(line: &[OsString], globals: &Command) -> Division {
    let (mut division, mut words) = (Division::default(), line.iter().cloned());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        let (spelling, has_value) = text.split_once('=').map_or((text.as_str(), false), |(flag, _)| (flag, true));
        let is_meant = |flag: &&Arg| match spelling.strip_prefix("--") {
            Some(long) => flag.get_long() == Some(long),
            None => flag.get_short().is_some_and(|letter| spelling == format!("-{letter}")),
        };
        let flag = globals.get_arguments().filter(|flag| flag.is_global_set()).find(is_meant);
        let is_passed_on = PASSED_ON.contains(&spelling.trim_start_matches('-'));
        match flag {
            // After the plugin's name, such a flag may be the plugin's own, of another form.
            Some(flag) if !is_passed_on || division.word.is_none() => {
                let takes_next = !has_value && flag.get_num_args().is_some_and(|count| count.min_values() > 0);
                let given = Vec::from_iter([word].into_iter().chain(takes_next.then(|| words.next()).flatten()));
                division.settings.push(given.join("=".as_ref()));
                division.arguments.extend(given.into_iter().filter(|_| is_passed_on));
            }
            None if division.word.is_none() && !text.starts_with('-') => division.word = Some(word),
            _ => division.arguments.push(word),
        }
    }
    // Helm leaves `-nprod` among the arguments, and yet follows it unless there is a `-n prod` too.
    let flags = division.arguments.iter().take_while(|word| *word != "--");
    let namespace = flags.filter(|word| word.as_encoded_bytes().starts_with(b"-n")).last();
    division.settings.splice(0..0, namespace.cloned());
    division
}
