//! Shell completions and manual pages, made from the parsers.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Command};
use clap_complete::Shell;

use crate::{chart, commands, terminal};

#[derive(Args)]
pub(crate) struct Completion {
    shell: Shell,
}

impl Completion {
    pub(crate) fn print_for_rk(&self) {
        self.print(whole_tree());
    }

    pub(crate) fn print_for_helm(&self) {
        self.print(chart::parser().name("helm").bin_name("helm"));
    }

    fn print(&self, mut command: Command) {
        let (name, mut script) = (command.get_name().to_owned(), Vec::new());
        clap_complete::generate(self.shell, &mut command, name, &mut script);
        terminal::print(script);
    }
}

#[derive(Args)]
pub(crate) struct Manual {
    /// Where to write them; it is made if need be
    folder: PathBuf,
}

impl Manual {
    pub(crate) fn write(&self) -> Result<()> {
        std::fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(whole_tree(), &self.folder))
            .with_context(|| format!("cannot write the manual pages to {}", self.folder.display()))
    }
}

/// kubectl's global flags go to each verb but `chart`, which has Helm's.
fn whole_tree() -> Command {
    let root = commands::parser();
    let globals: Vec<_> = root.get_arguments().filter(|flag| flag.is_global_set()).cloned().collect();
    let verbs = root.get_subcommands().map(|verb| match verb.get_name() {
        "chart" => chart::parser().name("chart"),
        _ => verb.clone().args(&globals),
    });
    let about = root.get_about().cloned().unwrap_or_default();
    Command::new("rk").version(env!("CARGO_PKG_VERSION")).about(about).disable_help_subcommand(true).subcommands(verbs)
}

#[cfg(test)]
mod tests {
    use clap::Command;

    fn without_example(command: &Command, path: &str) -> Vec<String> {
        let path = format!("{path}{} ", command.get_name());
        let has_example = command.get_after_help().is_some_and(|help| help.to_string().contains(path.trim_end()));
        let verbs: Vec<_> =
            command.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help").collect();
        let own = (verbs.is_empty() && !has_example).then(|| path.clone());
        verbs.iter().flat_map(|verb| without_example(verb, &path)).chain(own).collect()
    }

    #[test]
    fn each_command_has_an_example_of_itself() {
        let mut tree = super::whole_tree();
        tree.build();
        assert_eq!(without_example(&tree, ""), [""; 0]);
    }
}
