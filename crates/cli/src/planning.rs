//! Saves a plan, and opens one, as the flags and the environment say.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use rk_apply::summary::Summary;
use rk_plan::{Change, Key, PlanFile, Seal};

use crate::flags::values::Switch;
use crate::output::review::Review;

const PASSPHRASE: &str = "RK_PLAN_PASSPHRASE";

#[derive(Args)]
pub(crate) struct Saving {
    /// Save the plan in this file, for `rk apply --plan`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Seal the plan to this age public key; may be repeated [default: with RK_PLAN_PASSPHRASE, if that is set]
    #[arg(long, value_name = "KEY", requires = "out")]
    recipient: Vec<String>,
    /// How to print the changes
    #[arg(short, long, value_name = "FORMAT", default_value = "summary")]
    output: Review,
    /// Exit with 2 if anything would change
    #[arg(long, switch(false))]
    detailed_exitcode: bool,
}

impl Saving {
    /// Fails before any request if the plan could not be saved. `confidential` is what it will hold that needs a seal.
    pub(crate) fn seal(&self, confidential: Option<&str>) -> Result<Option<Seal>> {
        let seal = match (&self.out, &self.recipient[..]) {
            (None, _) => return Ok(None),
            (_, []) => passphrase()?.map(|passphrase| Seal::passphrase(&passphrase)),
            (_, keys) => Some(Seal::recipients(keys.iter().map(String::as_str))?),
        };
        match confidential {
            Some(what) if seal.is_none() => bail!(PlanFile::needs_a_seal(what)),
            _ => Ok(seal),
        }
    }

    /// Tells whether the exit status is to show a change.
    pub(crate) fn show(&self, summary: &Summary) -> Result<bool> {
        Ok(self.output.show(summary)? && self.detailed_exitcode)
    }

    pub(crate) fn save(&self, summary: &Summary, change: &Change, seal: Option<&Seal>) -> Result<()> {
        self.out.iter().try_for_each(|path| Ok(PlanFile::new(summary, change, seal)?.write(path)?))
    }
}

#[derive(Args)]
pub(crate) struct Opening {
    /// Apply exactly what this saved plan showed, or nothing
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// The file with the age private key of a sealed plan; may be repeated [default: RK_PLAN_PASSPHRASE]
    #[arg(long, value_name = "FILE", requires = "plan")]
    identity: Vec<PathBuf>,
}

impl Opening {
    /// `None` if no plan is named.
    pub(crate) fn open(&self) -> Result<Option<Change>> {
        let Some(path) = &self.plan else { return Ok(None) };
        let file = PlanFile::read(path)?;
        let mut keys = self.identity.iter().map(Key::identities).collect::<Result<Vec<_>, _>>()?;
        if file.is_sealed() {
            keys.extend(passphrase()?.map(|passphrase| Key::passphrase(&passphrase)));
        }
        Ok(Some(file.open(&keys)?))
    }
}

/// A secret that a CI job does not have comes as an empty variable.
fn passphrase() -> Result<Option<String>> {
    match std::env::var_os(PASSPHRASE).map(std::ffi::OsString::into_string) {
        Some(Err(_)) => bail!("{PASSPHRASE} is not UTF-8"),
        passphrase => Ok(passphrase.and_then(Result::ok).filter(|passphrase| !passphrase.is_empty())),
    }
}
