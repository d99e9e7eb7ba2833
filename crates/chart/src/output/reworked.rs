//! Reads back what a post-renderer made of a rendering.

use std::collections::BTreeMap;

use super::{Document, Hook, Outputs, Rendered, Spot, read, sort, split};
use crate::{Error, ErrorKind, Result};

impl Rendered {
    /// The same rendering with the documents in `output`, which a program made from what [`print`](Self::print) gave.
    ///
    /// A document keeps the path of its `# Source:` line, or else that of the object with its kind and name.
    pub fn post_rendered(self, output: &[u8]) -> Result<Self> {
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
            let (path, text) = sourced.unwrap_or((twin.unwrap_or(&document).path(), document.text()));
            let file = files.entry(path.trim().to_owned()).or_default();
            file.extend([b"\n---\n", text.trim_end().as_bytes(), b"\n"].concat());
        }
        let files: Outputs = files.into_iter().map(|(path, text)| (path, text.into())).collect();
        Ok(self.with_documents(sort(&files, &mut Vec::new()).map_err(blame)?))
    }
}
