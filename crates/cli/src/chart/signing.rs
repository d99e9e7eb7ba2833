//! `rk chart verify`, and the flags for verifying and signing that other commands share.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use rk_repository::{Keyring, Signer, Verification};
use rk_yaml::Bound;

use super::conventions::switches;
use crate::diagnostic::Diagnostic;
use crate::terminal::{harmless, print_line};

#[derive(Args)]
pub(super) struct KeyringFlag {
    /// The OpenPGP keys, binary or armoured [default: pubring.gpg or pubring.kbx, in GNUPGHOME or ~/.gnupg]
    #[arg(long, value_name = "FILE", default_value = "", hide_default_value = true)]
    keyring: String,
}

#[derive(Args)]
#[command(mut_args = switches)]
pub(super) struct VerifyFlags {
    /// Refuse a chart unless a key of the keyring has signed it
    #[arg(long)]
    verify: bool,

    #[command(flatten)]
    keyring: KeyringFlag,
}

#[derive(Args)]
pub(super) struct SigningFlags {
    /// The signing key's identity, or a part of it that no other key has
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    key: String,

    #[command(flatten)]
    keyring: KeyringFlag,

    /// Take the key's passphrase from the first line of this file, or with - of standard input
    #[arg(long, value_name = "FILE", default_value = "", hide_default_value = true)]
    passphrase_file: String,
}

#[derive(Args)]
pub(super) struct Verify {
    /// The archive; its .prov file must be beside it
    #[arg(value_name = "FILE")]
    pub(super) archive: PathBuf,

    #[command(flatten)]
    keyring: KeyringFlag,
}

impl KeyringFlag {
    pub(super) fn keyring(&self) -> Keyring {
        if self.keyring.is_empty() { Keyring::from_environment() } else { Keyring::new(&self.keyring) }
    }
}

impl VerifyFlags {
    /// It is `None` without `--verify`.
    pub(super) fn keyring(&self) -> Option<Keyring> {
        self.verify.then(|| self.keyring.keyring())
    }
}

impl SigningFlags {
    pub(super) fn signer(&self) -> Result<Signer> {
        if self.key.is_empty() {
            bail!("--key is required for signing a package");
        }
        let mut signer = self.keyring.keyring().signer(&self.key)?;
        if signer.is_locked() {
            signer.unlock(&self.passphrase(signer.identity())?)?;
        }
        Ok(signer)
    }

    fn passphrase(&self, identity: &str) -> Result<Vec<u8>> {
        let bytes = match self.passphrase_file.as_str() {
            "" => return ask_passphrase(identity),
            "-" => Bound::CREDENTIAL.read(io::stdin()).context("cannot read the passphrase")?,
            file => Bound::CREDENTIAL.file(file).with_context(|| format!("cannot read {file}"))?,
        };
        // A passphrase need not be text.
        let text = rk_yaml::decode_text(&bytes);
        let lines = text.as_ref().map_or(bytes.as_slice(), |text| text.as_bytes());
        let first = lines.split(|byte| *byte == b'\n').next().unwrap_or_default();
        Ok(first.strip_suffix(b"\r").unwrap_or(first).to_vec())
    }
}

fn ask_passphrase(identity: &str) -> Result<Vec<u8>> {
    let screen = console::Term::stderr();
    if !io::stdin().is_terminal() || !screen.is_term() {
        let problem = format!("the key {identity:?} needs its passphrase, and there is no terminal to ask on");
        return Err(Diagnostic::error(problem).hint("give it with --passphrase-file").into());
    }
    screen.write_str(&harmless(&format!("Password for key {identity:?} >  ")))?;
    Ok(screen.read_secure_line()?.into_bytes())
}

impl Verify {
    /// `subject` is `Chart` or `Plugin`.
    pub(super) fn run(&self, subject: &str) -> Result<()> {
        print_verification(subject, &self.keyring.keyring().verify_file(&self.archive)?);
        Ok(())
    }
}

pub(super) fn print_verification(subject: &str, verification: &Verification) {
    for identity in verification.identities() {
        // A line break in a name must not pass for a line of the verdict.
        print_line(format!("Signed by: {}", identity.replace(char::is_control, " ")));
    }
    print_line(format!("Using Key With Fingerprint: {}", verification.fingerprint()));
    print_line(format!("{subject} Hash Verified: {}", verification.digest()));
}
