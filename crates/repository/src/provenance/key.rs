//! Whether an OpenPGP key may sign. The pgp crate does the mathematics, and leaves these rules to its caller.

use std::fmt;

use pgp::composed::{SignedPublicKey, SignedPublicSubKey, SignedSecretKey};
use pgp::packet::{Signature, SignatureType};
use pgp::types::{ExpirationDuration, KeyDetails, SignedUser, Tag, Timestamp};

/// A primary key with its identities and subkeys. Only what the primary key itself signed counts.
pub(super) struct Key {
    pub(super) public: SignedPublicKey,
    pub(super) secret: Option<SignedSecretKey>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flaw {
    Revoked,
    Expired,
    NotForSigning,
    Mismatch,
}

impl Key {
    pub(super) fn fingerprint(&self) -> String {
        format!("{:X}", self.public.fingerprint())
    }

    pub(super) fn identities(&self) -> Vec<String> {
        let current = self.public.details.users.iter().filter(|user| self.certification(user).is_some());
        current.map(|user| String::from_utf8_lossy(user.id.id()).into_owned()).collect()
    }

    /// Whether `signature` of `text` is good. It is `None` if the signature names neither this key nor a subkey.
    pub(super) fn check(&self, signature: &Signature, text: &[u8]) -> Option<Result<(), Flaw>> {
        let (verified, allowed) = if is_issuer(&self.public, signature) {
            (signature.verify(&self.public, text), self.primary_may_sign())
        } else {
            let subkey = self.public.public_subkeys.iter().find(|subkey| is_issuer(&subkey.key, signature))?;
            (signature.verify(&subkey.key, text), self.subkey_may_sign(subkey))
        };
        Some(verified.map_err(|_| Flaw::Mismatch).and(allowed))
    }

    pub(super) fn primary_may_sign(&self) -> Result<(), Flaw> {
        if self.self_signature()?.key_flags().sign() { Ok(()) } else { Err(Flaw::NotForSigning) }
    }

    pub(super) fn subkey_may_sign(&self, subkey: &SignedPublicSubKey) -> Result<(), Flaw> {
        self.self_signature()?;
        let primary = &self.public.primary_key;
        let own: Vec<_> =
            subkey.signatures.iter().filter(|it| it.verify_subkey_binding(primary, &subkey.key).is_ok()).collect();
        if own.iter().any(|it| it.typ() == Some(SignatureType::SubkeyRevocation)) {
            return Err(Flaw::Revoked);
        }
        let binding = newest(own).filter(|it| it.key_flags().sign()).ok_or(Flaw::NotForSigning)?;
        // Without the subkey's own consent, anyone could claim another's subkey and its signatures.
        let consent = binding.embedded_signature().ok_or(Flaw::NotForSigning)?;
        consent.verify_primary_key_binding(&subkey.key, primary).map_err(|_| Flaw::NotForSigning)?;
        check_age(subkey.key.created_at(), binding)
    }

    /// The signature that says what the primary key is for, if that key is in force.
    fn self_signature(&self) -> Result<&Signature, Flaw> {
        let (primary, details) = (&self.public.primary_key, &self.public.details);
        if details.revocation_signatures.iter().any(|it| it.verify_key(primary).is_ok()) {
            return Err(Flaw::Revoked);
        }
        let certifications = details.users.iter().filter_map(|user| self.certification(user));
        let certification = certifications.max_by_key(|it| (it.is_primary(), it.created().map(Timestamp::as_secs)));
        // A version 6 key states its uses in a direct signature. In an older key, one may only name a revoker.
        let direct = details.direct_signatures.iter().filter(|it| it.key_flags().certify() || it.key_flags().sign());
        let direct = newest(direct.filter(|it| it.verify_key(primary).is_ok()));
        let signature = newest(certification.into_iter().chain(direct)).ok_or(Flaw::NotForSigning)?;
        check_age(primary.created_at(), signature).map(|()| signature)
    }

    /// The key's last word on an identity, unless that is a revocation.
    fn certification<'a>(&self, user: &'a SignedUser) -> Option<&'a Signature> {
        let is_own = |it: &&Signature| it.verify_certification(&self.public.primary_key, Tag::UserId, &user.id).is_ok();
        newest(user.signatures.iter().filter(is_own)).filter(|it| it.typ() != Some(SignatureType::CertRevocation))
    }
}

fn newest<'a>(signatures: impl IntoIterator<Item = &'a Signature>) -> Option<&'a Signature> {
    signatures.into_iter().max_by_key(|it| it.created().map(Timestamp::as_secs))
}

fn check_age(key_created: Timestamp, binding: &Signature) -> Result<(), Flaw> {
    let now = Timestamp::now();
    let has_lapsed = binding.created().is_some_and(|it| has_expired(it, binding.signature_expiration_time(), now));
    if has_lapsed || has_expired(key_created, binding.key_expiration_time(), now) { Err(Flaw::Expired) } else { Ok(()) }
}

pub(super) fn has_expired(created: Timestamp, lifetime: Option<ExpirationDuration>, now: Timestamp) -> bool {
    lifetime
        .and_then(ExpirationDuration::as_secs)
        .is_some_and(|it| created.as_secs().saturating_add(it) < now.as_secs())
}

fn is_issuer(key: &impl KeyDetails, signature: &Signature) -> bool {
    signature.issuer_key_id().contains(&&key.legacy_key_id())
        || signature.issuer_fingerprint().contains(&&key.fingerprint())
}

/// The fingerprint or the id of the key that made a signature, as far as the signature tells.
pub(super) fn issuer(signature: &Signature) -> String {
    match (signature.issuer_fingerprint().first(), signature.issuer_key_id().first()) {
        (Some(fingerprint), _) => format!("{:X}", **fingerprint),
        (None, Some(id)) => id.as_ref().iter().map(|byte| format!("{byte:02X}")).collect(),
        (None, None) => "that made it".to_owned(),
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Revoked => "has been revoked",
            Self::Expired => "has expired",
            Self::NotForSigning => "is not meant for signing",
            Self::Mismatch => "did not sign this text, so the provenance file has been altered",
        })
    }
}
