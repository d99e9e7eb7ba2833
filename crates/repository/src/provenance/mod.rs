//! Provenance files: an archive's name and digest, under an OpenPGP cleartext signature.

mod key;
mod keyring;
mod signer;

use std::path::Path;

use pgp::composed::CleartextSignedMessage;
use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::Signature;
use pgp::types::Timestamp;

use self::key::{Flaw, Key};
pub use self::keyring::Keyring;
pub use self::signer::Signer;
use crate::digest::Digest;
use crate::json::text;
use crate::{Error, ErrorKind, Result, disk};

/// Stands between the metadata and the digests.
const SEPARATOR: &str = "\n...\n";

/// Who signed an archive.
#[derive(Clone, Debug)]
pub struct Verification {
    identities: Vec<String>,
    fingerprint: String,
    digest: String,
}

impl Verification {
    /// The names on the key, such as `Team <team@example.com>`.
    pub fn identities(&self) -> &[String] {
        &self.identities
    }

    /// That of the primary key, in upper-case hex.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// That of the archive, with `sha256:` before it.
    pub fn digest(&self) -> &str {
        &self.digest
    }
}

impl Keyring {
    /// Checks that a key of this keyring signed `provenance`, and that it has the digest of `archive` under `file_name`.
    pub fn verify(&self, file_name: &str, archive: &[u8], provenance: &[u8]) -> Result<Verification> {
        let keys = self.keys()?;
        let statement = Statement::read(provenance)?;
        let key = statement.signer(&keys, self)?;
        let digest = statement.check_digest(file_name, archive)?.to_string();
        Ok(Verification { identities: key.identities(), fingerprint: key.fingerprint(), digest })
    }

    /// Verifies a chart's or a plugin's archive by the `.prov` file beside it.
    pub fn verify_file(&self, file: &Path) -> Result<Verification> {
        self.read_verified(file).map(|(_, verification)| verification)
    }

    /// Callers use these bytes, since the file may change after the check.
    pub(crate) fn read_verified(&self, file: &Path) -> Result<(Vec<u8>, Verification)> {
        if file.metadata().map_err(|cause| Error::io("read", file, cause))?.is_dir() {
            return Err(Error::new(ErrorKind::Argument, "unpacked charts cannot be verified"));
        }
        let beside = file.with_added_extension("prov");
        let unread = |cause| rejected(format!("could not load provenance file {}: {cause}", beside.display()));
        let provenance = disk::DOCUMENT.file(&beside).map_err(unread)?;
        let archive = disk::read(file, disk::PLUGIN)?;
        let verification =
            self.verify(&file.file_name().unwrap_or_default().to_string_lossy(), &archive, &provenance)?;
        Ok((archive, verification))
    }
}

/// A provenance file, not yet checked.
pub(crate) struct Statement {
    signatures: Vec<Signature>,
    /// What the signatures cover. Its lines end in CRLF.
    text: String,
}

impl Statement {
    pub(crate) fn read(provenance: &[u8]) -> Result<Self> {
        const END: &str = "-----END PGP SIGNATURE-----";
        let file = rk_yaml::decode_text(provenance).unwrap_or_default();
        let start = file.find("-----BEGIN PGP SIGNED MESSAGE-----");
        let block = start.zip(file.rfind(END)).and_then(|(start, end)| file.get(start..end + END.len()));
        let block = block.ok_or_else(|| rejected("signature block not found"))?;
        // Blanks at the end of a line are not signed, and the parser takes none in the armour.
        let block = String::from_iter(block.lines().flat_map(|line| [line.trim_end_matches([' ', '\t']), "\n"]));
        let (message, _) = CleartextSignedMessage::from_string(&block)
            .map_err(|cause| rejected("the provenance file's signature block is damaged").caused_by(cause))?;
        Ok(Self { signatures: message.signatures().to_vec(), text: message.signed_text() })
    }

    pub(crate) fn check_digest(&self, file_name: &str, archive: &[u8]) -> Result<Digest> {
        let signed = self.text.replace("\r\n", "\n");
        let sums = signed.split(SEPARATOR).nth(1).and_then(|part| rk_yaml::read_value(part).ok()).unwrap_or_default();
        let (stated, actual) = (text(&sums["files"][file_name]), Digest::of(archive));
        if stated.is_empty() {
            return Err(rejected(format!("provenance does not contain a SHA for a file named {file_name:?}")));
        }
        if stated != actual.to_string() {
            return Err(rejected(format!("sha256 sum does not match for {file_name}: {stated:?} != \"{actual}\"")));
        }
        Ok(actual)
    }

    /// One good signature is enough. Otherwise the first one's fault is told.
    fn signer<'k>(&self, keys: &'k [Key], keyring: &Keyring) -> Result<&'k Key> {
        let mut outcomes = self.signatures.iter().map(|signature| self.maker_of(signature, keys, keyring));
        let first = outcomes.next().unwrap_or_else(|| Err(rejected("signature block not found")));
        first.or_else(|fault| outcomes.flatten().next().ok_or(fault))
    }

    fn maker_of<'k>(&self, signature: &Signature, keys: &'k [Key], keyring: &Keyring) -> Result<&'k Key> {
        if let Some(hash @ (HashAlgorithm::Md5 | HashAlgorithm::Sha1 | HashAlgorithm::Ripemd160)) = signature.hash_alg()
        {
            return Err(rejected(format!("the signature uses {hash}, which can be forged")));
        }
        let lifetime = signature.signature_expiration_time();
        if signature.created().is_some_and(|created| key::has_expired(created, lifetime, Timestamp::now())) {
            return Err(rejected("the signature has expired"));
        }
        // A keyring to which a newer export was appended has a key twice. A revocation in any copy counts.
        let copies: Vec<_> =
            keys.iter().filter_map(|key| Some((key, key.check(signature, self.text.as_bytes())?))).collect();
        let revoked = copies.iter().find(|(_, outcome)| *outcome == Err(Flaw::Revoked));
        match revoked.or(copies.iter().find(|(_, outcome)| outcome.is_ok())).or(copies.first()) {
            Some(&(key, Ok(()))) => Ok(key),
            Some((key, Err(flaw))) => Err(rejected(format!("invalid signature: the key {} {flaw}", key.fingerprint()))),
            None => {
                let (issuer, keyring) = (key::issuer(signature), keyring.path().display());
                Err(rejected(format!("signature made by unknown entity: the key {issuer} is not in {keyring}")))
            }
        }
    }
}

fn rejected(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Signature, message)
}
