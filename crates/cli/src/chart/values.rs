//! The flags that give values.

use std::io::{self, Read};

use anyhow::{Context, Result};
use clap::Args;
use rk_chart::{Set, Values};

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
        Ok(values)
    }
}

fn is_url(name: &str) -> bool {
    name.starts_with("http://") || name.starts_with("https://")
}

/// A URL loses its login and its query, which may be credentials.
pub(super) fn shown(name: &str) -> String {
    match name.split_once("://").filter(|_| is_url(name)) {
        Some((scheme, rest)) => {
            let address = rest.split('?').next().unwrap_or_default();
            format!("{scheme}://{}", address.rsplit('@').next().unwrap_or_default())
        }
        None if name.trim() == "-" => "standard input".to_owned(),
        None => name.to_owned(),
    }
}

pub(super) fn read(name: &str) -> io::Result<Vec<u8>> {
    if is_url(name) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        return runtime.block_on(rk_apply::download(name)).map_err(io::Error::other);
    }
    let input: Box<dyn Read> =
        if name.trim() == "-" { Box::new(io::stdin()) } else { Box::new(std::fs::File::open(name)?) };
    let mut content = Vec::new();
    if input.take(rk_yaml::MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut content)? > rk_yaml::MAX_INPUT_BYTES {
        return Err(io::Error::other(format!(
            "it is larger than the size limit of {} MiB",
            rk_yaml::MAX_INPUT_BYTES >> 20
        )));
    }
    Ok(content)
}
