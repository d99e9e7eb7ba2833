//! When a request is sent again, and after how long.

use std::time::Duration;

use http::header::RETRY_AFTER;
use http::{HeaderMap, StatusCode};

use crate::Error;

const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(10);

/// Which failures a [`Client`](crate::Client) takes for passing ones.
#[derive(Clone, Copy, Debug)]
pub struct Retry {
    /// The pause before each further try, unless the server asks for another.
    pub pauses: &'static [Duration],
    /// Whether an answer with this status is worth another try.
    pub after_status: fn(u16) -> bool,
    /// Whether this failure is.
    pub after_error: fn(&Error) -> bool,
}

impl Retry {
    /// Sends each request once.
    pub const NEVER: Self = Self { pauses: &[], after_status: |_| false, after_error: |_| false };

    /// `None` if the outcome is final, given that the request was `resent` so many times already.
    pub(crate) fn pause(&self, outcome: Result<(StatusCode, &HeaderMap), &Error>, resent: usize) -> Option<Duration> {
        let own = *self.pauses.get(resent)?;
        match outcome {
            Ok((status, headers)) if (self.after_status)(status.as_u16()) => Some(retry_after(headers).unwrap_or(own)),
            // A server may close an idle connection just as it is used again, and a new one works at once.
            Err(error) if (self.after_error)(error) && error.is_hang_up() && resent == 0 => Some(Duration::ZERO),
            Err(error) if (self.after_error)(error) => Some(own),
            _ => None,
        }
    }
}

/// The pause that a `Retry-After` header asks for, up to ten seconds.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds = headers.get(RETRY_AFTER)?.to_str().ok()?.trim().parse().ok()?;
    Some(Duration::from_secs(seconds).min(LONGEST_ASKED_PAUSE))
}
