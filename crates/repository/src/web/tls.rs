//! The certificates that an [`Access`] names.

use std::path::Path;

use rk_http::{Identity, IdentityError, Trust};
use rk_yaml::Bound;

use crate::{Access, Error, ErrorKind, Result, disk};

pub(super) fn trust(access: &Access) -> Result<Trust> {
    let mut trust = Trust::System;
    if is_given(&access.ca_file) {
        let authorities = Trust::from_pem(&disk::read(&access.ca_file, Bound::CREDENTIAL)?);
        trust = authorities.ok_or_else(|| unusable(&access.ca_file, "it holds no certificate in PEM form"))?;
    }
    Ok(if access.insecure { Trust::Anyone } else { trust })
}

pub(super) fn identity(Access { cert_file, key_file, .. }: &Access) -> Result<Option<Identity>> {
    match (is_given(cert_file), is_given(key_file)) {
        (false, false) => return Ok(None),
        (true, true) => {}
        _ => return Err(Error::new(ErrorKind::Settings, "a client certificate needs both its file and its key's")),
    }
    let read = |file| disk::read(file, Bound::CREDENTIAL);
    match Identity::from_pem(&read(cert_file)?, &read(key_file)?) {
        Ok(identity) => Ok(Some(identity)),
        Err(cause @ IdentityError::Certificate(why)) => Err(unusable(cert_file, why).caused_by(cause)),
        Err(cause @ IdentityError::Key(why)) => Err(unusable(key_file, why).caused_by(cause)),
    }
}

fn is_given(file: &Path) -> bool {
    !file.as_os_str().is_empty()
}

fn unusable(file: &Path, reason: &str) -> Error {
    Error::new(ErrorKind::Settings, format!("cannot use {}: {reason}", file.display()))
}
