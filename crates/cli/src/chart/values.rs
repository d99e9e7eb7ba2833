//! The flags that give values.

use std::cell::LazyCell;
use std::io;

use anyhow::{Context, Result};
use clap::Args;
use rk_chart::{Set, Values};
use rk_repository::{Access, Plugins};
use rk_yaml::Bound;

use super::conventions::variable;
use super::installed_plugins;
use super::settings::Settings;
use crate::sources::is_url;

#[derive(Args)]
#[command(next_help_heading = "Values, each kind over those before it")]
pub(super) struct ValueFlags {
    /// A values file, its URL (a plugin's too), or - for standard input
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
    pub(super) fn reads_stdin(&self) -> bool {
        let set_files =
            self.set_file.iter().flat_map(|all| all.split(',')).filter_map(|one| Some(one.split_once('=')?.1));
        self.values.iter().map(String::as_str).chain(set_files).any(|name| name.trim() == "-")
    }

    pub(super) fn read(&self, settings: &Settings) -> Result<Values> {
        let plugins = LazyCell::new(|| installed_plugins::runnable(settings));
        let read = |name: &str| if is_for_plugin(name) { get(name, &plugins) } else { read(name) };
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
            for assignments in all {
                values.set_with(flag, assignments, &mut |name| {
                    read(name).map_err(|cause| io::Error::other(format!("{}: {cause}", shown(name))))
                })?;
            }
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
    match name.split_once("://") {
        Some((scheme, rest)) if ends_in_a_password(rest) => format!("{scheme}://..."),
        Some(_) => rk_core::without_credentials(name),
        None if name.trim() == "-" => "standard input".to_owned(),
        None => name.to_owned(),
    }
}

/// A comma in a password ends the file's name there, before the `@` by which a login is known.
fn ends_in_a_password(address: &str) -> bool {
    !address.contains(['@', '/', ']']) && address.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err())
}

fn is_for_plugin(name: &str) -> bool {
    let is_scheme = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    !is_url(name) && name.split_once("://").is_some_and(|(start, _)| is_scheme(start))
}

fn get(url: &str, plugins: &Plugins) -> io::Result<Vec<u8>> {
    let described = |error: rk_repository::Error| io::Error::other(error.to_string());
    match plugins.getter(url).map_err(described)? {
        Some(getter) => getter.get(url, &Access::new(), Bound::INPUT).map_err(described),
        None => Err(io::Error::other("no plugin is installed for its scheme")),
    }
}

pub(super) fn read(name: &str) -> io::Result<Vec<u8>> {
    if is_url(name) {
        let downloaded = crate::runtime::block_on(rk_apply::download(name)).map_err(io::Error::other)?;
        // The message has its causes in it already.
        return downloaded.map_err(|error| io::Error::other(error.to_string()));
    }
    if name.trim() == "-" { Bound::INPUT.read(io::stdin()) } else { Bound::INPUT.file(name) }
}
