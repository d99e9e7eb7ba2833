//! `rk chart env`.

use anyhow::Result;
use clap::Args;

use crate::chart::settings::Settings;
use crate::chart::variables::variables;
use crate::terminal::print_line;

#[derive(Args)]
pub(in crate::chart) struct Env {
    /// Print only the value of this variable
    name: Option<String>,
}

impl Env {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let all = variables(settings);
        match &self.name {
            Some(name) => print_line(all.get(name.as_str()).map_or("", String::as_str)),
            None => all.iter().for_each(|(name, value)| print_line(format!("{name}=\"{value}\""))),
        }
        Ok(())
    }
}
