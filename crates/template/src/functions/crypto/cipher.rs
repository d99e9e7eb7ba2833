//! AES-256 in CBC mode. The key is the password, cut or filled with zeros, and the text starts with the IV.

use aws_lc_rs::cipher::{
    AES_256, DecryptingKey, DecryptionContext, EncryptionContext, PaddedBlockEncryptingKey, UnboundCipherKey,
};
use aws_lc_rs::error::Unspecified;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use rk_core::MASK;

use crate::functions::encoding::decode_base64;
use crate::functions::{random, runtime_error};
use crate::render::Functions;
use crate::{Error, Result};

const BLOCK: usize = 16;

pub(super) fn register(functions: &mut Functions) {
    functions.add("encryptAES", encrypt);
    functions.add("decryptAES", decrypt);
}

fn key(password: &[u8]) -> Result<UnboundCipherKey, Unspecified> {
    let bytes: [u8; 32] = std::array::from_fn(|index| password.get(index).copied().unwrap_or(0));
    UnboundCipherKey::new(&AES_256, &bytes)
}

fn encrypt(password: &[u8], text: &[u8]) -> Result<String> {
    if text.is_empty() {
        return Ok(String::new());
    }
    let (iv, mut data) = (random::bytes::<BLOCK>()?, text.to_vec());
    key(password)
        .and_then(PaddedBlockEncryptingKey::cbc_pkcs7)
        .and_then(|key| key.less_safe_encrypt(&mut data, EncryptionContext::Iv128(iv.into())))
        .map_err(|_| Error::new("the text could not be encrypted"))?;
    Ok(BASE64_STANDARD.encode([&iv[..], &data].concat()))
}

/// Like Sprig, this believes the last byte about the length of the padding.
fn decrypt(password: &[u8], encoded: &[u8]) -> Result<Vec<u8>> {
    if encoded.is_empty() {
        return Ok(Vec::new());
    }
    let decoded = decode_base64(encoded)?;
    let Some((iv, data)) = decoded.split_first_chunk::<BLOCK>() else {
        return Err(runtime_error(format_args!(
            "slice bounds out of range [:16] with capacity {}",
            encoded.len() / 4 * 3
        )));
    };
    let mut data = data.to_vec();
    key(password)
        .and_then(DecryptingKey::cbc)
        .and_then(|key| key.decrypt(&mut data, DecryptionContext::Iv128(iv.into())).map(|_| ()))
        .map_err(|_| Error::new("crypto/cipher: input not full blocks"))?;
    let padding = usize::from(*data.last().ok_or_else(|| runtime_error("index out of range [-1]"))?);
    match data.len().checked_sub(padding) {
        Some(length) => Ok(data[..length].to_vec()),
        None => Err(runtime_error(format_args!("slice bounds out of range {MASK}"))),
    }
}
