//! From a path on the command line to the files that it stands for.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rk_core::{Remedy, hint};

use super::InputError;

const EXTENSIONS: [&str; 3] = [".json", ".yaml", ".yml"];

/// The files that one `-f` argument names, in kubectl's order.
///
/// A file stands for itself, whatever its extension. A folder stands for its `.json`, `.yaml` and `.yml` files in byte
/// order, and if `recursive` for those of its subfolders, each in its place; links to folders within it are not
/// followed. A path that does not exist is tried as a pattern with `*`, `?` and `[]`, none of which match a `/`.
///
/// ```
/// let folder = tempfile::tempdir()?;
/// for name in ["2.yaml", "10.json", "notes.txt"] {
///     std::fs::write(folder.path().join(name), "")?;
/// }
/// let files = rk_apply::find_files(&folder.path().to_string_lossy(), false)?;
/// assert_eq!(files, [folder.path().join("10.json"), folder.path().join("2.yaml")]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If the path does not exist, a folder cannot be listed, or no file is found.
pub fn find_files(argument: &str, recursive: bool) -> Result<Vec<PathBuf>, InputError> {
    let roots = match fs::metadata(argument) {
        Ok(_) => vec![PathBuf::from(argument)],
        Err(error) if error.kind() == ErrorKind::NotFound => expand(argument)?,
        Err(error) => return Err(InputError::unreadable(argument, error)),
    };
    let mut search = Search { recursive, files: Vec::new(), skipped_a_folder: false };
    for root in roots {
        if root.is_dir() {
            search.folder(&root)?;
        } else {
            search.files.push(root);
        }
    }
    if search.files.is_empty() {
        let cause = format!("no manifests in {argument:?}: recognized file extensions are {}", EXTENSIONS.join(" "));
        let hint = search.skipped_a_folder.then(|| hint!["add ", Remedy::Recursive, " to look in its subfolders too"]);
        return Err(InputError::empty_folder(cause).with_hint(hint));
    }
    Ok(search.files)
}

struct Search {
    recursive: bool,
    files: Vec<PathBuf>,
    skipped_a_folder: bool,
}

impl Search {
    /// Links are not followed, so the longest path that the system allows bounds the recursion.
    fn folder(&mut self, folder: &Path) -> Result<(), InputError> {
        let unreadable = |error| InputError::unreadable(folder, error);
        let mut entries: Vec<_> = fs::read_dir(folder).and_then(Iterator::collect).map_err(unreadable)?;
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in entries {
            let name = entry.file_name();
            let path = folder.strip_prefix(".").unwrap_or(folder).join(&name);
            if !entry.file_type().map_err(unreadable)?.is_dir() {
                let is_manifest = EXTENSIONS.iter().any(|end| name.as_encoded_bytes().ends_with(end.as_bytes()));
                self.files.extend(is_manifest.then_some(path));
            } else if self.recursive {
                self.folder(&path)?;
            } else {
                self.skipped_a_folder = true;
            }
        }
        Ok(())
    }
}

fn expand(pattern: &str) -> Result<Vec<PathBuf>, InputError> {
    let matches = glob::glob(&in_glob_syntax(pattern))
        .map_err(|error| InputError::new(format!("the pattern {pattern:?} is not valid: {}", error.msg)))?;
    let paths = matches
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| InputError::unreadable(error.path().to_owned(), error.into()))?;
    if paths.is_empty() {
        return Err(InputError::new(format!("the path {pattern:?} does not exist")));
    }
    Ok(paths)
}

/// In kubectl's patterns `**` is no more than `*`, `[^a]` negates and a backslash escapes.
fn in_glob_syntax(pattern: &str) -> String {
    let mut translated = String::new();
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '*' if translated.ends_with('*') => {}
            '[' if characters.next_if_eq(&'^').is_some() => translated.push_str("[!"),
            '\\' if !cfg!(windows) => {
                translated.push_str(&glob::Pattern::escape(&characters.next().unwrap_or('\\').to_string()));
            }
            other => translated.push(other),
        }
    }
    translated
}
