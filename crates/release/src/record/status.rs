use std::fmt;

/// What became of a revision. It displays as Helm spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It is the one in force.
    Deployed,
    /// A later one took its place.
    Superseded,
    /// Its run failed, and may have changed some objects.
    Failed,
    /// Its install is under way.
    PendingInstall,
    /// Its upgrade is under way.
    PendingUpgrade,
    /// Its rollback is under way.
    PendingRollback,
    /// The release is being uninstalled.
    Uninstalling,
    /// The release was uninstalled, and its history kept.
    Uninstalled,
    /// Anything else.
    Unknown,
}

const NAMES: [(Status, &str); 8] = [
    (Status::Deployed, "deployed"),
    (Status::Superseded, "superseded"),
    (Status::Failed, "failed"),
    (Status::PendingInstall, "pending-install"),
    (Status::PendingUpgrade, "pending-upgrade"),
    (Status::PendingRollback, "pending-rollback"),
    (Status::Uninstalling, "uninstalling"),
    (Status::Uninstalled, "uninstalled"),
];

impl Status {
    /// Whether an install, an upgrade or a rollback is under way.
    pub fn is_pending(self) -> bool {
        matches!(self, Self::PendingInstall | Self::PendingUpgrade | Self::PendingRollback)
    }

    /// Whether an uninstall has begun with a revision of this status, and has not come to its end. `abandoned` is the
    /// status in which a dead run left that revision.
    pub(crate) fn is_half_uninstalled(self, abandoned: Option<Self>) -> bool {
        self == Self::Uninstalling || abandoned == Some(Self::Uninstalling)
    }

    /// The operation that leaves a revision in this unfinished status, as its hook events call it.
    pub(crate) fn operation(self) -> &'static str {
        match self {
            Self::PendingInstall => "install",
            Self::PendingUpgrade => "upgrade",
            Self::PendingRollback => "rollback",
            _ => "delete",
        }
    }

    pub(crate) fn named(name: &str) -> Self {
        NAMES.iter().find(|(_, known)| *known == name).map_or(Self::Unknown, |(status, _)| *status)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES.iter().find(|(status, _)| status == self).map_or("unknown", |(_, name)| name))
    }
}
