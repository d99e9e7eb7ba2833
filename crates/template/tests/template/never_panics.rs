//! Seeded, so that a failure can be had again.

use std::panic::catch_unwind;

use rk_template::{Constraint, Version};

use crate::{cases, host};

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    /// Up to `most` of the pieces, which `;` separates.
    fn text(&mut self, pieces: &str, most: usize) -> String {
        let pieces: Vec<_> = pieces.split(';').collect();
        (0..self.below(most + 1)).map(|_| pieces[self.below(pieces.len())]).collect()
    }
}

const TEMPLATE_PIECES: &str = "{{;}};{{- ; -}};/*;*/;(;);|;.;$;$x;:=;=;,; ;\n;\";`;';\\;if ;else ;end;range ;with ;define ;\
    block ;template ;break;nil;len;0x;1;e;-;+;_;i;é;%;[;*;9223372036854775807";

#[test]
fn the_parser_takes_any_text() {
    let (mut random, mut engine) = (Random(1), host::engine());
    let mut parsed = 0;
    for _ in 0..20_000 {
        let mut text = format!("{{{{{}}}}}", random.text(TEMPLATE_PIECES, 8)).into_bytes();
        // One time in four the text is cut short, perhaps inside a character.
        text.truncate(random.below(4 * text.len()));
        parsed += usize::from(engine.parse("random", text).map_err(|error| error.to_string()).is_ok());
    }
    assert!((1_000..19_000).contains(&parsed), "{parsed} texts parsed, so the pieces no longer cover both outcomes");
}

#[test]
fn damaged_cases_render_or_fail() {
    let mut random = Random(2);
    let is_quick = |case: &&cases::Case| !["gen", "derive", "range"].iter().any(|slow| case.template.contains(slow));
    for case in cases::all().iter().filter(is_quick).flat_map(|case| [case; 3]) {
        let mut text = case.template.clone();
        let start = text.floor_char_boundary(random.below(text.len()));
        let end = text.floor_char_boundary(start + random.below(3));
        text.replace_range(start..end, &random.text(TEMPLATE_PIECES, 1));
        assert!(catch_unwind(|| host::render(&text).is_ok()).is_ok(), "{text}");
    }
}

#[test]
fn the_constraint_parser_takes_any_text() {
    const PIECES: &str = "0;1;2;.0;.1;.x;*;v;-;-0;+;a; ; - ;,;||;|;>;<;=;!;~;^;é;18446744073709551616";
    let mut random = Random(3);
    let mut matches = 0;
    for _ in 0..50_000 {
        let (constraint, version) =
            (random.text(PIECES, 6).parse::<Constraint>(), random.text(PIECES, 2).parse::<Version>());
        if let Ok(version) = &version {
            assert_eq!(&Version::parse_strict(&version.to_string()).unwrap(), version);
        }
        matches +=
            usize::from(constraint.is_ok_and(|constraint| version.is_ok_and(|version| constraint.matches(&version))));
    }
    assert!(matches > 50, "only {matches} matches, so the pieces no longer make valid input");
}
