//! All that a rendering depends on, so that it can be repeated.

use std::sync::Arc;

use rk_chart::{Capabilities, Render};
use rk_template::Draw;
use serde_json::Value;

use super::lookup::Lookups;
use crate::id::ReleaseId;
use crate::record::{Inputs, Record};
use crate::spec::Spec;

/// The hook event by which Helm 2 installed CRDs.
pub(crate) const CRD_INSTALL: &str = "crd-install";

#[derive(Clone)]
pub(crate) struct Job {
    pub(crate) spec: Arc<Spec>,
    /// They stand in for the spec's own.
    pub(crate) inputs: Inputs,
    pub(crate) release: rk_chart::Release,
    pub(crate) capabilities: Capabilities,
    /// `None` if `lookup` is to find nothing.
    pub(crate) lookups: Option<Arc<Lookups>>,
    /// What the random functions give first.
    pub(crate) draws: Arc<[Draw]>,
    /// The dependencies that are installed elsewhere, and whose values no template here reads.
    pub(crate) external_dependencies: Vec<String>,
    /// The secrets among their values.
    pub(crate) external_secrets: Vec<String>,
}

/// Where the live values of generated passwords are looked for.
pub(crate) struct Passwords {
    pub(crate) release: ReleaseId,
    pub(crate) in_effect: Vec<Record>,
}

impl Job {
    pub(crate) fn render(&self) -> Render<'_> {
        let render = Render::new(&self.inputs.chart, &self.inputs.values, self.release.clone())
            .capabilities(self.capabilities.clone())
            .check_schema(self.spec.check_schema)
            .subchart_notes(self.spec.subchart_notes)
            .draws(Arc::clone(&self.draws))
            .dns(self.spec.dns);
        match self.lookups.clone() {
            Some(lookups) => render.lookup(move |wanted| lookups.answer(wanted)),
            None => render,
        }
    }

    pub(super) fn looked_up_secrets(&self) -> Vec<Value> {
        self.lookups.as_deref().map(Lookups::secrets).unwrap_or_default()
    }
}
