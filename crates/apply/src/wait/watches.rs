//! Follows any set of objects, with one watch for each kind and namespace.

use std::collections::HashMap;
use std::sync::Arc;

use rk_client::api::{Api, Live};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::{AbortHandle, JoinSet};

use super::follow::{Follower, Seen, Sighting};

/// The caller knows each object by a key of its own choice. The watches end when this is dropped.
pub(super) struct Watches {
    api: Api,
    /// The keys by name, for each follower.
    groups: Vec<(HashMap<String, usize>, AbortHandle)>,
    places: HashMap<usize, (usize, String)>,
    followers: JoinSet<()>,
    sender: UnboundedSender<Sighting>,
    sightings: UnboundedReceiver<Sighting>,
}

impl Watches {
    pub(super) fn new(api: &Api) -> Self {
        let (sender, sightings) = mpsc::unbounded_channel();
        Self {
            api: api.clone(),
            groups: Vec::new(),
            places: HashMap::new(),
            followers: JoinSet::new(),
            sender,
            sightings,
        }
    }

    pub(super) fn add<'l>(&mut self, objects: impl IntoIterator<Item = (usize, &'l Live)>) {
        let mut groups: HashMap<_, HashMap<String, usize>> = HashMap::new();
        for (key, live) in objects {
            // Watching all Secrets would fetch credentials that nobody asked for.
            let mut home =
                (Arc::clone(live.resource()), live.meta.namespace.clone(), live.id().is_secret().then_some(key));
            // A group has one key for each name, so an object that is given twice is followed twice.
            if groups.get(&home).is_some_and(|keys| keys.contains_key(&live.meta.name)) {
                home.2 = Some(key);
            }
            groups.entry(home).or_default().insert(live.meta.name.clone(), key);
        }
        for ((resource, namespace, _), keys) in groups {
            let (group, names) = (self.groups.len(), keys.keys().cloned().collect());
            self.places.extend(keys.iter().map(|(name, key)| (*key, (group, name.clone()))));
            let sightings = self.sender.clone();
            let follower = Follower { api: self.api.apart(), resource, namespace, names, group, sightings };
            self.groups.push((keys, self.followers.spawn(follower.follow())));
        }
    }

    pub(super) fn remove(&mut self, key: usize) {
        if let Some((group, name)) = self.places.remove(&key) {
            let (keys, follower) = &mut self.groups[group];
            keys.remove(&name);
            if keys.is_empty() {
                follower.abort();
            }
        }
    }

    /// Whether more has been seen already, so that telling of the present state can wait.
    pub(super) fn has_news(&self) -> bool {
        !self.sightings.is_empty()
    }

    /// Nothing is lost if it is dropped before it is done.
    pub(super) async fn next(&mut self) -> (usize, Seen) {
        while let Some(Sighting { group, name, now }) = self.sightings.recv().await {
            if let Some(key) = self.groups[group].0.get(&name) {
                return (*key, now);
            }
        }
        std::future::pending().await
    }
}
