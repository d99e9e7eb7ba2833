//! What a run tells its caller, as it goes and at the end.

use std::time::Duration;

use rk_core::Diagnostic;

use crate::apply_set::ClusterId;
use crate::live::Preview;
use crate::problem::Error;

/// What happens in a run, as it happens.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A warning about the input or the live instances.
    Warning(&'a Diagnostic),
    /// An event of the objects of the cluster that is being written or compared.
    Objects(rk_apply::Event<'a>),
    /// One cluster's objects are done, whether or not they succeeded.
    #[non_exhaustive]
    Finished {
        /// The cluster.
        cluster: &'a ClusterId,
        /// What happened to its objects.
        report: &'a rk_apply::Report,
        /// How long its plan and its writes took.
        elapsed: Duration,
    },
    /// The cluster that is about to be written rolls out in these [steps](Preview::steps), or in a dry run would.
    Steps(&'a [Vec<String>]),
    /// The cluster that has just been written leaves these PVCs without an instance, or in a dry run would.
    LeftBehind(&'a [String]),
}

pub(super) type OnEvent<'f> = dyn FnMut(Event<'_>) + Send + 'f;

/// Everything that a run did, also when it failed. A run stops at the first cluster that fails.
#[derive(Clone, Debug, Default)]
#[must_use = "a run that failed says so only in its report"]
pub struct Report {
    pub(super) objects: rk_apply::Report,
    pub(super) previews: Vec<Preview>,
    pub(super) error: Option<Error>,
}

impl Report {
    /// What happened to the objects of all clusters that the run reached, in their order.
    pub fn objects(&self) -> &rk_apply::Report {
        &self.objects
    }

    /// What the change does to the instances of each cluster that succeeded, in their order.
    pub fn previews(&self) -> &[Preview] {
        &self.previews
    }

    /// What stopped the run outside a cluster's writes. A write that failed is in [`objects`](Self::objects).
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// Whether the run did all that it was asked to.
    pub fn is_success(&self) -> bool {
        self.error.is_none() && self.objects.is_success()
    }
}
