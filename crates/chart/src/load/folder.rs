//! The files of a chart's folder. Links are followed, as in Helm.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use super::budget::Budget;
use super::ignore::Ignore;
use crate::{Error, ErrorKind, File, Result, Warning, WarningKind};

pub(super) fn read(root: &Path, budget: &mut Budget, warnings: &mut Vec<Warning>) -> Result<Vec<File>> {
    // Checked first, so that a mistaken path does not load some large tree.
    if !root.join("Chart.yaml").exists() {
        return Err(super::no_chart(&root.display().to_string()));
    }
    let ignore_file = root.join(".helmignore");
    let rules = if ignore_file.exists() { read_file(&ignore_file, budget)? } else { Vec::new() };
    // An invalid byte becomes U+FFFD, as it does in the names that the patterns are matched against.
    let (rules, ..) = encoding_rs::UTF_8.decode(&rules);
    let ignore = Ignore::parse(&ignore_file.display().to_string(), &rules)?;
    let mut walk = Walk { root, ignore, budget, warnings, files: Vec::new() };
    walk.folder(root, "")?;
    Ok(walk.files)
}

struct Walk<'a> {
    root: &'a Path,
    ignore: Ignore,
    budget: &'a mut Budget,
    warnings: &'a mut Vec<Warning>,
    files: Vec<File>,
}

impl Walk<'_> {
    /// A cycle of links ends at the system's limit on links in one path, or at the budget.
    fn folder(&mut self, folder: &Path, prefix: &str) -> Result<()> {
        let listed = fs::read_dir(folder).and_then(|entries| {
            entries.map(|entry| entry.and_then(|it| Ok((it.file_name(), it.file_type()?)))).collect::<io::Result<_>>()
        });
        let mut entries: Vec<_> = listed.map_err(|cause| Error::io(folder, cause))?;
        entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        for (entry, kind) in entries {
            let (path, name) = (folder.join(&entry), format!("{prefix}{}", entry.to_string_lossy()));
            let is_folder = kind.is_dir() || kind.is_symlink() && path.is_dir();
            if self.ignore.leaves_out(&name, is_folder) {
                continue;
            }
            if kind.is_symlink() {
                self.note_link(&path);
            }
            if is_folder {
                self.budget.admit(&path.display(), 0)?;
                self.folder(&path, &(name + "/"))?;
            } else {
                self.files.push(File::new(name, read_file(&path, self.budget)?));
            }
        }
        Ok(())
    }

    /// A template can put any file of the chart in a manifest, so the user should know what has become one.
    fn note_link(&mut self, link: &Path) {
        if let (Ok(target), Ok(root)) = (link.canonicalize(), self.root.canonicalize())
            && !target.starts_with(root)
        {
            let message = format!("{} is a link that leaves the chart: using {}", link.display(), target.display());
            self.warnings.push(Warning::new(WarningKind::LinkLeavesChart, message));
        }
    }
}

fn read_file(path: &Path, budget: &mut Budget) -> Result<Vec<u8>> {
    // Before opening it, which for a pipe would never return.
    let metadata = fs::metadata(path).map_err(|cause| Error::io(path, cause))?;
    if !metadata.is_file() {
        return Err(Error::new(ErrorKind::Chart, format!("{} is not a regular file", path.display()))
            .hint("remove it from the chart, or add it to .helmignore"));
    }
    budget.admit(&path.display(), metadata.len())?;
    let mut data = Vec::with_capacity(metadata.len() as usize);
    let read = fs::File::open(path).and_then(|file| file.take(metadata.len()).read_to_end(&mut data));
    read.map_err(|cause| Error::io(path, cause))?;
    Ok(data)
}
