//! What a caller asks for. The defaults are Helm's.

use std::time::Duration;

use rk_apply::{Cascade, DryRun, ReadyWhen, Until, Waiting};
use serde::{Deserialize, Serialize};

const TIMEOUT: Duration = Duration::from_secs(300);
/// What Helm makes of a timeout of zero.
const SHORT_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) fn limit(timeout: Duration) -> Duration {
    if timeout.is_zero() { SHORT_TIMEOUT } else { timeout }
}

macro_rules! setters {
    ($($(#[$doc:meta])* $field:ident: $kind:ty,)*) => {$(
        $(#[$doc])*
        pub fn $field(self, $field: $kind) -> Self {
            Self { $field, ..self }
        }
    )*};
}
pub(crate) use setters;

/// How objects are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Method {
    /// As the release was written before, and server-side for a new one.
    #[default]
    Auto,
    /// By server-side apply.
    ServerSide,
    /// By a three-way merge against the previous manifest.
    ClientSide,
}

impl Method {
    /// `before` is how the revision was written that `Auto` goes by.
    pub(crate) fn after(self, before: ApplyMethod) -> ApplyMethod {
        match self {
            Self::Auto => before,
            Self::ServerSide => ApplyMethod::ServerSide,
            Self::ClientSide => ApplyMethod::ClientSide,
        }
    }
}

/// How one revision's objects are written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ApplyMethod {
    ServerSide,
    ClientSide,
}

/// What a run waits for, besides its hooks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Wait {
    /// Only the hooks.
    #[default]
    Hooks,
    /// Every object.
    Ready,
    /// The built-in workloads, Services, PVCs and CRDs, by Helm 3's rules.
    Builtin,
}

/// Which values an upgrade takes over from the release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reuse {
    /// The user's earlier values, unless any are given now.
    #[default]
    Auto,
    /// None.
    Nothing,
    /// The user's earlier values, beneath those given now.
    Given,
    /// Those, and the earlier chart's defaults in place of the new chart's.
    All,
}

/// What becomes of the CRDs in a chart's `crds/`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Definitions {
    /// An install creates those that are missing. Any that differ, or that an upgrade finds missing, get a warning.
    #[default]
    Install,
    /// They are left alone.
    Skip,
    /// They are created or updated, unless that would drop a field or a stored version.
    Upgrade,
}

/// How an install, an upgrade or a rollback is carried out.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[must_use]
pub struct Rollout {
    pub(crate) method: Method,
    pub(crate) force_conflicts: bool,
    pub(crate) force_replace: bool,
    pub(crate) validate: bool,
    pub(crate) hooks: bool,
    pub(crate) wait: Wait,
    pub(crate) wait_for_jobs: bool,
    pub(crate) ready_when: Vec<ReadyWhen>,
    pub(crate) stuck_after: Option<Duration>,
    pub(crate) max_restarts: Option<u32>,
    pub(crate) grow_volumes: bool,
    pub(crate) timeout: Duration,
    pub(crate) dry_run: DryRun,
    pub(crate) check_first: bool,
    pub(crate) cleanup_on_fail: bool,
    pub(crate) history_max: usize,
    pub(crate) take_over: bool,
    pub(crate) move_dependencies: bool,
    pub(crate) ignore_consumers: bool,
    pub(crate) rollback_description: String,
}

impl Default for Rollout {
    fn default() -> Self {
        Self {
            method: Method::Auto,
            force_conflicts: false,
            force_replace: false,
            validate: true,
            hooks: true,
            wait: Wait::Hooks,
            wait_for_jobs: false,
            ready_when: Vec::new(),
            stuck_after: Some(Waiting::STUCK_AFTER),
            max_restarts: Some(Waiting::MAX_RESTARTS),
            grow_volumes: false,
            timeout: TIMEOUT,
            dry_run: DryRun::None,
            check_first: false,
            cleanup_on_fail: false,
            history_max: 10,
            take_over: false,
            move_dependencies: false,
            ignore_consumers: false,
            rollback_description: String::new(),
        }
    }
}

