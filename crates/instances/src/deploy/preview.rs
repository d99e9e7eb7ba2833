//! From the entries of a dry run to what happens to each instance.

use rk_apply::{Entry, Outcome};

use super::report::{Event, OnEvent};
use crate::apply_set::ClusterId;
use crate::live::{Live, Preview};
use crate::problem::Error;

/// What the run whose dry run gave `entries` does to the instances of `cluster`. The warnings go to `on_event`.
pub(super) fn preview(
    live: &Live,
    cluster: &ClusterId,
    entries: &[Entry],
    on_event: &mut OnEvent<'_>,
) -> Result<Preview, Error> {
    let (mut written, mut removed) = (Vec::new(), Vec::new());
    for entry in entries.iter().filter(|entry| entry.id().group_kind() == ("apps", "StatefulSet")) {
        if entry.outcome() == Outcome::Pruned {
            removed.extend(entry.object());
        } else if entry.id().namespace() == Some(cluster.namespace()) {
            written.extend(entry.object());
        }
    }
    let preview = live.preview(cluster.name(), &written, &removed)?;
    for warning in preview.warnings() {
        on_event(Event::Warning(warning.diagnostic()));
    }
    Ok(preview)
}
