//! A version on the first line, and a constraint after it.

#![no_main]

use libfuzzer_sys::fuzz_target;
use rk_template::{Constraint, Version};

fuzz_target!(|text: &str| {
    let (version, constraint) = text.split_once('\n').unwrap_or(("1.2.3", text));
    let constraint = constraint.parse::<Constraint>();
    let Ok(version) = version.parse::<Version>() else { return };
    // Filling in the missing numbers may take a version past the limit on its length.
    let in_full = version.to_string();
    if in_full.len() > 256 {
        return;
    }
    let respelled = Version::parse_strict(&in_full).unwrap();
    assert_eq!(respelled, version);
    if let Ok(constraint) = constraint {
        assert_eq!(constraint.matches(&respelled), constraint.matches(&version));
    }
});
