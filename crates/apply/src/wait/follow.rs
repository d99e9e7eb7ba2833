//! Follows objects of one kind and namespace by a watch, whatever becomes of the connection.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rk_client::api::{Address, Api, Fault, Filter, Live, backoff};
use rk_client::discovery::Resource;
use rk_client::transport::Call;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::mpsc::UnboundedSender;

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// The server ends a watch after this many seconds, which also uncovers a connection that died in silence.
const WATCH_SECONDS: &str = "290";

pub(super) struct Sighting {
    pub(super) group: usize,
    pub(super) name: String,
    pub(super) now: Seen,
}

pub(super) enum Seen {
    Present(Live),
    /// With its last state, if the watch saw it go.
    Gone(Option<Live>),
    Unreadable(Fault),
}

pub(super) struct Follower {
    pub(super) api: Api,
    pub(super) resource: Arc<Resource>,
    pub(super) namespace: Option<String>,
    pub(super) names: HashSet<String>,
    /// Goes with each sighting, to tell followers apart.
    pub(super) group: usize,
    pub(super) sightings: UnboundedSender<Sighting>,
}

impl Follower {
    /// Runs until it is dropped.
    pub(super) async fn follow(self) {
        let mut filter = Filter::all(&self.resource, self.namespace.as_deref());
        if let (1, Some(name)) = (self.names.len(), self.names.iter().next()) {
            filter = filter.with_field("metadata.name", name);
        }
        let mut short_lives = 0;
        loop {
            let started = Instant::now();
            match self.list_and_watch(&filter).await {
                Ok(()) => {}
                Err(fault) if matches!(fault.code(), Some(403 | 405)) => return self.poll().await,
                // The kind's CRD is gone, and its objects with it.
                Err(fault) if fault.is_unserved() => {
                    return self.names.iter().for_each(|name| self.see(name, Seen::Gone(None)));
                }
                Err(fault) => self.names.iter().for_each(|name| self.see(name, Seen::Unreadable(fault.clone()))),
            }
            // A proxy that closes every watch at once must not get a storm of lists.
            short_lives = if started.elapsed() < POLL_INTERVAL { short_lives + 1 } else { 0 };
            tokio::time::sleep(backoff(short_lives + 3)).await;
        }
    }

    fn see(&self, name: &str, now: Seen) {
        if self.names.contains(name) {
            // Nobody listens any more once the wait is over.
            let _ = self.sightings.send(Sighting { group: self.group, name: name.into(), now });
        }
    }

    /// Returns when the watch ends, for whatever reason. A new list then makes up for anything missed.
    async fn list_and_watch(&self, filter: &Filter) -> Result<(), Fault> {
        let list = self.api.list(filter).await?;
        let listed: HashSet<_> = list.items.iter().map(|live| &live.meta.name).collect();
        self.names.iter().filter(|name| !listed.contains(name)).for_each(|name| self.see(name, Seen::Gone(None)));
        list.items.iter().for_each(|live| self.see(&live.meta.name, Seen::Present(live.clone())));

        let version = list.resource_version.clone();
        drop(list);
        let see = |seen: Seen| {
            if let Seen::Present(live) | Seen::Gone(Some(live)) = &seen {
                self.see(&Arc::clone(&live.meta).name, seen);
            }
            ControlFlow::Continue(())
        };
        watch(&self.api, filter, &version, see).await
    }

    /// For a user who may get the objects, but not list or watch them.
    async fn poll(&self) {
        loop {
            for name in &self.names {
                let at = Address { resource: &self.resource, namespace: self.namespace.as_deref(), name };
                let now = self.api.get(at).await;
                self.see(name, now.map_or_else(Seen::Unreadable, |it| it.map_or(Seen::Gone(None), Seen::Present)));
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }
}

/// Tells `see` of each change since `version`, until it breaks off or the watch ends.
async fn watch(
    api: &Api,
    filter: &Filter,
    version: &str,
    mut see: impl FnMut(Seen) -> ControlFlow<()>,
) -> Result<(), Fault> {
    #[derive(Deserialize)]
    struct Change<'a> {
        r#type: &'a str,
        #[serde(borrow)]
        object: &'a RawValue,
    }

    let url = filter.url().query("watch", "true").query("resourceVersion", version);
    let asked = Instant::now();
    let mut lines = match api.connection.stream(Call::get(url.query("timeoutSeconds", WATCH_SECONDS))).await? {
        Ok(lines) => lines,
        Err(reply) => return Err(api.refusal(&filter.resource, &reply, asked).await),
    };
    while let Some(Ok(line)) = lines.next().await {
        let change: Change<'_> = serde_json::from_slice(&line).map_err(Fault::unreadable)?;
        if change.r#type == "ERROR" {
            break;
        }
        let live = Live::read(&filter.resource, line.slice_ref(change.object.get().as_bytes()))?;
        if see(if change.r#type == "DELETED" { Seen::Gone(Some(live)) } else { Seen::Present(live) }).is_break() {
            break;
        }
    }
    Ok(())
}

/// The state in which an object went while nobody was watching. A watch that starts in the past replays it.
pub(super) async fn last_state(api: &Api, known: &Live) -> Option<Live> {
    let filter = Filter::all(known.resource(), known.meta.namespace.as_deref());
    let mut last = None;
    let see = |seen| match seen {
        Seen::Gone(state) => {
            last = state;
            ControlFlow::Break(())
        }
        _ => ControlFlow::Continue(()),
    };
    watch(api, &filter.with_field("metadata.name", &known.meta.name), &known.meta.resource_version, see).await.ok()?;
    last
}
