//! Sending a request again.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use super::Fault;

const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const TRIES: u32 = 7;

/// None before the first retry; then doubling, with jitter so that colliding writes part.
pub fn backoff(attempt: u32) -> Duration {
    let jitter = 0.5 + (RandomState::new().hash_one(attempt) % 512) as f64 / 1024.0;
    (Duration::from_millis(10) * ((1 << attempt.min(10)) - 2)).min(LONGEST_PAUSE).mul_f64(jitter)
}

/// Repeats a request that is safe to repeat, for as long as it fails in a way that may pass.
pub async fn persistently<T, F: Future<Output = Result<T, Fault>>>(request: impl Fn() -> F) -> Result<T, Fault> {
    let may_pass = |fault: &Fault| fault.leaves_doubt() || (fault.code() == Some(409) && !fault.is_already_exists());
    repeated(request, may_pass).await
}

/// The last answer. A refusal tells whether an attempt before it may have taken effect.
pub async fn repeated<T, F: Future<Output = Result<T, Fault>>>(
    request: impl Fn() -> F,
    may_pass: fn(&Fault) -> bool,
) -> Result<T, Fault> {
    let (mut attempt, mut is_in_doubt) = (1, false);
    loop {
        match request().await {
            Err(fault) if may_pass(&fault) && attempt < TRIES => is_in_doubt |= fault.leaves_doubt(),
            Err(fault) if is_in_doubt => return Err(fault.after_failure()),
            answer => return answer,
        }
        tokio::time::sleep(backoff(attempt)).await;
        attempt += 1;
    }
}
