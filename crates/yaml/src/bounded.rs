//! Reading input that may be huge or endless.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, ExitStatus};

/// A size in bytes, past which reading fails with [`io::ErrorKind::FileTooLarge`].
///
/// ```
/// assert!(rk_yaml::Bound(1 << 20).read(std::io::repeat(b'a')).is_err());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Bound(pub usize);

impl Bound {
    /// For manifests, values and the like.
    pub const INPUT: Self = Self(crate::MAX_INPUT_BYTES);
    /// For a key, a token, a password, or a bundle of certificates.
    pub const CREDENTIAL: Self = Self(4 << 20);

    /// Fails if `length` is past the bound.
    pub fn check(self, length: usize) -> io::Result<()> {
        if length <= self.0 {
            return Ok(());
        }
        let message = format!("it is larger than the size limit of {} MiB", self.0 >> 20);
        Err(io::Error::new(io::ErrorKind::FileTooLarge, message))
    }

    /// All that `reader` gives.
    pub fn read(self, reader: impl Read) -> io::Result<Vec<u8>> {
        self.read_into(Vec::new(), reader)
    }

    /// A file's content. One that is known to be too large is not read.
    pub fn file(self, path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
        let file = File::open(path)?;
        let length = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
        self.check(length)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length)?;
        self.read_into(bytes, file)
    }

    /// A file's content as [text](crate::decode_text).
    pub fn text(self, path: impl AsRef<Path>) -> io::Result<String> {
        let bytes = self.file(path)?;
        let text = crate::decode_text(&bytes).map_err(|cause| {
            io::Error::new(
                io::ErrorKind::InvalidData,
                format!("line {}, column {}: {cause}", cause.line(), cause.column()),
            )
        })?;
        Ok(text.into_owned())
    }

    /// How a program ended, and what it printed to its pipe. One that prints too much is killed.
    pub fn output(self, mut child: Child) -> io::Result<(ExitStatus, Vec<u8>)> {
        let printed = child.stdout.take().map_or(Ok(Vec::new()), |stdout| self.read(stdout));
        if printed.is_err() {
            // It may have ended already.
            let _ = child.kill();
        }
        let status = child.wait()?;
        Ok((status, printed.map_err(|cause| io::Error::new(cause.kind(), format!("reading its output: {cause}")))?))
    }

    fn read_into(self, mut bytes: Vec<u8>, mut reader: impl Read) -> io::Result<Vec<u8>> {
        // The byte past the bound is read apart, since room for it would double the buffer.
        if reader.by_ref().take(self.0 as u64).read_to_end(&mut bytes)? == self.0 {
            self.check(self.0 + reader.take(1).read_to_end(&mut Vec::new())?)?;
        }
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bound_itself_is_allowed() {
        assert_eq!(Bound(3).read(&b"abc"[..]).unwrap(), b"abc");
        assert_eq!(Bound(3).read(&b"abcd"[..]).unwrap_err().kind(), io::ErrorKind::FileTooLarge);
    }
}
