//! Reads back what a post-renderer made of a rendering.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use super::{Document, Hook, Outputs, Rendered, Spot, read, sort, split};
use crate::{Error, ErrorKind, Result};

impl Rendered {
    /// The same rendering with the documents in `output`, which a program made from what [`print`](Self::print) gave.
    ///
    /// A document keeps the path of its `# Source:` line, or else that of the object with its kind and name. An
    /// empty output is refused, since it would delete every object of a release.
    pub fn post_rendered(self, output: &[u8]) -> Result<Self> {
        if output.trim_ascii().is_empty() && !(self.manifests().is_empty() && self.hooks().is_empty()) {
            return Err(Error::new(ErrorKind::Output, "the post-renderer printed nothing"));
        }
        let blame = |(error, _): (Error, Spot)| {
            Error::new(ErrorKind::Output, format!("the post-renderer's output is not valid: {error}"))
        };
        let mut files = BTreeMap::<String, Vec<u8>>::new();
        for (number, range) in split::split(output).into_iter().enumerate() {
            let start = Spot { path: format!("generated-by-postrender-{number}.yaml"), line: 0, column: 0 };
            let document = read(&output[range], &start).map_err(blame)?;
            let is_twin = |it: &&Document| (it.kind(), it.name()) == (document.kind(), document.name());
            let twin = self.manifests().iter().chain(self.hooks().iter().map(Hook::document)).find(is_twin);
            let sourced = document.text().strip_prefix("# Source: ").and_then(|rest| rest.split_once('\n'));
            let (stated, text) = sourced.map_or((None, document.text()), |(path, text)| (Some(path.trim()), text));
            let path = stated.filter(|path| stays_inside(path)).unwrap_or(twin.unwrap_or(&document).path());
            let file = files.entry(path.to_owned()).or_default();
            file.extend([b"\n---\n", text.trim_end().as_bytes(), b"\n"].concat());
        }
        let files: Outputs = files.into_iter().map(|(path, text)| (path, text.into())).collect();
        Ok(self.with_documents(sort(&files, &mut Vec::new()).map_err(blame)?))
    }
}

/// A document's path may become that of a file, and a template can write any `# Source:` line.
fn stays_inside(path: &str) -> bool {
    !path.is_empty() && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}
