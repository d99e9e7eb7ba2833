//! Reads the live objects in as few requests as is polite.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures::StreamExt;
use futures::future::join_all;
use rk_client::api::{Fault, Filter, Live, Validation, Write};
use rk_merge::PatchFormat;

use super::Observer;
use crate::json;
use crate::target::{Found, Target};

/// Fewer objects of one kind and namespace than this are read singly, all in one round trip.
const FEWEST_TO_LIST: usize = 24;
const LARGEST_PAGE: usize = 1000;
/// A list goes on only while it reads at most this many objects for each that is still wanted.
const MOST_READ_PER_WANTED: usize = 5;

impl Observer {
    pub(crate) async fn read_one(&self, target: &Target) -> Result<Found, Fault> {
        if target.id.name().is_empty() {
            return Ok(Found::Absent);
        }
        match self.api.get(target.address()).await {
            Ok(live) => Ok(live.map_or(Found::Absent, Found::Present)),
            Err(fault) if fault.is_unserved() => self.unserved(target).await,
            Err(fault) => Err(fault),
        }
    }

    async fn unserved(&self, target: &Target) -> Result<Found, Fault> {
        if !self.incoming.defines(&target.id) {
            self.discovery.confirm_served(&target.resource).await?;
        }
        Ok(Found::Absent)
    }

    /// An object whose version only the input's CRD has may exist under another. It is given as the server would give it
    /// without a conversion webhook.
    pub(crate) async fn read_at_another_version(&self, target: &Target) -> Result<Found, Fault> {
        let others = self.incoming.other_versions(&target.id);
        if others.is_empty() || self.discovery.resolve(&target.id.api_version(), target.id.kind()).await.is_ok() {
            return Ok(Found::Absent);
        }
        for resource in others {
            if let Found::Present(live) = self.read_one(&Target { resource, ..target.clone() }).await? {
                let mut object = live.value()?;
                json::map_at(&mut object, &[]).insert("apiVersion".into(), target.id.api_version().into());
                return Live::new(Arc::clone(&target.resource), &object).map(Found::Present);
            }
        }
        Ok(Found::Absent)
    }

    /// Reads objects of one kind and namespace. Several targets may have the same name.
    pub(crate) async fn read_many(&self, targets: &[Target]) -> Vec<Result<Found, Fault>> {
        let mut listed = HashMap::new();
        // A list of Secrets would fetch credentials that nobody asked for.
        if let Some(first) = targets.first()
            && targets.len() >= FEWEST_TO_LIST
            && !first.id.is_secret()
        {
            let wanted = targets.iter().map(|target| target.id.name()).collect();
            match self.list_some(first, &wanted, &mut listed).await {
                Ok(true) => {
                    let found =
                        |target: &Target| listed.get(target.id.name()).cloned().map_or(Found::Absent, Found::Present);
                    return targets.iter().map(found).map(Ok).collect();
                }
                Err(fault) if fault.is_unserved() => return vec![self.unserved(first).await; targets.len()],
                Err(fault) if fault.is_fatal() => return vec![Err(fault); targets.len()],
                // Single reads work in a crowded namespace, and for a user who may not list.
                Ok(false) | Err(_) => {}
            }
        }
        let read = async |target: &Target, listed: Option<Live>| match listed {
            Some(live) => Ok(Found::Present(live)),
            None => self.read_one(target).await,
        };
        let reads: Vec<_> = targets.iter().map(|target| read(target, listed.get(target.id.name()).cloned())).collect();
        futures::stream::iter(reads).buffered(self.concurrency).collect().await
    }

    /// Lists for as long as that is cheaper than single reads. Tells whether what was not found does not exist.
    async fn list_some(
        &self,
        sample: &Target,
        wanted: &HashSet<&str>,
        found: &mut HashMap<String, Live>,
    ) -> Result<bool, Fault> {
        let filter = Filter::all(&sample.resource, sample.id.namespace());
        let mut page = self.api.page(&filter, (2 * wanted.len()).min(LARGEST_PAGE), None).await?;
        loop {
            let ours = page.items.into_iter().filter(|live| wanted.contains(live.meta.name.as_str()));
            found.extend(ours.map(|live| (live.meta.name.clone(), live)));
            let missing = wanted.len() - found.len();
            let (Some(token), 1..) = (page.next, missing) else { return Ok(true) };
            if page.remaining.is_none_or(|remaining| remaining > MOST_READ_PER_WANTED * missing) {
                return Ok(false);
            }
            page = self.api.page(&filter, LARGEST_PAGE, Some(&token)).await?;
        }
    }

    /// Reads objects of any kinds, and gives what was found in their order.
    pub(crate) async fn read_all(&self, targets: &[Target]) -> Vec<Result<Found, Fault>> {
        let (positions, groups): (Vec<_>, Vec<_>) = grouped(targets.iter().cloned().enumerate()).into_iter().unzip();
        let found = join_all(groups.iter().map(|targets| self.read_many(targets)).collect::<Vec<_>>()).await;
        let mut found: Vec<_> = positions.into_iter().flatten().zip(found.into_iter().flatten()).collect();
        found.sort_by_key(|(position, _)| *position);
        found.into_iter().map(|(_, found)| found).collect()
    }

    /// For a user who may patch but not get: a dry run of an empty patch shows the object.
    pub(crate) async fn read_by_patch(&self, target: &Target, manager: &str) -> Result<Found, Fault> {
        let write =
            Write { manager, validation: Validation::Ignore, dry_run: true, subresource: None, is_brief: false };
        let api = self.api.apart();
        let answer = api.patch(target.address(), PatchFormat::Merge.content_type(), "{}".into(), write).await;
        match answer {
            Ok(live) => Ok(Found::Present(live)),
            // The write would go without its corrections only because the server had a bad moment.
            Err(fault) if fault.leaves_doubt() || fault.is_fatal() => Err(fault),
            Err(_) => Ok(Found::Unread),
        }
    }
}

/// Sorts targets by kind and namespace, which is what one list can read. Each keeps its position.
pub(crate) fn grouped(targets: impl IntoIterator<Item = (usize, Target)>) -> Vec<(Vec<usize>, Vec<Target>)> {
    let mut groups: HashMap<_, (Vec<_>, Vec<_>)> = HashMap::new();
    for (position, target) in targets {
        let key = (Arc::clone(&target.resource), target.id.namespace().map(str::to_owned));
        let (positions, targets) = groups.entry(key).or_default();
        positions.push(position);
        targets.push(target);
    }
    groups.into_values().collect()
}
