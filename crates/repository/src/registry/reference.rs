//! `oci://HOST/PATH[:TAG][@DIGEST]`. Only what passes these checks gets into a URL.

use std::fmt;

use crate::digest::Digest;
use crate::web::address;
use crate::{Error, ErrorKind, Result};

const SCHEME: &str = "oci://";

pub(crate) fn is_reference(text: &str) -> bool {
    text.starts_with(SCHEME)
}

/// It displays without its scheme, and with the tag as the registry has it.
#[derive(Clone)]
pub(crate) struct Reference {
    pub(crate) host: String,
    pub(super) path: String,
    /// With `+` for the `_` that a version has in a registry, if it was written so.
    pub(super) tag: Option<String>,
    pub(super) digest: Option<Digest>,
}

impl Reference {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let invalid = |reason: &str| {
            Error::new(ErrorKind::Argument, format!("invalid reference {:?}: {reason}", address::shown(text)))
        };
        let rest = text.strip_prefix(SCHEME).ok_or_else(|| invalid("it must start with oci://"))?;
        let (host, rest) = rest.split_once('/').ok_or_else(|| invalid("it names no chart after the host"))?;
        if !is_host(host) {
            return Err(invalid("it must start with a host and at most a port; a login does not go there"));
        }
        let (rest, digest) = rest.split_once('@').map_or((rest, None), |(rest, digest)| (rest, Some(digest)));
        let (path, tag) = rest.split_once(':').map_or((rest, None), |(path, tag)| (path, Some(tag)));
        let segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        if segments.is_empty() || !segments.iter().all(|segment| is_segment(segment)) {
            return Err(invalid("its path must be of lower-case letters and digits, joined by `/`, `.`, `_` or `-`"));
        }
        if tag.is_some_and(|tag| !is_tag(tag)) {
            return Err(invalid("its tag must be of up to 128 letters, digits, `.`, `_`, `+` and `-`"));
        }
        let digest = digest.map(|text| Digest::parse(text).filter(|_| text.starts_with("sha256:")));
        let digest = digest.map(|it| it.ok_or_else(|| invalid("its digest must be sha256: and 64 hex digits")));
        Ok(Self { host: host.into(), path: segments.join("/"), tag: tag.map(Into::into), digest: digest.transpose()? })
    }

    /// The last part of its path.
    pub(super) fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// The tag as a registry spells it, which has no `+`.
    pub(super) fn stored_tag(&self) -> Option<String> {
        self.tag.as_ref().map(|tag| tag.replace('+', "_"))
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.host, self.path)?;
        match &self.digest {
            Some(digest) => write!(f, "@{digest}"),
            None => self.stored_tag().map_or(Ok(()), |tag| write!(f, ":{tag}")),
        }
    }
}

pub(super) fn is_host(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte))
        && address::parse(&format!("https://{text}")).is_ok()
}

fn is_segment(text: &str) -> bool {
    let is_word = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.starts_with(is_word) && text.ends_with(is_word) && text.chars().all(|c| is_word(c) || "._-".contains(c))
}

pub(super) fn is_tag(text: &str) -> bool {
    text.len() <= 128
        && text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._+-".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_can_address_nothing_but_a_chart() {
        assert_eq!(
            Reference::parse("oci://[::1]:5000/a//web:1.0.0+b").unwrap().to_string(),
            "[::1]:5000/a/web:1.0.0_b"
        );
        for rest in ["r.test", "r.test/", "r.test/../x", "r.test/a?b", "r.test/a:../b", "r.test/a@md5:0", "/a", "r:x/a"]
        {
            assert!(Reference::parse(&format!("oci://{rest}")).is_err(), "{rest}");
        }
        let error = Reference::parse("oci://me:hunter2@r.test/a").err().unwrap();
        assert!(!error.to_string().contains("hunter2"));
    }
}
