//! The installed plugins, with the variables that Helm gives them. Nothing here runs unless a plugin is needed.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use rk_repository::Plugins;

use super::settings::Settings;
use super::variables::variables;
use crate::diagnostic::Diagnostic;

/// The plugins, to look at but not to run.
pub(super) fn installed(settings: &Settings) -> Plugins {
    let plugins = Plugins::find(&settings.locations.resolve());
    for cause in plugins.broken() {
        Diagnostic::warning(cause).print();
    }
    plugins
}

/// The plugins, ready to run.
pub(super) fn runnable(settings: &Settings) -> Plugins {
    equipped(installed(settings), settings)
}

pub(super) fn equipped(plugins: Plugins, settings: &Settings) -> Plugins {
    let mut all: BTreeMap<_, OsString> = variables(settings).into_iter().map(|(name, it)| (name, it.into())).collect();
    match own_name_as_helm() {
        // A plugin may change its folder before it calls back.
        Some(name) if name != Path::new("helm") => {
            all.insert("HELM_BIN", std::path::absolute(&name).unwrap_or(name).into());
        }
        Some(_) => {}
        None => match link_named_helm(settings.locations.resolve().cache_home()) {
            Ok(link) => {
                // Many plugins call plain `helm`. A real one comes earlier in the list.
                let given = env::var_os("PATH").unwrap_or_default();
                let folders = env::split_paths(&given).chain(link.parent().map(Path::to_owned));
                all.extend(env::join_paths(folders).ok().filter(|_| !given.is_empty()).map(|path| ("PATH", path)));
                all.insert("HELM_BIN", link.into());
            }
            Err(cause) => {
                Diagnostic::warning(format!("plugins cannot call rk, since it cannot make a link to itself: {cause}"))
                    .hint("set HELM_CACHE_HOME to a folder that you may write to")
                    .print();
                all.insert("HELM_BIN", "helm".into());
            }
        },
    }
    plugins.variables(all)
}

/// The name by which this process was started, if that makes it Helm.
pub(super) fn own_name_as_helm() -> Option<PathBuf> {
    env::args_os().next().map(PathBuf::from).filter(|name| name.ends_with("helm"))
}

/// Plugins run `$HELM_BIN` as one word, which `rk chart` is not. Each copy of rk has a link of its own.
fn link_named_helm(cache: &Path) -> io::Result<PathBuf> {
    let (program, mut hasher) = (env::current_exe()?, DefaultHasher::new());
    program.hash(&mut hasher);
    let folder = std::path::absolute(cache.join(format!("rk-links/{:016x}", hasher.finish())))?;
    std::fs::create_dir_all(&folder)?;
    let link = folder.join("helm");
    match std::os::unix::fs::symlink(&program, &link) {
        Err(cause) if !link.read_link().is_ok_and(|target| target == program) => Err(cause),
        _ => Ok(link),
    }
}
