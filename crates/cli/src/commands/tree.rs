//! Every command of rk in one tree, for completions and manual pages.

use clap::Command;

use crate::chart;

/// kubectl's global flags go to each verb but `chart`, which has Helm's.
pub(super) fn whole_tree() -> Command {
    let root = super::parser();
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
