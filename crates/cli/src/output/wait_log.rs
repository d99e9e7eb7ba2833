//! What a wait says where there is no terminal, as in a CI log: a line for each change, and now and then a reminder.

use std::collections::HashMap;
use std::time::Duration;

use rk_apply::ObjectId;

use crate::terminal::counted;

/// A wait that is over sooner says nothing.
const QUIET_START: Duration = Duration::from_secs(2);
const BETWEEN_CHANGES: Duration = Duration::from_secs(1);
const BETWEEN_REMINDERS: Duration = Duration::from_secs(30);
const MOST_LINES: usize = 15;

#[derive(Default)]
pub(super) struct WaitLog {
    /// What was last said of each object.
    said: HashMap<ObjectId, String>,
    began: Option<Duration>,
    last_spoke: Duration,
}

impl WaitLog {
    /// The lines for what is pending at the time `now`.
    pub(super) fn waiting<'p>(
        &mut self,
        pending: impl ExactSizeIterator<Item = (&'p ObjectId, &'p str)>,
        now: Duration,
    ) -> Vec<String> {
        if pending.len() == 0 {
            *self = Self::default();
            return Vec::new();
        }
        let began = *self.began.get_or_insert(now);
        let (waited, silence) = (now - began, now - self.last_spoke.max(began));
        if waited < QUIET_START || silence < BETWEEN_CHANGES {
            return Vec::new();
        }
        let is_reminder = silence >= BETWEEN_REMINDERS;
        let start = if is_reminder { format!("after {}s, still waiting", waited.as_secs()) } else { "waiting".into() };
        let mut lines = Vec::new();
        for (id, reason) in pending {
            if is_reminder || self.said.get(id).is_none_or(|said| said != reason) {
                self.said.insert(id.clone(), reason.into());
                lines.push(format!("{start} for {id}: {reason}"));
            }
        }
        if lines.len() > MOST_LINES {
            let more = lines.split_off(MOST_LINES).len();
            lines.push(format!("{start} for {}", counted(more, "more object")));
        }
        if !lines.is_empty() {
            self.last_spoke = now;
        }
        lines
    }

    /// The line for an object that has become ready, if it was said to be waited for.
    pub(super) fn ready(&mut self, id: &ObjectId) -> Option<String> {
        self.said.remove(id).map(|_| format!("{id} is ready"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_speaks_of_changes_and_after_a_silence() {
        let (mut log, id) = (WaitLog::default(), ObjectId::new("v1", "Pod", None, "a"));
        let mut at = |seconds, reason| log.waiting([(&id, reason)].into_iter(), Duration::from_secs(seconds)).concat();
        assert_eq!([at(100, "x"), at(101, "x"), at(102, "x"), at(110, "x")], ["", "", "waiting for pod/a: x", ""]);
        assert_eq!([at(111, "y"), at(140, "y")], ["waiting for pod/a: y", ""]);
        assert_eq!(at(141, "y"), "after 41s, still waiting for pod/a: y");
        assert_eq!([log.ready(&id), log.ready(&id)], [Some("pod/a is ready".into()), None]);
    }
}
