//! What a caller asks of a wait.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use rk_client::discovery::Resource;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::conditions::all_are_behind;
use super::custom::LONGEST_DOUBT;
use super::judge::Facts;
use super::rule::{ANNOTATION, ReadyWhen, Rule};
use super::until::Until;
use super::verdict::{NOT_SEEN, Readiness, conclude, group_kind, is_current, require};
use crate::{crd, json};

type Function = dyn Fn(&Value) -> Option<Readiness> + Send + Sync;

/// What a wait waits for, for how long, and when it gives up early.
///
/// ```
/// use std::time::Duration;
///
/// use rk_apply::{Readiness, Waiting};
///
/// let waiting = Waiting::new(Duration::from_secs(120))
///     .ready_when("job/backfill=skip".parse()?)
///     .judged_by(|object| (object["kind"] == "Report").then_some(Readiness::Ready));
/// # Ok::<(), rk_apply::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use]
pub struct Waiting {
    pub(crate) timeout: Duration,
    /// The part of the timeout that earlier waits have used.
    pub(crate) spent: Duration,
    pub(crate) until: Until,
    pub(crate) rules: Vec<ReadyWhen>,
    pub(crate) stuck_after: Option<Duration>,
    pub(crate) max_restarts: Option<u32>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    function: Option<Judge>,
}

#[derive(Clone)]
struct Judge(Arc<Function>);

impl Waiting {
    /// The time limit of a wait that is given none.
    pub const TIMEOUT: Duration = Duration::from_secs(300);
    /// The default of [`stuck_after`](Self::stuck_after). It is long enough for the kubelet to try twice.
    pub const STUCK_AFTER: Duration = Duration::from_secs(20);
    /// The default of [`max_restarts`](Self::max_restarts), which a crashing container reaches in about three minutes.
    pub const MAX_RESTARTS: u32 = 5;

    /// Waits at most `timeout` until every object is [ready](Readiness::of).
    pub fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            spent: Duration::ZERO,
            until: Until::Ready,
            rules: Vec::new(),
            stuck_after: Some(Self::STUCK_AFTER),
            max_restarts: Some(Self::MAX_RESTARTS),
            function: None,
        }
    }

    /// Another time limit.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Counts the time that a run has [waited](crate::Report::waited) already against the timeout.
    pub fn having_waited(self, spent: Duration) -> Self {
        Self { spent, ..self }
    }

    /// Another goal than readiness.
    pub fn until(self, until: Until) -> Self {
        Self { until, ..self }
    }

    /// States when an object or a kind is ready, or leaves it out. It goes before the annotation `apply.rk/ready-when`.
    pub fn ready_when(mut self, rule: ReadyWhen) -> Self {
        self.rules.push(rule);
        self
    }

    /// Asks `function` before any other rule, about each state of each object. With `None` it leaves the verdict to
    /// them. A plan that has a function cannot be serialised.
    pub fn judged_by(self, function: impl Fn(&Value) -> Option<Readiness> + Send + Sync + 'static) -> Self {
        Self { function: Some(Judge(Arc::new(function))), ..self }
    }

    /// Fails a rollout once a new Pod has been unable to start for this long, for want of its image or its
    /// configuration. With `None` it is waited for.
    pub fn stuck_after(self, stuck_after: Option<Duration>) -> Self {
        Self { stuck_after, ..self }
    }

    /// Fails a rollout once a container of a new Pod has restarted this often, and crashes still. With `None` it is
    /// waited for.
    pub fn max_restarts(self, max_restarts: Option<u32>) -> Self {
        Self { max_restarts, ..self }
    }

    /// The caller's verdict, if the caller has a rule for the object.
    pub(crate) fn stated(&self, resource: &Resource, object: &Value, facts: &Facts) -> Option<Readiness> {
        if let Some(verdict) = self.function.as_ref().and_then(|Judge(function)| function(object)) {
            return Some(verdict);
        }
        let covering = self.rules.iter().filter(|it| it.covers(resource, json::text(object, &["metadata", "name"])));
        let annotation = object["metadata"]["annotations"][ANNOTATION].as_str();
        let annotation = annotation.filter(|_| group_kind(object).1 != "CustomResourceDefinition");
        let own: Option<Rule> = annotation.and_then(|text| text.parse().ok());
        let given = covering.max_by_key(|it| it.name.is_some()).map(|it| &it.rule);
        let rule = given.or(own.as_ref()).or_else(|| facts.promise.as_ref()?.rule.as_ref())?;
        Some(if rule.skips() {
            Readiness::Ready
        } else {
            let may_lag = facts.waited < LONGEST_DOUBT && crd::is_custom(&resource.api_version(), &resource.kind);
            let is_seen = || require(!may_lag || !all_are_behind(object), || NOT_SEEN.into());
            conclude(is_current(object).and_then(|()| is_seen()).and_then(|()| rule.check(object)))
        })
    }

    pub(crate) fn judge(&self, until: Until, resource: &Resource, object: &Value, facts: &Facts) -> Readiness {
        self.stated(resource, object, facts).unwrap_or_else(|| until.judge(object, facts))
    }
}

impl Serialize for Judge {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(serde::ser::Error::custom("a wait that is judged by a function cannot be stored"))
    }
}

impl fmt::Debug for Judge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a function")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::promise::Promise;
    use super::*;

    #[test]
    fn the_nearest_rule_wins() {
        let resource = Resource::new("example.org/v1", "Widget", "widgets", true);
        let annotated = |rule: &str| json!({"metadata": {"name": "a", "annotations": {ANNOTATION: rule}}});
        let promise = Some(Promise::of_crd(&annotated("condition=OfKind"), "v1").into());
        let facts = Facts { promise, ..Facts::default() };
        let awaits = |waiting: &Waiting, object: &Value, name: &str| {
            let verdict = waiting.stated(&resource, object, &facts).unwrap();
            assert!(verdict.reason().unwrap().contains(name), "{verdict:?}");
        };
        let (mut waiting, object) = (Waiting::new(Duration::MAX), annotated("condition=Own"));
        awaits(&waiting, &json!({}), "OfKind");
        for (rule, wins) in [
            ("Widget.other.org=skip", "Own"),
            ("widgets=condition=Given", "Given"),
            ("widget/a=condition=Named", "Named"),
            ("Widget.example.org=skip", "Named"),
        ] {
            waiting = waiting.ready_when(rule.parse().unwrap());
            awaits(&waiting, &object, wins);
        }
        assert!(serde_json::from_value::<Waiting>(json!(waiting)).is_ok());
        let waiting = waiting.judged_by(|_| Some(Readiness::Failed("by function".into())));
        awaits(&waiting, &object, "by function");
        assert!(serde_json::to_value(&waiting).is_err());
    }

    #[test]
    fn doubts_that_a_controller_never_settles_pass_with_time() {
        let resource = Resource::new("example.org/v1", "Widget", "widgets", true);
        let crd = json!({"spec": {"versions": [{"name": "v1", "subresources": {"status": {}}}]}});
        let old = json!({"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 1}]});
        for status in [Value::Null, old] {
            let object = json!({"apiVersion": "example.org/v1", "metadata": {"generation": 2}, "status": status});
            let is_ready = [0, 5].map(|seconds| {
                let promise = Some(Promise::of_crd(&crd, "v1").into());
                let facts = Facts { promise, waited: Duration::from_secs(seconds), ..Facts::default() };
                Waiting::new(Duration::MAX).judge(Until::Ready, &resource, &object, &facts) == Readiness::Ready
            });
            assert_eq!(is_ready, [false, true], "{object}");
        }
    }
}
