//! What a release adds to the engine's rules for deletes: all that has to do with hooks, revisions and dependencies.

use rk_apply::{Candidate, Gate, ObjectSet, Occasion, Owner, Reason};
use serde_json::Value;

use crate::marks::MANAGER;

const POLICY: &str = "helm.sh/resource-policy";

/// Why one of these rules keeps an object.
#[derive(Clone, Copy)]
pub(crate) enum Why {
    NeverWritten,
    NoHook,
    BecameHook,
    MovedToCrds,
    HoldsData,
    OpensData,
}

impl Why {
    pub(crate) fn reason(self) -> Reason {
        let clause = match self {
            Self::NeverWritten => "the release never wrote it",
            Self::NoHook => "it has the name of a hook, but no hook made it",
            Self::BecameHook => "the chart now has it as a hook",
            Self::MovedToCrds => "the chart now has it in crds/",
            Self::HoldsData => "it holds a dependency's data",
            Self::OpensData => "it may be needed to open the data in the PVCs that stay",
        };
        Reason::Other(clause.into())
    }

    pub(crate) fn is(self, reason: &Reason) -> bool {
        self.reason() == *reason
    }
}

/// For the objects that have the name of a hook which is about to run.
pub(crate) fn before_hook(owner: Owner, made: ObjectSet) -> Gate {
    for_hooks(Occasion::MakeRoom, owner.clone(), made).protecting(move |candidate| was_an_object(&owner, candidate))
}

/// For the objects of a hook that has run.
pub(crate) fn after_hook(owner: Owner, made: ObjectSet) -> Gate {
    for_hooks(Occasion::CleanUp, owner, made)
}

/// Helm puts no marks on a hook, so only the hook's own annotation tells it from a stranger's object. The items
/// of a List lack even that. They count if a hook is known to have `made` them, or if Helm wrote them without marks,
/// which is all that shows once an uninstall has taken the records away.
fn for_hooks(occasion: Occasion, owner: Owner, made: ObjectSet) -> Gate {
    Gate::new(occasion, owner.clone()).recognising(move |candidate| {
        let live = candidate.live?;
        let is_item = !is_hook(candidate.manifest) && (made.has(candidate.id) || is_written_by_helm(live));
        (!is_hook(live) && !is_item && !owner.has_marked(&live["metadata"])).then(|| Why::NoHook.reason())
    })
}

fn is_written_by_helm(live: &Value) -> bool {
    live["metadata"]["managedFields"].as_array().is_some_and(|all| all.iter().any(|it| it["manager"] == MANAGER))
}

/// Keeps what was one of the release's objects before the chart made a hook of it.
fn was_an_object(owner: &Owner, &Candidate { id, live, manifest, .. }: &Candidate<'_>) -> Option<Reason> {
    // A Job or Pod has to be new in order to run.
    let runs = matches!(id.group_kind(), ("batch", "Job") | ("", "Pod"));
    // The release's marks show that it was an ordinary object, unless the chart itself puts them on the hook.
    let (live, is_marked) = (live?, |object: &Value| owner.has_marked(&object["metadata"]));
    (!runs && is_marked(live) && !(is_hook(live) && is_marked(manifest))).then(|| Why::BecameHook.reason())
}

pub(crate) fn is_hook(live: &Value) -> bool {
    live["metadata"]["annotations"]["helm.sh/hook"].is_string()
}

/// Only failed revisions name the `unproven` objects, so they go only if they carry the release's marks.
pub(crate) fn never_written(unproven: ObjectSet, owner: Owner) -> impl Fn(&Candidate<'_>) -> Option<Reason> {
    move |candidate| match candidate.live {
        _ if !unproven.has(candidate.id) => None,
        Some(live) => (!owner.has_marked(&live["metadata"])).then(|| Why::NeverWritten.reason()),
        None => Some(Reason::unreadable()),
    }
}

/// Helm's uninstall goes by the manifest, and leaves an object with any policy at all.
pub(crate) fn marked_in_manifest(candidate: &Candidate<'_>) -> Option<Reason> {
    let policy = candidate.manifest["metadata"]["annotations"][POLICY].as_str()?;
    Some(Reason::Marked(format!("{POLICY}: {policy}")))
}

