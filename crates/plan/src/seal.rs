//! Compression with gzip, and then encryption with age: to public keys or with a passphrase.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use age::{DecryptError, Decryptor, Encryptor, IdentityFile, pq, scrypt, x25519};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use rk_core::{Remedy, hint};
use rk_yaml::Bound;

use crate::error::{Error, ErrorKind};

/// That of the `age` command: 256 MiB, and about a second. The crate would go by this machine's speed.
const WORK_FACTOR: u8 = 18;
/// A file could otherwise ask for any amount of memory.
const MOST_WORK: u8 = 20;

/// Who can open a plan. `Debug` shows no secret.
pub struct Seal(Vec<Box<dyn age::Recipient + Send + Sync>>);

/// What opens a sealed plan. `Debug` shows no secret.
pub struct Key(Vec<Box<dyn age::Identity + Send + Sync>>);

impl Seal {
    /// Whoever knows the passphrase.
    pub fn passphrase(passphrase: &str) -> Self {
        let mut recipient = scrypt::Recipient::new(passphrase.into());
        recipient.set_work_factor(WORK_FACTOR);
        Self(vec![Box::new(recipient)])
    }

    /// Whoever has the identity of one of these age public keys, each of the form `age1...`.
    pub fn recipients<'k>(keys: impl IntoIterator<Item = &'k str>) -> Result<Self, Error> {
        let parse = |(position, key): (usize, &str)| -> Result<Box<dyn age::Recipient + Send + Sync>, Error> {
            #[expect(deprecated, reason = "these are the keys that most people have")]
            if let Ok(recipient) = key.trim().parse::<x25519::Recipient>() {
                return Ok(Box::new(recipient));
            }
            // It may be a private key that was given by mistake, so it is not quoted.
            let recipient = key.trim().parse::<pq::Recipient>().map_err(|_| {
                Error::new(ErrorKind::Key, format!("recipient {} is not an age public key", position + 1))
                    .hint("a public key starts with age1, and `age-keygen -y FILE` prints that of an identity")
            });
            Ok(Box::new(recipient?))
        };
        keys.into_iter().enumerate().map(parse).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn close(&self, parts: [&[u8]; 2]) -> Result<Vec<u8>, Error> {
        let failed = |cause: &dyn fmt::Display| Error::new(ErrorKind::Key, format!("cannot seal the plan: {cause}"));
        let recipients = self.0.iter().map(|recipient| &**recipient as &dyn age::Recipient);
        let encryptor = Encryptor::with_recipients(recipients).map_err(|cause| failed(&cause))?;
        let write = || {
            Bound::INPUT.check(parts.iter().map(|part| part.len()).sum())?;
            let mut packed = GzEncoder::new(encryptor.wrap_output(Vec::new())?, Compression::fast());
            parts.into_iter().try_for_each(|part| packed.write_all(part))?;
            packed.finish()?.finish()
        };
        write().map_err(|cause| failed(&cause))
    }
}

impl Key {
    /// The passphrase that the plan was sealed with.
    pub fn passphrase(passphrase: &str) -> Self {
        let mut identity = scrypt::Identity::new(passphrase.into());
        identity.set_max_work_factor(MOST_WORK);
        Self(vec![Box::new(identity)])
    }

    /// The private keys in a file, as `age-keygen` writes it.
    pub fn identities(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        // A private key may have been given in place of its file.
        let is_a_key = path.to_string_lossy().contains("AGE-SECRET-KEY-");
        let name = if is_a_key { "file (give a path, not the key itself)".into() } else { path.display().to_string() };
        let unreadable = |cause| Error::io(format!("cannot read the identity {name}"), cause);
        let text = Bound::CREDENTIAL.text(path).map_err(unreadable)?;
        let keys = text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
        let identities = IdentityFile::from_buffer(keys.as_bytes()).map_err(unreadable)?.into_identities();
        match identities.map_err(|cause| unreadable(io::Error::other(cause.to_string())))? {
            identities if identities.is_empty() => {
                Err(Error::new(ErrorKind::Key, format!("{name} has no age identity")))
            }
            identities => Ok(Self(identities)),
        }
    }
}

/// `None` if the sealed bytes are damaged. `name` is the plan's.
pub(crate) fn open(sealed: &[u8], keys: &[Key], name: &str) -> Result<Option<Vec<u8>>, Error> {
    let Ok(decryptor) = Decryptor::new_buffered(sealed) else { return Ok(None) };
    let (how, way_out) = match decryptor.is_scrypt() {
        true => ("with a passphrase", hint!["give it in ", Remedy::Passphrase]),
        false => ("to a public key", hint!["give the file with its private key in ", Remedy::Identity]),
    };
    let identities = keys.iter().flat_map(|key| &key.0).map(|identity| &**identity as &dyn age::Identity);
    match decryptor.decrypt(identities) {
        Ok(packed) => Ok(Bound::INPUT.read(GzDecoder::new(packed)).ok()),
        Err(DecryptError::NoMatchingKeys | DecryptError::DecryptionFailed) => {
            let but = if keys.is_empty() { "" } else { ", and what was given does not open it" };
            Err(Error::new(ErrorKind::Key, format!("the plan {name} is sealed {how}{but}")).hint(way_out))
        }
        Err(_) => Ok(None),
    }
}

impl fmt::Debug for Seal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Seal").finish_non_exhaustive()
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").finish_non_exhaustive()
    }
}
