//! The built-in kinds. `table/kinds.txt` has a line for each, with `-` for an empty column.

use std::sync::{LazyLock, OnceLock};

use crate::Schema;

static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    let rows = include_str!("../table/kinds.txt").lines().filter(|line| !line.starts_with('#'));
    rows.map(|row| Kind::parse(row).expect("each row of the generated table is complete")).collect()
});

/// Looks up a kind that Kubernetes 1.34 serves by default.
///
/// ```
/// assert!(rk_schemas::builtin("apps/v1", "Deployment").unwrap().is_namespaced());
/// assert!(rk_schemas::builtin("apps/v1beta1", "Deployment").is_none());
/// ```
pub fn builtin(api_version: &str, kind: &str) -> Option<&'static Kind> {
    builtins().find(|known| known.kind == kind && known.api_version == api_version)
}

/// Every built-in kind, with groups and versions in the server's order of preference.
pub fn builtins() -> impl Iterator<Item = &'static Kind> {
    KINDS.iter()
}

/// One version of a built-in kind, as the server's discovery describes it.
#[derive(Debug)]
pub struct Kind {
    api_version: &'static str,
    kind: &'static str,
    plural: &'static str,
    namespaced: bool,
    subresources: Vec<&'static str>,
    strategic: bool,
    type_name: &'static str,
    schema: OnceLock<Schema>,
}

impl Kind {
    fn parse(row: &'static str) -> Option<Self> {
        let list = |column: &'static str| column.split(',').filter(|name| *name != "-").collect();
        let mut columns = row.split(' ');
        Some(Self {
            api_version: columns.next()?,
            kind: columns.next()?,
            plural: columns.next()?,
            namespaced: columns.next()? == "namespaced",
            subresources: list(columns.next()?),
            strategic: columns.next()? == "strategic",
            type_name: columns.next()?,
            schema: OnceLock::new(),
        })
    }

    /// The group and version as a manifest spells them: `apps/v1`, or `v1`.
    pub fn api_version(&self) -> &str {
        self.api_version
    }

    /// The API group, which is empty for the core group.
    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// The version within the group: `v1`.
    pub fn version(&self) -> &str {
        self.api_version.split_once('/').map_or(self.api_version, |(_, version)| version)
    }

    /// The name in a manifest: `Deployment`.
    pub fn kind(&self) -> &str {
        self.kind
    }

    /// The name in a URL: `deployments`.
    pub fn plural(&self) -> &str {
        self.plural
    }

    /// Whether its objects live in a namespace.
    pub fn is_namespaced(&self) -> bool {
        self.namespaced
    }

    /// The names of its subresources: `scale`, `status`.
    pub fn subresources(&self) -> &[&str] {
        &self.subresources
    }

    /// Its fields, and how they merge.
    pub fn schema(&self) -> Schema {
        let load = || Schema::builtin(self.type_name, self.strategic, self.subresources.contains(&"status"));
        self.schema.get_or_init(load).clone()
    }
}
