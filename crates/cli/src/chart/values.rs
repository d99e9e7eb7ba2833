//! The flags that give values.

use std::io;

use anyhow::{Context, Result};
use clap::Args;
use rk_chart::{Set, Values};
use rk_yaml::Bound;

use super::settings::variable;
use crate::sources::is_url;

#[derive(Args)]
#[command(next_help_heading = "Values, each kind over those before it")]
pub(super) struct ValueFlags {
    /// A values file, its URL, or - for standard input
    #[arg(short = 'f', long, value_name = "FILE", value_delimiter = ',')]
    values: Vec<String>,

    /// Set JSON values: key=JSON,... or one JSON object
    #[arg(long, value_name = "KEY=JSON")]
    set_json: Vec<String>,

    /// Set values: a.b=1,hosts[0]=x,ports={80,443}
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,

    /// Set values that stay strings
    #[arg(long, value_name = "KEY=VALUE")]
    set_string: Vec<String>,

    /// Set values to the content of files
    #[arg(long, value_name = "KEY=FILE")]
    set_file: Vec<String>,

    /// Set one string, in which commas and backslashes mean nothing
    #[arg(long, value_name = "KEY=TEXT")]
    set_literal: Vec<String>,

    /// Give no warning about these keys or those below them [also: RK_EXEMPT_VALUES]
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    exempt_values: Vec<String>,
}

impl ValueFlags {
    pub(super) fn read(&self) -> Result<Values> {
        let mut values = Values::new();
        for file in self.values.iter().filter(|file| !file.is_empty()) {
            let name = shown(file);
            values.add_file(&name, &read(file).with_context(|| format!("cannot read {name}"))?)?;
        }
        for (flag, all) in [
            (Set::Json, &self.set_json),
            (Set::Typed, &self.set),
            (Set::String, &self.set_string),
            (Set::File, &self.set_file),
            (Set::Literal, &self.set_literal),
        ] {
            all.iter().try_for_each(|assignments| values.set_with(flag, assignments, &mut read))?;
        }
        let preset = variable("RK_EXEMPT_VALUES").unwrap_or_default();
        for key in self.exempt_values.iter().map(String::as_str).chain(preset.split(',')).filter(|it| !it.is_empty()) {
            values.exempt(key.trim())?;
        }
        Ok(values)
    }
}

/// A URL loses its login and its query, which may be credentials.
pub(super) fn shown(name: &str) -> String {
    match name.trim() {
        "-" => "standard input".to_owned(),
        _ if is_url(name) => rk_http::without_credentials(name),
        _ => name.to_owned(),
    }
}

pub(super) fn read(name: &str) -> io::Result<Vec<u8>> {
    if is_url(name) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        return runtime.block_on(rk_apply::download(name)).map_err(io::Error::other);
    }
    if name.trim() == "-" { Bound::INPUT.read(io::stdin()) } else { Bound::INPUT.file(name) }
}
