//! The user's own limit on requests per second.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::lock;

/// Keeps the arithmetic on times from overflowing.
const LONGEST_INTERVAL: Duration = Duration::from_secs(3600);

pub(crate) struct Rate {
    interval: Duration,
    /// How far requests may run ahead of their turns.
    lead: Duration,
    next_turn: Mutex<Instant>,
}

impl Rate {
    /// `None` for a rate that limits nothing.
    pub(crate) fn new(per_second: f64, burst: u32) -> Option<Self> {
        let interval = Duration::try_from_secs_f64(per_second.recip()).ok()?.min(LONGEST_INTERVAL);
        Some(Self {
            interval,
            lead: interval.saturating_mul(burst.saturating_sub(1)),
            next_turn: Instant::now().into(),
        })
    }

    /// Takes a turn, and tells how long it is until then.
    pub(super) fn delay(&self, now: Instant) -> Duration {
        let mut next_turn = lock(&self.next_turn);
        let turn = now.max(*next_turn);
        *next_turn = turn + self.interval;
        (turn - now).saturating_sub(self.lead)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_passes_and_the_rest_take_turns() {
        let (rate, start) = (Rate::new(4.0, 3).unwrap(), Instant::now());
        let delays = [0, 0, 0, 0, 0, 5000].map(|at| rate.delay(start + Duration::from_millis(at)).as_millis());
        assert_eq!(delays, [0, 0, 0, 250, 500, 0]);
        assert!([0.0, -1.0, f64::NAN].into_iter().all(|per_second| Rate::new(per_second, 1).is_none()));
    }
}
