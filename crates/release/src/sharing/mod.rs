//! Dependencies that several releases use together.
//!
//! A provider has an [`Offer`] that lists its consumers. That list is only an index: a release counts while one of its
//! own revisions in effect has a [`Binding`] to the provider, so nothing that Helm, kubectl or a kill does can leave a
//! wrong count. Whoever joins or leaves holds the provider's Lease.

mod arrangement;
mod binding;
mod commands;
mod declaration;
mod guards;
mod lifecycle;
mod matching;
mod offer;
mod provider;
mod values;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use self::arrangement::{Arrangement, Outline};
pub(crate) use self::binding::gives_up_private_copy;
pub use self::commands::{Provided, Terms};
use self::declaration::Declaration;
pub use self::declaration::Scope;
pub(crate) use self::guards::{guard_change, guard_removal};
pub(crate) use self::lifecycle::{leave_all, leave_others, references, register, rehearse_leaving, rejoin, settle_all};
pub(crate) use self::offer::Offers;
use crate::{Deployment, Result};

const FILE: &str = "sharing.yaml";

/// Which of a chart's dependencies are shared. By default its own `sharing.yaml` says so, if it has one.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Sharing {
    file: Option<Arc<[Declaration]>>,
    is_off: bool,
    /// By dependency: the release, as `NAME` or `NAMESPACE/NAME`.
    providers: BTreeMap<String, String>,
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
}

/// What the file or the chart declares, checked against the chart.
fn declared(deployment: &Deployment) -> Result<Vec<Declaration>> {
    let chart = &deployment.chart;
    let declarations = match (&deployment.sharing.file, chart.file(FILE)) {
        _ if deployment.sharing.is_off => Vec::new(),
        (Some(file), _) => file.to_vec(),
        (None, Some(file)) => declaration::read(&chart.display_path(FILE), file.data())?,
        (None, None) => Vec::new(),
    };
    declarations.iter().try_for_each(|declaration| declaration.dependency(chart).map(drop))?;
    Ok(declarations)
}

/// It fails for a declaration that cannot be used.
pub(crate) fn is_declared(deployment: &Deployment) -> Result<bool> {
    Ok(!declared(deployment)?.is_empty() || !deployment.sharing.providers.is_empty())
}