pub(crate) fn among(objects: ObjectSet, why: Why) -> impl Fn(&Candidate<'_>) -> Option<Reason> {
    move |candidate| objects.has(candidate.id).then(|| why.reason())
}

/// Keeps every object of a core kind.
pub(crate) fn of_kind(kind: &'static str, why: Why) -> impl Fn(&Candidate<'_>) -> Option<Reason> {
    move |candidate| (candidate.id.group_kind() == ("", kind)).then(|| why.reason())
}

#[cfg(test)]
mod tests {
    use rk_core::ObjectId;
    use serde_json::json;

    use super::*;

    fn owner() -> Owner {
        Owner::release("web", "shop")
    }

    fn id(api_version: &str, kind: &str, name: &str) -> ObjectId {
        ObjectId::new(api_version, kind, Some("shop"), name)
    }

    fn object(has_marks: bool, is_hook: bool) -> Value {
        let marks = [("meta.helm.sh/release-name", "web"), ("meta.helm.sh/release-namespace", "shop")];
        let annotations =
            has_marks.then_some(marks).into_iter().flatten().chain(is_hook.then_some(("helm.sh/hook", "test")));
        json!({"metadata": {"annotations": annotations.collect::<Value>()}})
    }

    fn reason(gate: &Gate, id: &ObjectId, live: Option<&Value>, manifest: &Value) -> Option<Reason> {
        gate.judge(id, live, manifest).map(|kept| kept.reason().clone())
    }

    #[test]
    fn a_hook_deletes_only_hooks() {
        let (map, job) = (id("v1", "ConfigMap", "a"), id("batch/v1", "Job", "a"));
        let (before, after, hook) = (
            before_hook(owner(), ObjectSet::default()),
            after_hook(owner(), ObjectSet::default()),
            object(false, true),
        );
        for gate in [&before, &after] {
            assert_eq!(reason(gate, &map, Some(&object(false, false)), &hook), Some(Why::NoHook.reason()));
            assert_eq!([Some(&hook), None].map(|live| reason(gate, &map, live, &hook)), [None, None]);
        }
        let (own, marked_hook) = (object(true, false), object(true, true));
        assert_eq!(
            [&map, &job].map(|id| reason(&before, id, Some(&own), &hook)),
            [Some(Why::BecameHook.reason()), None]
        );
        // It stays the release's own, unless the chart itself puts the marks on its hook.
        let verdicts = [&hook, &marked_hook].map(|manifest| reason(&before, &map, Some(&marked_hook), manifest));
        assert_eq!(verdicts, [Some(Why::BecameHook.reason()), None]);
    }

    #[test]
    fn what_only_a_failed_revision_names_needs_the_marks() {
        let [a, b] = ["a", "b"].map(|name| id("v1", "Secret", name));
        let gate =
            Gate::new(Occasion::Uninstall, owner()).recognising(never_written([&a].into_iter().collect(), owner()));
        let (marked, unmarked) = (object(true, false), object(false, false));
        let verdicts = |id| [Some(&marked), Some(&unmarked), None].map(|live| reason(&gate, id, live, &Value::Null));
        assert_eq!(verdicts(&a), [None, Some(Why::NeverWritten.reason()), Some(Reason::unreadable())]);
        assert_eq!(verdicts(&b), [None, None, None]);
    }

    #[test]
    fn protections_keep_what_they_name_and_nothing_else() {
        let [a, b] = ["a", "b"].map(|name| id("v1", "ConfigMap", name));
        let gate = Gate::new(Occasion::Uninstall, owner())
            .protecting(marked_in_manifest)
            .protecting(among([&a].into_iter().collect(), Why::MovedToCrds))
            .protecting(of_kind("Secret", Why::OpensData));
        let live = object(true, false);
        let verdicts = [&a, &b, &id("v1", "Secret", "c")].map(|id| reason(&gate, id, Some(&live), &Value::Null));
        assert_eq!(verdicts, [Some(Why::MovedToCrds.reason()), None, Some(Why::OpensData.reason())]);
        let manifest = json!({"metadata": {"annotations": {POLICY: "anything"}}});
        assert_eq!(reason(&gate, &b, Some(&live), &manifest), Some(Reason::Marked(format!("{POLICY}: anything"))));
    }
}
