//! When a request is sent again, and after how long.

use std::io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
use std::time::Duration;

use ureq::http::Response;

use crate::limits;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_OWN_PAUSE: Duration = Duration::from_secs(3);
const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
pub(crate) enum Retry {
    /// Only what says that the server is busy.
    Repository,
    /// Every server error, as Helm's registry client does.
    Registry,
}

impl Retry {
    /// `None` if the outcome of so many `tries` is final.
    pub(super) fn pause(self, outcome: &Result<Response<ureq::Body>, ureq::Error>, tries: u32) -> Option<Duration> {
        let (most, may_pass): (_, fn(u16) -> bool) = match self {
            Self::Repository => (limits::TRIES, |status| matches!(status, 429 | 502..=504)),
            Self::Registry => (limits::REGISTRY_TRIES, |status| matches!(status, 408 | 429 | 500..)),
        };
        match outcome {
            _ if tries >= most => None,
            Ok(response) if may_pass(response.status().as_u16()) => {
                let seconds = response.headers().get("retry-after").and_then(|it| it.to_str().ok()?.parse().ok());
                let asked = seconds.map(|seconds| Duration::from_secs(seconds).min(LONGEST_ASKED_PAUSE));
                Some(asked.unwrap_or((FIRST_PAUSE * (1 << (tries - 1))).min(LONGEST_OWN_PAUSE)))
            }
            // A server may close an idle connection just as it is used again.
            Err(ureq::Error::Io(cause)) if matches!(cause.kind(), BrokenPipe | ConnectionReset | UnexpectedEof) => {
                Some(Duration::ZERO)
            }
            _ => None,
        }
    }
}
