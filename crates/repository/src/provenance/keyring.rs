//! Files of OpenPGP keys: binary, armoured, or GnuPG's keybox.

use std::io::Read;
use std::path::{Path, PathBuf};

use pgp::armor::Dearmor;
use pgp::composed::{Deserializable, SignedPublicKey, SignedSecretKey};
use pgp::packet::{Packet, PacketParser};

use super::key::Key;
use crate::{Error, ErrorKind, Result, disk};

const ARMOUR: &str = "-----BEGIN PGP ";

/// A file of OpenPGP keys, all of which are trusted. It is read when it is used.
///
/// ```no_run
/// let verification = rk_repository::Keyring::new("team.asc").verify_file("web-1.2.0.tgz".as_ref())?;
/// println!("signed by {}", verification.fingerprint());
/// # Ok::<(), rk_repository::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Keyring(PathBuf);

impl Keyring {
    /// The keys in this file.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self(file.into())
    }

    /// The user's own: `pubring.gpg` in `GNUPGHOME` or `~/.gnupg`, or else `pubring.kbx` there.
    pub fn from_environment() -> Self {
        let given = std::env::var_os("GNUPGHOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let folder = given.unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".gnupg"));
        let (classic, keybox) = (folder.join("pubring.gpg"), folder.join("pubring.kbx"));
        Self(if !classic.exists() && keybox.exists() { keybox } else { classic })
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        &self.0
    }

    pub(super) fn keys(&self) -> Result<Vec<Key>> {
        let unusable = |reason: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Keyring, format!("failed to load keyring {}: {reason}", self.0.display()))
        };
        let bytes = disk::KEYRING.file(&self.0).map_err(|cause| unusable(&cause))?;
        let keys = if bytes.get(8..12) == Some(b"KBXf") {
            keybox_blocks(&bytes).flat_map(keys_in).collect()
        } else if let Some(text) = armoured_text(&bytes) {
            keys_in(&dearmour(&text).map_err(|reason| unusable(&reason))?)
        } else {
            keys_in(&bytes)
        };
        if keys.is_empty() { Err(unusable(&"it holds no OpenPGP key")) } else { Ok(keys) }
    }
}

/// Only the blocks need be valid text, not the notes that a project's `KEYS` file has between them.
fn armoured_text(bytes: &[u8]) -> Option<String> {
    let text = rk_yaml::decode_text(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes));
    text.lines().any(|line| line.trim_start().starts_with(ARMOUR)).then(|| text.into_owned())
}

/// The packets of all blocks.
fn dearmour(text: &str) -> Result<Vec<u8>, String> {
    let (mut packets, mut lines) = (Vec::new(), text.lines().map(str::trim).zip(1_usize..));
    while let Some((first, number)) = lines.find(|(line, _)| line.starts_with(ARMOUR)) {
        let mut block = format!("{first}\n\n");
        // Headers such as `Comment:` mean nothing, and a pasted key often lacks the empty line after them.
        for (line, _) in lines.by_ref().filter(|(line, _)| !line.is_empty() && !line.contains(':')) {
            block.extend([line, "\n"]);
            if line.starts_with("-----END") {
                break;
            }
        }
        // The parser's own message quotes the block, which may be a secret key.
        let damaged = |_| format!("the armoured block at line {number} is damaged or cut short");
        Dearmor::new(block.as_bytes()).read_to_end(&mut packets).map_err(damaged)?;
    }
    Ok(packets)
}

/// A keybox is a row of blobs. Each starts with its length, its type, a version, flags, and where its content is.
fn keybox_blocks(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    const OPENPGP: u8 = 2;
    const HEADER_BYTES: usize = 16;
    let number = |bytes: &[u8], at: usize| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let blobs = std::iter::from_fn(move || {
        let blob;
        (blob, rest) = rest.split_at_checked(number(rest, 0).filter(|length| *length >= HEADER_BYTES)?)?;
        Some(blob)
    });
    blobs
        .filter(|blob| blob[4] == OPENPGP)
        .filter_map(move |blob| blob.get(number(blob, 8)?..)?.get(..number(blob, 12)?))
}

/// A key of an unknown kind is passed over, so that it does not make the others unusable.
fn keys_in(bytes: &[u8]) -> Vec<Key> {
    let mut groups: Vec<Vec<Packet>> = Vec::new();
    for packet in PacketParser::new(bytes).flatten() {
        match (&packet, groups.last_mut()) {
            (Packet::PublicKey(_) | Packet::SecretKey(_), _) => groups.push(vec![packet]),
            // GnuPG's `pubring.gpg` has trust packets, at which the parser would end the key.
            (Packet::Trust(_) | Packet::Marker(_) | Packet::Padding(_), _) | (_, None) => {}
            (_, Some(group)) => group.push(packet),
        }
    }
    let key = |group: Vec<Packet>| {
        let is_secret = matches!(group.first(), Some(Packet::SecretKey(_)));
        let packets = group.into_iter().map(Ok).peekable();
        if is_secret {
            let secret = SignedSecretKey::from_packets(packets).next()?.ok()?;
            Some(Key { public: secret.to_public_key(), secret: Some(secret) })
        } else {
            Some(Key { public: SignedPublicKey::from_packets(packets).next()?.ok()?, secret: None })
        }
    };
    groups.into_iter().filter_map(key).collect()
}
