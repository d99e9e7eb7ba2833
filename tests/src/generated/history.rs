//! One object under random writes. An edit that the server refuses is dropped, so the object stays valid as it grows.
//!
//! rk predicts no defaults, admission or validation. So each predicted object is sent as a dry run of an update, and the
//! server must answer that as it answers the write itself.

use std::collections::{BTreeSet, HashMap};

use rk_generator::{Generator, Style, Subject};
use rk_merge::{
    Handover, Locator, ManagedFields, Patch, PatchFormat, Path, Schema, Segment, ServerSide, ThreeWay, as_stored,
    give_back,
};
use serde_json::{Value, json};

use super::Accepted;
use crate::ownership::judge::{content, difference, owners};
use crate::support::api::{APPLY_PATCH, MERGE_PATCH};
use crate::support::{Answer, Api, Sandbox};

const PATCHER: &str = "patcher";
const APPLIERS: [&str; 2] = ["alice", "bob"];

pub(super) struct History<'h> {
    api: &'h Api,
    subject: &'h Subject,
    generator: Generator,
    path: String,
    live: Value,
    /// Each manager's last manifest that the server took.
    manifests: HashMap<&'static str, Value>,
}

impl<'h> History<'h> {
    pub(super) fn begin(sandbox: &'h Sandbox, subject: &'h Subject, generator: Generator, manifest: Value) -> Self {
        let group = subject.api_version.rsplit_once('/').map_or("", |(group, _)| group);
        let collection = sandbox.collection(&format!("{}.{group}", subject.kind));
        let live =
            sandbox.api().post(&format!("{collection}?fieldManager={PATCHER}"), &manifest).unwrap().ok().unwrap();
        let path = format!("{collection}/{}", super::text(&manifest["metadata"]["name"]));
        let manifests = APPLIERS.into_iter().chain([PATCHER]).map(|manager| (manager, manifest.clone())).collect();
        Self { api: sandbox.api(), subject, generator, path, live, manifests }
    }

    pub(super) fn step(&mut self, accepted: &mut Accepted) -> Result<(), String> {
        let before = self.live.clone();
        let outcome = match self.generator.rng.u8(..10) {
            0..4 => self.three_way(accepted),
            4 => self.plain_patch(accepted),
            5 | 6 => {
                let edited = self.edited(&before, Style { nulls: false, duplicates: true });
                self.keep(self.api.put(&format!("{}?fieldManager=editor", self.path), &edited).unwrap());
                Ok(())
            }
            _ => self.server_side(accepted),
        };
        let outcome = outcome.and_then(|()| self.sometimes_undo(&before, accepted));
        outcome.map_err(|fault| format!("{fault}\n  live {before}"))
    }

    fn three_way(&mut self, accepted: &mut Accepted) -> Result<(), String> {
        let previous = self.manifests[PATCHER].clone();
        let desired = self.edited(&previous, Style { nulls: true, duplicates: true });
        let patch = ThreeWay::new(&self.subject.schema, &desired).previous(&previous).patch_for(&self.live).unwrap();
        if self.send(&patch, accepted)? {
            self.manifests.insert(PATCHER, desired);
        }
        Ok(())
    }

    /// A patch as a user writes one, without directives.
    fn plain_patch(&mut self, accepted: &mut Accepted) -> Result<(), String> {
        let body = self.edited(&self.manifests[APPLIERS[0]].clone(), Style { nulls: true, duplicates: false });
        let is_builtin = self.subject.crd_schema.is_none();
        self.send(&Patch::new(if is_builtin { PatchFormat::Strategic } else { PatchFormat::Merge }, body), accepted)?;
        Ok(())
    }

    /// Tells whether the server took the patch.
    fn send(&mut self, patch: &Patch, accepted: &mut Accepted) -> Result<bool, String> {
        let schema = &self.subject.schema;
        let predicted = patch.apply_to(schema, &self.live).unwrap();
        let mut expected = self.dry_run(&as_stored(schema, &predicted));
        let path = format!("{}?fieldManager={PATCHER}", self.path);
        let answer = self.api.patch(&path, patch.format().content_type(), patch.body()).unwrap();
        if expected.status == 200 && answer.status != 200 {
            // Validation may refuse an empty list that storage would have left out.
            expected = self.dry_run(&predicted);
        }
        if let Some(fault) = disagreement(&expected, &answer) {
            return Err(format!("the patch differs at {fault}\n  sent {}", patch.body()));
        }

        let (is_accepted, body) = (self.keep(answer), patch.body().to_string());
        let is_whole = patch.format() == PatchFormat::Merge && schema.takes_strategic_patch();
        for (situation, has_happened) in [
            ("a patch", is_accepted && !patch.is_empty()),
            ("a refused patch", !is_accepted),
            ("a list sent whole", is_accepted && is_whole),
            ("a null", is_accepted && body.contains(":null")),
            ("$retainKeys", is_accepted && body.contains("$retainKeys")),
            ("$setElementOrder", is_accepted && body.contains("$setElementOrder")),
        ] {
            *accepted.situations.entry(situation).or_default() += u64::from(has_happened);
        }
        Ok(is_accepted)
    }

