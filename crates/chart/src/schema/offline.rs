//! A compiler of schemas that reads neither the network nor the disk.

use boon::{Compiler, UrlLoader};
use serde_json::Value as Json;

pub(super) fn compiler() -> Compiler {
    let mut compiler = Compiler::new();
    compiler.use_loader(Box::new(Offline));
    compiler
}

struct Offline;

impl UrlLoader for Offline {
    /// Helm lets a URN that it cannot resolve accept anything.
    fn load(&self, url: &str) -> Result<Json, Box<dyn std::error::Error>> {
        if url.starts_with("urn:") { Ok(true.into()) } else { Err("not fetched".into()) }
    }
}
