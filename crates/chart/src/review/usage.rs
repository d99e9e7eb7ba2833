//! What the templates read, by path.

use std::collections::{HashMap, HashSet};

use rk_core::Segment;
use rk_template::{Access, Map, Read, Renderer};

use super::{Path, key, members, split_global};
use crate::paths::path_of;
use crate::program::Program;
use crate::resolve::Member;

/// What an exploration must not call: these are slow, reach outside, or would hide a key from later reads.
const INERT: &[&str] = &[
    "bcrypt",
    "derivePassword",
    "genCA",
    "genCAWithKey",
    "genPrivateKey",
    "genSelfSignedCert",
    "genSelfSignedCertWithKey",
    "genSignedCert",
    "genSignedCertWithKey",
    "getHostByName",
    "htpasswd",
    "lookup",
    "unset",
];

pub(super) struct Usage(HashMap<Path, Vec<Read>>);

impl Usage {
    /// A subchart's read of a global counts for the charts above it too.
    pub(super) fn new(root: &Member, reads: Vec<Read>) -> Self {
        let mut by_path = HashMap::<Path, Vec<Read>>::new();
        for of_one in reads.chunk_by(|a, b| a.path() == b.path()) {
            let path = path_of(&of_one[0]);
            if let Some((scope, rest)) = split_global(root, &path) {
                for depth in 0..scope.len() {
                    by_path.entry([&scope[..depth], rest].concat()).or_default().extend_from_slice(of_one);
                }
            }
            by_path.entry(path).or_default().extend_from_slice(of_one);
        }
        Self(by_path)
    }

    /// What the templates have read so far or could read in any branch, unless that is too much work to find out.
    pub(super) fn explore(root: &Member, values: &Map, program: &Program, renderer: &mut Renderer) -> Option<Self> {
        renderer.watch(values).ok()?;
        Self::explore_watched(root, |_| true, program, renderer)
    }

    /// The same for the values that are watched already, and only in the templates whose path `is_wanted`.
    pub(super) fn explore_watched(
        root: &Member,
        is_wanted: impl Fn(&str) -> bool,
        program: &Program,
        renderer: &mut Renderer,
    ) -> Option<Self> {
        let mut calls = program.calls().filter(|(path, _)| is_wanted(path));
        calls.try_for_each(|(path, data)| renderer.explore(path, &data, INERT)).ok()?;
        Some(Self::new(root, renderer.reads()))
    }

    pub(super) fn of(&self, path: &[Segment]) -> &[Read] {
        self.0.get(path).map_or(&[], Vec::as_slice)
    }

    pub(super) fn first(&self, path: &[Segment], access: Access) -> Option<&Read> {
        self.of(path).iter().find(|read| read.access() == access)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (&Path, &Read)> {
        self.0.iter().flat_map(|(path, reads)| reads.iter().map(move |read| (path, read)))
    }

    /// The paths that a template asked for by name, whether or not they were there.
    pub(super) fn named(&self) -> impl Iterator<Item = (&Path, &[Read])> {
        let by_name = |read: &Read| matches!(read.access(), Access::Key | Access::Missing);
        self.0.iter().filter(move |(_, reads)| reads.iter().any(by_name)).map(|(path, reads)| (path, reads.as_slice()))
    }
}

/// Has `renderer` watch `paths`, and the copies of globals in subcharts. Returns whether it does.
pub(super) fn watch<'p>(
    root: &Member,
    values: &Map,
    paths: impl Iterator<Item = &'p Path>,
    renderer: &mut Renderer,
) -> bool {
    let members = members(root);
    let mut watched = HashSet::<Vec<&str>>::new();
    for path in paths {
        match split_global(root, path) {
            Some((_, rest)) => {
                watched.extend(members.iter().map(|(scope, _)| scope.iter().chain(rest).map_while(key).collect()));
            }
            None => drop(watched.insert(path.iter().map_while(key).collect())),
        }
    }
    let mut watched = Vec::from_iter(watched);
    watched.sort_unstable();
    watched.dedup_by(|inner, outer| inner.starts_with(outer));
    watched.iter().all(|keys| renderer.watch_part(values, keys).is_ok())
}
