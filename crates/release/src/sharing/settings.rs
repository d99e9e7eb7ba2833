//! What a caller says about sharing.

use std::collections::BTreeMap;
use std::sync::Arc;

use rk_chart::Chart;

use super::declaration::{self, Declaration};
use crate::error::Result;

const FILE: &str = "sharing.yaml";

/// Which of a chart's dependencies are shared. By default its own `sharing.yaml` says so, if it has one.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Sharing {
    pub(super) file: Option<Arc<[Declaration]>>,
    pub(super) is_off: bool,
    /// By dependency: the release, as `NAME` or `NAMESPACE/NAME`.
    pub(super) providers: BTreeMap<String, String>,
}

impl Sharing {
    /// Goes by this file in place of the chart's. Later upgrades remember it. Messages call it `name`.
    pub fn from_file(name: &str, content: &[u8]) -> Result<Self> {
        Ok(Self { file: Some(declaration::read(name, content)?.into()), ..Self::default() })
    }

    /// Gives the release a private copy of each dependency, also one that it has shared so far.
    pub fn off() -> Self {
        Self { is_off: true, ..Self::default() }
    }

    /// Has `dependency` use the release `NAME` or `NAMESPACE/NAME`, whatever it has used so far.
    pub fn provider(mut self, dependency: &str, release: &str) -> Self {
        self.providers.insert(dependency.into(), release.into());
        self
    }

    /// What the file or the chart declares, checked against the chart.
    pub(super) fn declared(&self, chart: &Chart) -> Result<Vec<Declaration>> {
        let declarations = match (&self.file, chart.file(FILE)) {
            _ if self.is_off => Vec::new(),
            (Some(file), _) => file.to_vec(),
            (None, Some(file)) => declaration::read(&chart.display_path(FILE), file.data())?,
            (None, None) => Vec::new(),
        };
        for declaration in &declarations {
            declaration.dependency(chart)?;
        }
        Ok(declarations)
    }

    /// It fails for a declaration that cannot be used.
    pub(crate) fn is_declared(&self, chart: &Chart) -> Result<bool> {
        Ok(!self.declared(chart)?.is_empty() || !self.providers.is_empty())
    }
}
