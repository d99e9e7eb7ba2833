//! The error of a wait that did not succeed.

use futures::future::join_all;
use rk_client::api::Api;
use rk_core::{Remedy, hint};

use super::awaited::Awaited;
use super::{causes, counted};
use crate::redact::Masker;
use crate::{Error, ErrorKind, Until, Waiting};

const OBJECTS_WITH_LOGS: usize = 3;

/// `end` is what has cut the wait short, if anything has. `None` if no object is `named`.
pub(super) async fn error(
    api: &Api,
    waiting: &Waiting,
    masker: &Masker,
    named: &[&Awaited],
    end: Option<ErrorKind>,
) -> Option<Error> {
    let (objects, timeout) = (counted(named.len()), waiting.timeout);
    let (to_be, to_become) =
        if waiting.until == Until::Finished { ("finish", "finish") } else { ("be ready", "become ready") };
    let message = match (end, named.len()) {
        (_, 0) => return None,
        (Some(ErrorKind::Interrupted), _) => format!("interrupted while waiting for {objects}"),
        (Some(_), _) => format!("timed out after {timeout:?} waiting for {objects} to {to_be}"),
        (None, 1) => format!("an object failed, and will not {to_become}"),
        (None, _) => format!("{objects} failed, and will not {to_become}"),
    };
    let mut details = Vec::new();
    for (position, it) in named.iter().enumerate() {
        let (reason, with_log) = (it.verdict.reason().unwrap_or_default(), position < OBJECTS_WITH_LOGS);
        details.push(causes::account(api, &it.live, reason, with_log, masker));
    }
    let details = join_all(details).await.into_iter().zip(named).map(|(said, it)| said.at(it.place.clone()));
    let is_unfamiliar = end == Some(ErrorKind::Timeout) && named.iter().any(|it| it.is_custom());
    let rule =
        is_unfamiliar.then(|| hint!["if a kind shows readiness in another way, say how with ", Remedy::ReadyWhen]);
    let hints = named.iter().filter_map(|it| it.hint.clone()).chain(rule);
    Some(Error::new(end.unwrap_or(ErrorKind::NotReady), message).with_details(details).with_hints(hints))
}
