//! The real kubectl, for what rk leaves to it when it is linked under that name.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use crate::diagnostic::Diagnostic;

/// `HASH:PATH:PATH...`: a command line, and the programs that it has been handed to. One of them may be another copy of
/// rk, or a script that runs rk, and without this the two would hand it back and forth for ever.
const TRIED: &str = "RK_KUBECTL_TRIED";

/// Becomes the next kubectl on PATH, which then has this process's streams, signals and exit status.
/// `None` if there is no other kubectl.
pub(crate) fn hand_over(arguments: &[OsString]) -> Option<ExitCode> {
    let mut command = command(arguments)?;
    let error = command.exec();
    Diagnostic::error(format!("cannot run {}: {error}", command.get_program().display())).print();
    Some(ExitCode::FAILURE)
}

/// The next kubectl on PATH that is not rk, with these arguments.
pub(crate) fn command(arguments: &[OsString]) -> Option<Command> {
    let mut hasher = DefaultHasher::new();
    arguments.hash(&mut hasher);
    let line = PathBuf::from(hasher.finish().to_string());
    let mut tried: Vec<_> = env::split_paths(&env::var_os(TRIED).unwrap_or_default()).collect();
    // A plugin that kubectl runs inherits the variable, and may call kubectl for something else.
    if tried.first() != Some(&line) {
        tried = vec![line];
    }
    let program = others().into_iter().find(|program| !tried.contains(program))?;
    let mut command = Command::new(&program);
    tried.push(program);
    command.args(arguments).env(TRIED, env::join_paths(tried).ok()?);
    Some(command)
}

/// Those after rk's own link come first, since one before it may be the wrapper that called rk.
fn others() -> Vec<PathBuf> {
    let identity = |path: &Path| {
        let file = fs::metadata(path).ok().filter(|it| it.is_file() && it.mode() & 0o111 != 0)?;
        Some((file.dev(), file.ino()))
    };
    let own = env::current_exe().ok().and_then(|path| identity(&path));
    let path = env::var_os("PATH").unwrap_or_default();
    // An empty entry stands for the current folder, where a shell would look too.
    let candidates = env::split_paths(&path).map(|folder| Path::new(".").join(folder).join("kubectl"));
    let mut found: Vec<_> = candidates.filter_map(|path| Some((Some(identity(&path)?) == own, path))).collect();
    let link = found.iter().position(|(is_own, _)| *is_own).unwrap_or(0);
    found.rotate_left(link);
    found.into_iter().filter(|(is_own, _)| !is_own).map(|(_, path)| path).collect()
}
