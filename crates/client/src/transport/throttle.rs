//! Sending fewer requests at once while the server answers 429.
//!
//! A server with three seats turns away all but three requests of a burst. Each rejection lowers the limit to the
//! number still in flight, so after one burst the limit is the number of seats. It then grows in doubling steps.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use super::lock;

/// How long to stay narrow. It doubles whenever widening fails at once, because a server that has to reject requests
/// second after second asks for ever longer waits.
const MIN_PATIENCE: Duration = Duration::from_secs(1);
const MAX_PATIENCE: Duration = Duration::from_secs(8);
const BETWEEN_STEPS: Duration = Duration::from_millis(100);

pub(super) struct Throttle {
    window: Mutex<Window>,
    /// Keeps waiters in order of arrival; only its holder listens to `freed`.
    queue: tokio::sync::Mutex<()>,
    freed: Notify,
}

struct Window {
    limit: usize,
    in_flight: usize,
    step: usize,
    patience: Duration,
    widen_at: Instant,
}

/// Leave to have one request in flight.
pub(super) struct Place<'a> {
    throttle: &'a Throttle,
    status: Option<u16>,
}

impl Throttle {
    pub(super) fn new() -> Self {
        let (limit, step) = (usize::MAX, usize::MAX);
        let window = Window { limit, in_flight: 0, step, patience: MIN_PATIENCE, widen_at: Instant::now() };
        Self { window: window.into(), queue: Default::default(), freed: Notify::new() }
    }

    pub(super) async fn enter(&self) -> Place<'_> {
        let _first_in_line = self.queue.lock().await;
        while !lock(&self.window).admit() {
            self.freed.notified().await;
        }
        Place { throttle: self, status: None }
    }
}

impl Window {
    fn admit(&mut self) -> bool {
        let has_room = self.in_flight < self.limit;
        self.in_flight += usize::from(has_room);
        has_room
    }

    fn leave(&mut self, status: Option<u16>, now: Instant) {
        self.in_flight -= 1;
        if status == Some(429) {
            self.patience = match self.step {
                1 => self.patience,
                2..=8 => MAX_PATIENCE.min(2 * self.patience),
                _ => MIN_PATIENCE,
            };
            self.limit = self.limit.min(self.in_flight).max(1);
            (self.step, self.widen_at) = (1, now + self.patience);
        } else if status.is_some() && now >= self.widen_at {
            self.limit = self.limit.saturating_add(self.step);
            (self.step, self.widen_at) = (self.step.saturating_mul(2), now + BETWEEN_STEPS);
        }
    }
}

impl Place<'_> {
    pub(super) fn answered(mut self, status: u16) {
        self.status = Some(status);
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        lock(&self.throttle.window).leave(self.status, Instant::now());
        self.throttle.freed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_falls_to_the_seats_and_is_raised_ever_more_rarely_until_that_works() {
        let (mut window, start) = (Throttle::new().window.into_inner().unwrap(), Instant::now());
        assert!((0..32).all(|_| window.admit()));
        (0..29).for_each(|_| window.leave(Some(429), start));
        let mut limit_after = |status, milliseconds| {
            while window.admit() {}
            window.leave(Some(status), start + Duration::from_millis(milliseconds));
            window.limit
        };
        assert_eq!(limit_after(200, 900), 3);
        assert_eq!(limit_after(200, 1000), 4);
        assert_eq!(limit_after(429, 1000), 3);
        assert_eq!(limit_after(200, 2900), 3);
        assert_eq!([3000, 3100, 3200, 3300, 3400].map(|time| limit_after(200, time)), [4, 6, 10, 18, 34]);
    }
}
