//! Why an object is not ready, where its own status does not say: its Pods, their events and their logs do.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use rk_client::api::{Address, Api, Live};
use rk_client::discovery::Resource;
use rk_client::transport::Call;
use serde_json::Value;

use super::facts;
use crate::readiness::{explanation, pod_trouble, telling_log};
use crate::redact::{self, Masker};
use crate::{Diagnostic, gate, json};

/// For each of three rounds of requests, since a failure must not hang on its explanation.
const TIME_TO_LOOK: Duration = Duration::from_secs(3);
const MOST_CAUSES: usize = 3;
const MOST_EVENTS: usize = 3;
const LOG_LINES: usize = 20;
const LOG_BYTES: usize = 64 * 1024;
const LONGEST_LINE: usize = 500;

async fn in_time<T: Default>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(TIME_TO_LOOK, work).await.unwrap_or_default()
}

/// `reason` and whatever else can be found out, as one line. The events and the log are its details.
pub(super) async fn account(api: &Api, live: &Live, reason: &str, with_log: bool, masker: &Masker) -> Diagnostic {
    let (pods, own_events) = futures::join!(in_time(unready_pods(api, live)), in_time(warnings(api, live)));
    let (mut causes, mut troubles) = (Vec::new(), Vec::new());
    for (pod, object) in &pods {
        if let Some(trouble) = pod_trouble(object).filter(|it| !reason.contains(it) && !troubles.contains(it)) {
            causes.push(format!("{}: {trouble}", pod.id()));
            troubles.push(trouble);
        }
    }
    let mut own_events = own_events.into_iter().filter(|event| !reason.contains(event));
    causes.extend(own_events.next());
    let mut details: Vec<_> = own_events.map(|event| format!("event: {event}")).collect();

    let (mut secrets, mut log) = (Vec::new(), None);
    if let Some((pod, object)) = pods.first() {
        let events = async { if pod.meta.uid == live.meta.uid { Vec::new() } else { warnings(api, pod).await } };
        let read_log = async { if with_log { last_lines(api, pod, object).await } else { None } };
        let (events, lines, used) =
            futures::join!(in_time(events), in_time(read_log), in_time(secrets_of(api, object)));
        details.extend(events.into_iter().map(|event| format!("event of {}: {event}", pod.id())));
        // A log that cannot be masked is not shown.
        if let Some(used) = used {
            (log, secrets) = (lines, used);
        }
    }
    let mask = |text: &str| {
        let mut text = masker.masked(text);
        redact::mask_all(vec![&mut text], secrets.iter());
        text
    };
    let mut details: Vec<_> = details.iter().map(|text| mask(text)).collect();
    // Lines are shortened after the masking, so that no part of a value is left.
    details.extend(log.map(|(title, lines)| {
        let shortened = |line: &str| format!("\n  {}", String::from_iter(line.chars().take(LONGEST_LINE)));
        format!("{title}:{}", String::from_iter(mask(&lines).lines().map(shortened)))
    }));
    let line = causes.iter().take(MOST_CAUSES).fold(reason.to_owned(), |line, cause| format!("{line}; {cause}"));
    Diagnostic::new(format!("{}: {}", live.id(), mask(&line))).with_details(details)
}

/// The object's Pods that are not ready, those in plain trouble and the newest first. A Pod stands for itself.
async fn unready_pods(api: &Api, live: &Live) -> Vec<(Live, Value)> {
    let object = live.without_managed_fields().unwrap_or_default();
    if live.id().group_kind() == ("", "Pod") {
        return vec![(live.clone(), object)];
    }
    let is_unready = |pod: &Value| {
        let is_ready = |it: &Value| it["type"] == "Ready" && it["status"] == "True";
        pod["status"]["phase"] != "Succeeded" && !json::items(pod, &["status", "conditions"]).iter().any(is_ready)
    };
    let pods = facts::pods(api, &object).await.unwrap_or_default().into_iter();
    let mut pods: Vec<_> =
        pods.filter_map(|pod| Some((pod.clone(), pod.without_managed_fields().ok().filter(is_unready)?))).collect();
    pods.sort_by_cached_key(|(_, pod)| {
        (pod_trouble(pod).is_some(), json::text(pod, &["metadata", "creationTimestamp"]).to_owned())
    });
    pods.reverse();
    pods
}

/// The latest warnings, which is where a StatefulSet, a Job or a PVC learns of a quota or a missing class.
async fn warnings(api: &Api, live: &Live) -> Vec<String> {
    // A PVC says in a normal event what it waits for.
    let is_pvc = live.resource().kind == "PersistentVolumeClaim";
    let events = facts::events(api, live).await.into_iter();
    let telling = events.filter(|event| is_pvc || event.type_.as_deref() == Some("Warning"));
    let mut texts: Vec<_> = telling.filter_map(|it| explanation(it.reason.as_deref(), it.message.as_deref())).collect();
    texts.dedup();
    texts.truncate(MOST_EVENTS);
    texts
}

/// The Secrets that the Pod uses, as far as the user may read them, since its log may quote them. `None` if a read fails.
async fn secrets_of(api: &Api, pod: &Value) -> Option<Vec<Value>> {
    let (api, resource) = (api.apart(), Arc::new(Resource::builtin("v1", "Secret")?));
    let (namespace, mut reads) = (pod["metadata"]["namespace"].as_str(), Vec::new());
    for name in gate::secrets_used_by(pod) {
        reads.push(api.get(Address { resource: &resource, namespace, name }));
    }
    let mut secrets = Vec::new();
    for read in join_all(reads).await {
        match read {
            Err(fault) if fault.code() == Some(403) => {}
            read => secrets.extend(read.ok()?.as_ref().map(Live::value).transpose().ok()?),
        }
    }
    Some(secrets)
}

/// A title, and the end of the log of the container that is in trouble.
async fn last_lines(api: &Api, pod: &Live, object: &Value) -> Option<(String, String)> {
    let (container, is_previous) = telling_log(object)?;
    let url = Address::of(pod).url(Some("log")).query("container", &container);
    let url = url.query("tailLines", LOG_LINES.to_string()).query("limitBytes", LOG_BYTES.to_string());
    let url = if is_previous { url.query("previous", "true") } else { url };
    let bytes = api.apart().send(pod.resource(), Call::get(url).accept("*/*")).await.ok()?;
    let text = String::from_utf8_lossy(&bytes);
    // A line that the limit has cut may end in half a secret, which no masking would find.
    let whole = if bytes.len() >= LOG_BYTES { text.rsplit_once('\n')?.0 } else { &text };
    let lines: Vec<_> = whole.trim_end().lines().collect();
    let last = lines[lines.len().saturating_sub(LOG_LINES)..].join("\n");
    (!last.is_empty()).then(|| (format!("the log of {}, container {container}, ends with", pod.id()), last))
}
