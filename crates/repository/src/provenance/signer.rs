//! Writing provenance files.

use std::fmt;

use pgp::composed::{ArmorOptions, CleartextSignedMessage};
use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::{SecretKey, SecretSubkey, SignatureConfig, SignatureType, Subpacket, SubpacketData};
use pgp::types::{KeyVersion, Password, SecretParams, SigningKey, Timestamp};
use rk_chart::Chart;
use serde_json::{Value as Json, json};

use super::key::Key;
use super::{Keyring, SEPARATOR};
use crate::digest::Digest;
use crate::{Error, ErrorKind, Result};

/// A secret key that may sign.
///
/// ```no_run
/// let mut signer = rk_repository::Keyring::new("secret.gpg").signer("team@example.com")?;
/// signer.unlock(b"the passphrase")?;
/// let provenance = signer.sign_chart("web-1.2.0.tgz", &std::fs::read("web-1.2.0.tgz")?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Signer {
    identity: String,
    secret: Secret,
}

enum Secret {
    Primary(SecretKey),
    Subkey(SecretSubkey),
}

impl Keyring {
    /// The key that has the identity `name`, or else the only one that has it as a part of an identity.
    pub fn signer(&self, name: &str) -> Result<Signer> {
        let (keys, file) = (self.keys()?, self.path().display());
        let refuse = |message: String| Error::new(ErrorKind::SigningKey, message);
        let having =
            |fits: &dyn Fn(&String) -> bool| Vec::from_iter(keys.iter().filter(|it| it.identities().iter().any(fits)));
        let mut found = having(&|identity| identity == name);
        if found.is_empty() {
            found = having(&|identity| !name.is_empty() && identity.contains(name));
            if found.iter().any(|key| key.fingerprint() != found[0].fingerprint()) {
                return Err(refuse(format!("more than one key contain the id {name:?}")));
            }
        }
        // A key that has expired may have a successor of the same name.
        let mut signers = found.into_iter().filter_map(|key| Signer::of(key).transpose());
        match signers.next() {
            Some(first) => first.or_else(|fault| signers.flatten().next().ok_or(fault)),
            None if having(&|identity| !name.is_empty() && identity.contains(name)).is_empty() => {
                Err(refuse(format!("private key not found: no identity in {file} contains {name:?}")))
            }
            None => Err(refuse(format!("provided key is not a private key: {file} has only its public part"))),
        }
    }
}

impl Signer {
    /// The first name on the key.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// Whether it needs its passphrase before it can sign.
    pub fn is_locked(&self) -> bool {
        match &self.secret {
            Secret::Primary(key) => key.secret_params().is_encrypted(),
            Secret::Subkey(key) => key.secret_params().is_encrypted(),
        }
    }

    /// Decrypts the key in memory, if it is locked.
    pub fn unlock(&mut self, passphrase: &[u8]) -> Result<()> {
        let unlocked = match &mut self.secret {
            Secret::Primary(key) => key.remove_password(&passphrase.into()),
            Secret::Subkey(key) => key.remove_password(&passphrase.into()),
        };
        unlocked
            .map_err(|_| Error::new(ErrorKind::Argument, format!("wrong passphrase for the key {:?}", self.identity)))
    }

    /// The provenance file of a chart's archive, which must keep the name `file_name`.
    pub fn sign_chart(&self, file_name: &str, archive: &[u8]) -> Result<String> {
        self.sign(&Chart::from_archive(file_name, archive)?.metadata().to_json(), file_name, archive)
    }

    pub(crate) fn sign(&self, metadata: &Json, file_name: &str, archive: &[u8]) -> Result<String> {
        let sums = json!({"files": {file_name: Digest::of(archive).to_string()}});
        let text = [rk_yaml::to_yaml(metadata), rk_yaml::to_yaml(&sums)].join(SEPARATOR);
        // Blanks at the end of a line are no part of a signed text, but the pgp crate would sign them.
        let text = Vec::from_iter(text.lines().map(|line| line.trim_end_matches([' ', '\t']))).join("\n");
        let signed = match &self.secret {
            Secret::Primary(key) => clearsign(key, &text),
            Secret::Subkey(key) => clearsign(key, &text),
        };
        signed
            .map_err(|cause| Error::new(ErrorKind::SigningKey, format!("cannot sign as {:?}: {cause}", self.identity)))
    }

    /// It is `None` for a public key. The primary key is preferred, since Helm signs with no other.
    fn of(key: &Key) -> Result<Option<Self>> {
        let Some(secret) = &key.secret else { return Ok(None) };
        // GnuPG exports an empty stand-in for a key that is kept offline or on a card.
        let is_here = |params: &SecretParams| !matches!(params, SecretParams::Encrypted(it) if it.data().len() < 20);
        let subkey = secret.secret_subkeys.iter().rfind(|subkey| {
            is_here(subkey.key.secret_params()) && key.subkey_may_sign(&subkey.signed_public_key()).is_ok()
        });
        let identity = key.identities().into_iter().next().unwrap_or_default();
        let secret = match (key.primary_may_sign(), subkey) {
            (Ok(()), _) if is_here(secret.primary_key.secret_params()) => Secret::Primary(secret.primary_key.clone()),
            (_, Some(subkey)) => Secret::Subkey(subkey.key.clone()),
            (Ok(()), None) => return Ok(None),
            (Err(flaw), None) => {
                return Err(Error::new(ErrorKind::Argument, format!("the key {identity:?} {flaw}")));
            }
        };
        Ok(Some(Self { identity, secret }))
    }
}

fn clearsign(key: &impl SigningKey, text: &str) -> Result<String, Box<dyn std::error::Error>> {
    let (kind, hash) = (SignatureType::Text, HashAlgorithm::Sha512);
    let mut facts = vec![
        SubpacketData::SignatureCreationTime(Timestamp::now()),
        SubpacketData::IssuerFingerprint(key.fingerprint()),
    ];
    let mut config = if key.version() == KeyVersion::V6 {
        let mut salt = vec![0; hash.salt_len().unwrap_or_default()];
        aws_lc_rs::rand::fill(&mut salt)?;
        SignatureConfig::v6_with_salt(kind, key.algorithm(), hash, salt)
    } else {
        facts.push(SubpacketData::IssuerKeyId(key.legacy_key_id()));
        SignatureConfig::v4(kind, key.algorithm(), hash)
    };
    config.hashed_subpackets = facts.into_iter().map(Subpacket::regular).collect::<Result<_, _>>()?;
    Ok(CleartextSignedMessage::new(text, config, key, &Password::empty())?.to_armored_string(ArmorOptions::default())?)
}

impl fmt::Debug for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Signer").field("identity", &self.identity).finish_non_exhaustive()
    }
}
