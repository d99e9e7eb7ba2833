//! What an operation tells its caller as it goes.

use std::sync::Arc;

use rk_apply::Pending;
use rk_core::{Diagnostic, Hint, ObjectId};

use crate::error::Error;

/// What an operation tells its caller as it goes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Something is odd, but the run goes on.
    Warning(&'a Diagnostic),
    /// An upgrade found no release, and installs one.
    Installing,
    /// What was decided about a shared dependency. The sentence may name the setting that would decide otherwise.
    Sharing(&'a Hint),
    /// So many of the objects that are being written are done.
    #[non_exhaustive]
    Progress {
        /// Objects that are done.
        done: usize,
        /// Objects in all.
        total: usize,
    },
    /// These objects are still being waited for. It comes again whenever the list or a reason changes, and once a
    /// second in between. The list is empty when the wait is over.
    Waiting(&'a [Pending]),
    /// An object that was being waited for is ready.
    Ready(&'a ObjectId),
    /// What a hook's container printed, if its `helm.sh/hook-output-log-policy` asks for that.
    #[non_exhaustive]
    HookOutput {
        /// The Pod.
        pod: &'a str,
        /// The container.
        container: &'a str,
        /// Its log.
        text: &'a str,
    },
}

/// The caller's listener.
#[derive(Clone)]
pub(crate) struct Events(Arc<dyn Fn(Event<'_>) + Send + Sync>);

impl Events {
    pub(crate) fn new(listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self(Arc::new(listener))
    }

    pub(crate) fn tell(&self, event: Event<'_>) {
        (self.0)(event);
    }

    pub(crate) fn warn(&self, warning: impl Into<Diagnostic>) {
        self.tell(Event::Warning(&warning.into()));
    }

    /// For an error that the operation survives.
    pub(crate) fn warn_of(&self, error: &Error) {
        for diagnostic in error.diagnostics() {
            self.tell(Event::Warning(diagnostic));
        }
    }

    /// Passes on what rk-apply tells.
    pub(crate) fn forward(&self, event: rk_apply::Event<'_>) {
        match event {
            rk_apply::Event::Progress { done, total, .. } => self.tell(Event::Progress { done, total }),
            rk_apply::Event::Waiting(pending) => self.tell(Event::Waiting(pending)),
            rk_apply::Event::Ready(id) => self.tell(Event::Ready(id)),
            rk_apply::Event::Warning(warning) => self.tell(Event::Warning(warning)),
            _ => {}
        }
    }
}
