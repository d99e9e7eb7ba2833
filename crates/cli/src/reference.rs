//! Shell completions and manual pages, made from the parsers.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Command};
use clap_complete::Shell;

use crate::terminal;

#[derive(Args)]
pub(crate) struct Completion {
    shell: Shell,
}

impl Completion {
    pub(crate) fn print(&self, mut command: Command) {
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
    pub(crate) fn write(&self, command: Command) -> Result<()> {
        std::fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(command, &self.folder))
            .with_context(|| format!("cannot write the manual pages to {}", self.folder.display()))
    }
}
