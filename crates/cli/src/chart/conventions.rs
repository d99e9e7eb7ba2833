//! How all of Helm's flags and variables are read.

use clap::ArgAction;

use crate::flags::values::Switch;

/// Makes a flag take `--flag`, `--flag=true` and `--flag=false`, as all of Helm's do.
pub(super) fn switches(flag: clap::Arg) -> clap::Arg {
    if matches!(flag.get_action(), ArgAction::SetTrue) { flag.switch(false).required(false) } else { flag }
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}
