//! Helm's cache of downloaded archives, by their digests.

use std::path::PathBuf;

use crate::digest::Digest;
use crate::{Client, disk};

impl Client {
    /// Helm files downloads under a digest that it has not checked, so each is checked here.
    pub(crate) fn recall(&self, digest: &Digest) -> Option<Vec<u8>> {
        std::fs::read(self.content_file(digest)).ok().filter(|bytes| Digest::of(bytes) == *digest)
    }

    pub(crate) fn remember(&self, bytes: &[u8]) {
        let file = self.content_file(&Digest::of(bytes));
        // A cache that cannot be written only costs the next download.
        let _ = disk::make_folder(disk::folder_of(&file)).and_then(|()| disk::replace(&file, bytes));
    }

    fn content_file(&self, digest: &Digest) -> PathBuf {
        self.locations.content_cache().join(&digest.hex()[..2]).join(format!("{}.chart", digest.hex()))
    }
}