    fn server_side(&mut self, accepted: &mut Accepted) -> Result<(), String> {
        let manager = self.generator.rng.choice(APPLIERS).unwrap();
        let manifest = self.edited(&self.manifests[manager].clone(), Style { nulls: true, duplicates: false });
        if self.generator.one_in(3) {
            self.hand_over(manager, accepted)?;
        }
        let force = !self.generator.one_in(3);
        let apply = ServerSide::new(&self.subject.schema, &manifest, manager).force(force);
        let expected = apply.merge(&self.live).ok().map(|predicted| self.dry_run(&predicted));
        let path = format!("{}?fieldManager={manager}&force={force}", self.path);
        let answer = self.api.patch(&path, APPLY_PATCH, &manifest).unwrap();

        let judged = accepted.applies.judge(apply, &self.live, &answer, |_| disagreement(expected.as_ref()?, &answer));
        judged.map_err(|fault| format!("{fault}\n  {manager} applied {manifest}\n  got {}", answer.body["message"]))?;
        if self.keep(answer) {
            self.manifests.insert(manager, manifest);
        }
        Ok(())
    }

    /// Takes or releases a random field. The server must store the new owners as they are.
    fn hand_over(&mut self, manager: &str, accepted: &mut Accepted) -> Result<(), String> {
        let (schema, managed) = (&self.subject.schema, ManagedFields::of(&self.live).unwrap());
        let mut locator = Locator::new(&self.live, schema);
        let fields = managed.entries().iter().flat_map(|entry| entry.fields().iter());
        let paths =
            Vec::from_iter(fields.filter_map(|field| locator.locate(&field)).filter(|path| !identifies(schema, path)));
        let Some(path) = self.generator.rng.choice(paths) else { return Ok(()) };
        let mut handover = Handover::new(schema, &self.live, manager).unwrap();
        if self.generator.one_in(2) {
            handover.take(&path)
        } else {
            handover.release(&path)
        }
        let Some(entries) = handover.managed_fields() else { return Ok(()) };
        *accepted.situations.entry("a hand-over").or_default() += 1;
        self.set_owners(entries)
    }

    /// Puts the content of `before` back. Giving back must then restore the owners of every field that it has.
    fn sometimes_undo(&mut self, before: &Value, accepted: &mut Accepted) -> Result<(), String> {
        let after = self.live.clone();
        let patch = Patch::between(&content(&after), &content(before));
        if patch.is_empty() || !self.generator.one_in(8) {
            return Ok(());
        }
        let undone = self.api.patch(&format!("{}?fieldManager=undoer", self.path), MERGE_PATCH, patch.body()).unwrap();
        if !self.keep(undone) {
            return Ok(());
        }
        *accepted.situations.entry("an undo").or_default() += 1;
        if let Some(entries) = give_back(before, &after, &self.live, "undoer").unwrap() {
            self.set_owners(entries)?;
        }
        let mut locator = Locator::new(&self.live, &self.subject.schema);
        let [old, new] = [before, &self.live].map(|object| {
            let managed = ManagedFields::of(object).unwrap();
            let owned = managed.entries().iter().flat_map(|it| it.fields().iter().map(|field| (it.manager(), field)));
            let stored = owned.filter(|(_, field)| locator.locate(field).is_some());
            BTreeSet::from_iter(stored.map(|(manager, field)| format!("{manager} {field}")))
        });
        let differing = Vec::from_iter(old.symmetric_difference(&new));
        if differing.is_empty() { Ok(()) } else { Err(format!("an undo changed the owners {differing:?}")) }
    }

    fn set_owners(&mut self, entries: Value) -> Result<(), String> {
        let patch = json!({"metadata": {"managedFields": entries}});
        let body = if entries == json!([]) { &json!({"metadata": {"managedFields": [{}]}}) } else { &patch };
        self.live = self.api.patch(&self.path, MERGE_PATCH, body).unwrap().ok().unwrap();
        if owners(&self.live) == owners(&patch) {
            Ok(())
        } else {
            Err(format!("the server changed the owners {patch}"))
        }
    }

    fn edited(&mut self, object: &Value, style: Style) -> Value {
        let count = self.generator.rng.usize(1..=2);
        self.generator.edited(self.subject, object, style, count)
    }

    fn dry_run(&self, object: &Value) -> Answer {
        self.api.put(&format!("{}?dryRun=All", self.path), object).unwrap()
    }

    /// Tells whether the server took the write.
    fn keep(&mut self, answer: Answer) -> bool {
        answer.ok().map(|object| self.live = object).is_ok()
    }
}

/// Whether the path leads to a list's item or to one of its keys. Handing those over would leave half an item.
fn identifies(schema: &Schema, path: &Path) -> bool {
    let walk = |segments: &[Segment]| {
        segments.iter().fold(schema.root(), |node, segment| match segment {
            Segment::Key(key) => node.field(key).unwrap(),
            Segment::Index(_) => node.item(),
        })
    };
    match path.segments() {
        [list @ .., Segment::Index(_), Segment::Key(key)] => walk(list).list_keys().contains(key),
        segments => matches!(segments.last(), Some(Segment::Index(_))),
    }
}

fn disagreement(expected: &Answer, actual: &Answer) -> Option<String> {
    match (expected.status, actual.status) {
        (200, 200) => difference(&content(&expected.body), &content(&actual.body), &[]),
        (200, _) => Some(format!("validation, which refuses it: {}", actual.body["message"])),
        (_, 200) => Some(format!("validation, which refuses the prediction: {}", expected.body["message"])),
        _ => None,
    }
}
