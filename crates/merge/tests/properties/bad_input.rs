//! Objects that do not fit their schema cause no panic, and no answers that contradict each other.

use rk_merge::{Handover, Patch, PatchFormat, ServerSide, ThreeWay, Verdict, displaced_fields, revert};

use crate::case::check;

#[test]
fn corrupt_objects_give_a_result_or_an_error() {
    check(1000, &["a refusal", "a merge"], |case| {
        let (subject, style) = (case.subject, case.any_style());
        let (schema, base) = (&subject.schema, case.object(style));
        let [previous, desired, live] = ["previous", "desired", "live"].map(|name| {
            let object = case.edited(&base, style, 2);
            let object = case.generator.corrupted(subject, &object);
            case.show(name, &object);
            object
        });

        let computed = ThreeWay::new(schema, &desired).previous(&previous).overwrite(case.generator.one_in(2));
        for patch in computed.patch_for(&live).into_iter().chain([Patch::new(PatchFormat::Strategic, desired.clone())])
        {
            case.saw(if patch.apply_to(schema, &live).is_ok() { "a merge" } else { "a refusal" });
        }
        assert!(displaced_fields(schema, &desired, &live).iter().all(|path| path.find(&live).is_some()));
        assert!(revert(schema, &previous, &desired, &live).object().is_object());

        for manifest in [&base, &desired] {
            let apply = ServerSide::new(schema, manifest, "kubectl");
            let is_clear = apply.check(&live) == Verdict::Clear;
            assert_eq!(apply.merge(&live).is_ok(), is_clear);
            assert!(is_clear || !apply.changes_nothing(&live));
            if let Ok(merged) = apply.force(true).merge(&live) {
                let handover = Handover::new(schema, &merged, "kubectl").unwrap();
                assert!(handover.applied().is_none_or(|applied| applied.is_object()));
            }
        }
    });
}
