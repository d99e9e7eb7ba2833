//! Reads the revisions of many releases, or many revisions of one.

use crate::error::{Error, ErrorKind, Result};
use crate::event::Events;
use crate::id::{ReleaseId, check_name};
use crate::options::setters;
use crate::record::{Record, Status};
use crate::store::{Head, Store};

/// Which records [`Releases::list`](crate::Releases::list) gives.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Listing {
    all_namespaces: bool,
    superseded: bool,
    statuses: Vec<Status>,
}

impl Listing {
    setters! {
        /// Those of every namespace.
        all_namespaces: bool,
        /// Every superseded revision, in place of each release's latest.
        superseded: bool,
        /// Only the releases whose latest revision has one of these, unless there are none. As in Helm, `Superseded`
        /// alone gives every superseded revision.
        statuses: Vec<Status>,
    }
}

/// By namespace and name.
pub(crate) async fn list(store: Store, listing: &Listing, events: &Events) -> Result<Vec<Record>> {
    let store = if listing.all_namespaces { store.in_namespace(None) } else { store };
    let is_superseded = listing.superseded || listing.statuses == [Status::Superseded];
    let records = if is_superseded { store.read("status=superseded").await? } else { latest_of_each(&store).await? };
    let mut records = readable(records, events);
    if !listing.statuses.is_empty() {
        records.retain(|record| listing.statuses.contains(&record.status()));
    }
    Ok(records)
}

/// The `most` latest revisions of one release, the oldest first.
pub(crate) async fn history(store: Store, release: &ReleaseId, most: usize, events: &Events) -> Result<Vec<Record>> {
    let mut records = store.read(&format!("name={}", release.name)).await?;
    if records.is_empty() {
        return Err(Error::new(ErrorKind::NotFound, "release: not found"));
    }
    Ok(readable(records.split_off(records.len().saturating_sub(most)), events))
}

async fn latest_of_each(store: &Store) -> Result<Vec<(Head, Result<Record>)>> {
    // Superseded revisions are most of the bytes, and hardly ever the latest.
    let (mut records, older) = futures::try_join!(store.read("status!=superseded"), store.heads("status=superseded"))?;
    let is_same_release = |a: &Head, b: &Head| (&a.namespace, &a.name) == (&b.namespace, &b.name);
    for head in older.chunk_by(is_same_release).filter_map(<[Head]>::last) {
        let is_later = |(it, _): &(Head, _)| is_same_release(it, head) && it.revision >= head.revision;
        if !records.iter().any(is_later) && check_name(&head.name).is_ok() {
            let selector = format!("name={},version={},status={}", head.name, head.revision, Status::Superseded);
            records.extend(store.in_namespace(Some(&head.namespace)).read(&selector).await?);
        }
    }
    records.sort_by(|(a, _), (b, _)| b.key().cmp(&a.key()));
    records.dedup_by(|(a, _), (b, _)| is_same_release(a, b));
    records.reverse();
    Ok(records)
}

fn readable(records: Vec<(Head, Result<Record>)>, events: &Events) -> Vec<Record> {
    records.into_iter().filter_map(|(_, record)| record.inspect_err(|error| events.warn_of(error)).ok()).collect()
}