impl Rollout {
    setters! {
        /// How objects are written.
        method: Method,
        /// Server-side: takes over fields that other managers own.
        force_conflicts: bool,
        /// Client-side: replaces objects whole.
        force_replace: bool,
        /// Client-side: whether the server warns about unknown fields, as it does unless set.
        validate: bool,
        /// Whether hooks run, as they do unless set.
        hooks: bool,
        /// What is waited for.
        wait: Wait,
        /// Whether a wait lasts until Jobs are complete.
        wait_for_jobs: bool,
        /// When certain objects or kinds are ready, in place of the rules that hold otherwise.
        ready_when: Vec<ReadyWhen>,
        /// As for a [`Waiting`](Waiting::stuck_after). It holds for hooks too.
        stuck_after: Option<Duration>,
        /// As for a [`Waiting`](Waiting::max_restarts).
        max_restarts: Option<u32>,
        /// Expands the PVCs of a StatefulSet whose volume claim templates grow, and replaces it without its Pods.
        grow_volumes: bool,
        /// The limit for each hook and for the wait: five minutes unless set.
        timeout: Duration,
        /// Whether to go through the motions only. The server's dry run fails where the real run would.
        dry_run: DryRun,
        /// Has the server dry-run every write first, and writes nothing if it would reject one.
        check_first: bool,
        /// After a failed upgrade or rollback, deletes the objects that it created.
        cleanup_on_fail: bool,
        /// How many revisions an upgrade or rollback leaves: 10 unless set, and all for 0.
        history_max: usize,
        /// Marks a pending revision failed even though its run, such as Helm's, holds no Lease and may be alive.
        take_over: bool,
        /// Lets a dependency move between a private copy and a provider, or between providers. Its data stays behind.
        move_dependencies: bool,
        /// Lets a provider change so that it no longer fits its consumers, which then get a warning.
        ignore_consumers: bool,
        /// What the history says of a rollback that succeeds, in place of the revision that it went back to.
        rollback_description: String,
    }

    pub(crate) fn is_dry_run(&self) -> bool {
        self.dry_run != DryRun::None
    }

    /// A rollback on failure needs a wait, for one.
    pub(crate) fn with_a_wait(self, is_needed: bool) -> Self {
        if is_needed && self.wait == Wait::Hooks { self.wait(Wait::Ready) } else { self }
    }

    /// The rules for any wait of this rollout, before its goal and its time limit.
    pub(crate) fn rules(&self) -> Waiting {
        let waiting = Waiting::new(self.timeout).stuck_after(self.stuck_after).max_restarts(self.max_restarts);
        self.ready_when.iter().cloned().fold(waiting, Waiting::ready_when)
    }

    /// The wait for the release's own objects, if there is one.
    pub(crate) fn waiting(&self) -> Option<Waiting> {
        let until = match (self.wait, self.wait_for_jobs) {
            (Wait::Hooks, _) => return None,
            (Wait::Ready, false) => Until::Running,
            (Wait::Ready, true) => Until::Ready,
            (Wait::Builtin, false) => Until::Helm3,
            (Wait::Builtin, true) => Until::Helm3WithJobs,
        };
        Some(self.rules().until(until).timeout(limit(self.timeout)))
    }
}

/// How a release is uninstalled.
#[derive(Clone, Debug)]
#[must_use]
pub struct Removal {
    pub(crate) hooks: bool,
    pub(crate) keep_history: bool,
    pub(crate) cascade: Cascade,
    pub(crate) wait: bool,
    pub(crate) timeout: Duration,
    pub(crate) description: String,
    pub(crate) dry_run: bool,
    pub(crate) ignore_not_found: bool,
    pub(crate) after: Vec<String>,
}

impl Default for Removal {
    fn default() -> Self {
        Self {
            hooks: true,
            keep_history: false,
            cascade: Cascade::Background,
            wait: false,
            timeout: TIMEOUT,
            description: String::new(),
            dry_run: false,
            ignore_not_found: false,
            after: Vec::new(),
        }
    }
}

impl Removal {
    setters! {
        /// Whether hooks run, as they do unless set.
        hooks: bool,
        /// Keeps the records, so that the release can be rolled back.
        keep_history: bool,
        /// What happens to the objects' dependents.
        cascade: Cascade,
        /// Waits until the objects are gone.
        wait: bool,
        /// The limit for each hook and for the wait: five minutes unless set.
        timeout: Duration,
        /// What a history that is kept says of it.
        description: String,
        /// Only checks that the release exists and may go, and warns of what would be kept.
        dry_run: bool,
        /// Succeeds for a release that does not exist.
        ignore_not_found: bool,
        /// For a dry run: the releases that would have been uninstalled just before, and so use no provider any more.
        after: Vec<String>,
    }
}

/// Which of a release's tests run.
#[derive(Clone, Debug)]
#[must_use]
pub struct Tests {
    pub(crate) only: Vec<String>,
    pub(crate) except: Vec<String>,
    pub(crate) logs: bool,
    pub(crate) timeout: Duration,
}

impl Default for Tests {
    fn default() -> Self {
        Self { only: Vec::new(), except: Vec::new(), logs: false, timeout: TIMEOUT }
    }
}

impl Tests {
    setters! {
        /// Only those of these names, unless there are none.
        only: Vec<String>,
        /// Not those of these names.
        except: Vec<String>,
        /// Reads the Pods' logs before their policies delete them.
        logs: bool,
        /// The limit for each test: five minutes unless set.
        timeout: Duration,
    }
}
