//! Sending fewer requests at once while the server answers 429.
//!
//! A server with three seats turns away all but three requests of a burst. Each rejection lowers the limit to the
//! number still in flight, so after one burst the limit is the number of seats. It then grows in doubling steps.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use super::lock;

/// Widening too far costs one request a second's wait, so it is tried only after this many answers or this long.
const CALM_ANSWERS: u32 = 32;
const CALM_TIME: Duration = Duration::from_millis(500);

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
    answers: u32,
    changed: Instant,
}

/// Leave to have one request in flight.
pub(super) struct Place<'a> {
    throttle: &'a Throttle,
    status: Option<u16>,
}

impl Throttle {
    pub(super) fn new() -> Self {
        let window = Window { limit: usize::MAX, in_flight: 0, step: 1, answers: 0, changed: Instant::now() };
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

    fn leave(&mut self, status: Option<u16>) {
        self.in_flight -= 1;
        match status {
            None => {}
            Some(429) => self.resize(self.limit.min(self.in_flight).max(1), 1),
            Some(_) if self.answers + 1 < CALM_ANSWERS && self.changed.elapsed() < CALM_TIME => self.answers += 1,
            Some(_) => self.resize(self.limit.saturating_add(self.step), self.step.saturating_mul(2)),
        }
    }

    fn resize(&mut self, limit: usize, step: usize) {
        (self.limit, self.step, self.answers, self.changed) = (limit, step, 0, Instant::now());
    }
}

impl Place<'_> {
    pub(super) fn answered(mut self, status: u16) {
        self.status = Some(status);
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        lock(&self.throttle.window).leave(self.status);
        self.throttle.freed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_falls_to_the_seats_and_then_recovers() {
        let mut window = Throttle::new().window.into_inner().unwrap();
        assert!((0..32).all(|_| window.admit()));
        (0..29).for_each(|_| window.leave(Some(429)));
        assert_eq!(window.limit, 3);
        assert!(!window.admit());
        for _ in 0..5 * CALM_ANSWERS {
            window.leave(Some(200));
            assert!(window.admit());
        }
        assert!(window.limit >= 32);
    }
}
