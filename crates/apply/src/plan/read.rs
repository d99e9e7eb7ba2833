//! Reads the live objects in as few requests as is polite.

use std::collections::{HashMap, HashSet};

use futures::StreamExt;

use crate::api::{Fault, Filter};
use crate::object::Live;
use crate::run::Run;
use crate::target::Target;

/// Fewer objects of one kind and namespace than this are read singly, all in one round trip.
const FEWEST_TO_LIST: usize = 24;
const LARGEST_PAGE: usize = 1000;
/// A list goes on only while it reads at most this many objects for each that is still wanted.
const MOST_READ_PER_WANTED: usize = 5;

#[derive(Clone)]
pub(crate) enum Found {
    Present(Live),
    Absent,
    /// The object was not read, because the write needs no read or the user may not.
    Unread,
}

impl Found {
    pub(crate) fn live(&self) -> Option<&Live> {
        match self {
            Self::Present(live) => Some(live),
            _ => None,
        }
    }
}

pub(crate) async fn read_one(run: &Run, target: &Target) -> Result<Found, Fault> {
    if target.id.name().is_empty() {
        return Ok(Found::Absent);
    }
    match run.api.get(target.address()).await {
        Ok(live) => Ok(live.map_or(Found::Absent, Found::Present)),
        Err(fault) if fault.is_unserved() => unserved(run, target).await,
        Err(fault) => Err(fault),
    }
}

async fn unserved(run: &Run, target: &Target) -> Result<Found, Fault> {
    if !run.incoming.defines(&target.id) {
        run.discovery.confirm_served(&target.resource).await?;
    }
    Ok(Found::Absent)
}

/// Reads objects of one kind and namespace.
pub(crate) async fn read_many(run: &Run, targets: &[Target]) -> Vec<Result<Found, Fault>> {
    let mut listed = HashMap::new();
    // A list of Secrets would fetch credentials that nobody asked for.
    if let Some(first) = targets.first().filter(|first| targets.len() >= FEWEST_TO_LIST && !first.id.is_secret()) {
        let wanted = targets.iter().map(|target| target.id.name()).collect();
        match list_some(run, first, &wanted, &mut listed).await {
            Ok(true) => {
                let found = |target: &Target| listed.remove(target.id.name()).map_or(Found::Absent, Found::Present);
                return targets.iter().map(found).map(Ok).collect();
            }
            Err(fault) if fault.is_unserved() => return vec![unserved(run, first).await; targets.len()],
            Err(fault) if fault.is_fatal() => return vec![Err(fault); targets.len()],
            // Single reads work in a crowded namespace, and for a user who may not list.
            Ok(false) | Err(_) => {}
        }
    }
    let read = async |target: &Target, listed: Option<Live>| match listed {
        Some(live) => Ok(Found::Present(live)),
        None => read_one(run, target).await,
    };
    let reads: Vec<_> = targets.iter().map(|target| read(target, listed.remove(target.id.name()))).collect();
    futures::stream::iter(reads).buffered(run.options.concurrency).collect().await
}

/// Lists for as long as that is cheaper than single reads. Tells whether what was not found does not exist.
async fn list_some(
    run: &Run,
    sample: &Target,
    wanted: &HashSet<&str>,
    found: &mut HashMap<String, Live>,
) -> Result<bool, Fault> {
    let filter = Filter::all(&sample.resource, sample.id.namespace());
    let mut page = run.api.page(&filter, (2 * wanted.len()).min(LARGEST_PAGE), None).await?;
    loop {
        let ours = page.items.into_iter().filter(|live| wanted.contains(live.meta.name.as_str()));
        found.extend(ours.map(|live| (live.meta.name.clone(), live)));
        let missing = wanted.len() - found.len();
        let Some(token) = page.next.filter(|_| missing > 0) else { return Ok(true) };
        if page.remaining.is_none_or(|remaining| remaining > MOST_READ_PER_WANTED * missing) {
            return Ok(false);
        }
        page = run.api.page(&filter, LARGEST_PAGE, Some(&token)).await?;
    }
}
