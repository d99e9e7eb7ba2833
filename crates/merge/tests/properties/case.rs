//! Runs a property on many seeds.

use std::collections::BTreeMap;
use std::{env, thread};

use rk_generator::{Generator, Style, Subject};
use serde_json::Value;

/// One run of a property. If the property panics, this prints how to repeat it.
pub(crate) struct Case<'s> {
    pub(crate) subject: &'s Subject,
    pub(crate) generator: Generator,
    seed: u64,
    shown: Vec<(&'static str, Value)>,
    seen: &'s mut BTreeMap<&'static str, u64>,
}

/// Checks `property` on `cases` seeds. Each of `situations` must come up, so that a generator that has gone tame fails.
pub(crate) fn check(cases: u64, situations: &[&str], property: impl Fn(&mut Case<'_>)) {
    let setting = |name, default: u64| env::var(name).map_or(default, |text| text.parse().expect("a whole number"));
    let (first, count) = (setting("RK_MERGE_SEED", 0), setting("RK_MERGE_CASES", cases));
    let mut seen = BTreeMap::new();
    for seed in (0..count).map(|offset| first.wrapping_add(offset)) {
        let subject = &Subject::for_seed(seed);
        property(&mut Case { subject, generator: Generator::new(seed), seed, shown: Vec::new(), seen: &mut seen });
    }
    println!("{count} cases met {seen:?}");
    let missing: Vec<_> = situations.iter().filter(|name| !seen.contains_key(**name)).collect();
    assert!(count < cases || missing.is_empty(), "no case met {missing:?}");
}

impl Case<'_> {
    /// A style that has nulls in half of the cases, and duplicates in a third.
    pub(crate) fn any_style(&mut self) -> Style {
        Style { nulls: self.generator.one_in(2), duplicates: self.generator.one_in(3) }
    }

    pub(crate) fn object(&mut self, style: Style) -> Value {
        self.generator.object(self.subject, style)
    }

    /// `object` with up to `most` edits.
    pub(crate) fn edited(&mut self, object: &Value, style: Style, most: usize) -> Value {
        let count = self.generator.rng.usize(..=most);
        self.generator.edited(self.subject, object, style, count)
    }

    /// Keeps a value for the report of a failure.
    pub(crate) fn show(&mut self, name: &'static str, value: &Value) {
        self.shown.push((name, value.clone()));
    }

    pub(crate) fn saw(&mut self, situation: &'static str) {
        *self.seen.entry(situation).or_default() += 1;
    }

    pub(crate) fn saw_if(&mut self, has_happened: bool, situation: &'static str) {
        if has_happened {
            self.saw(situation);
        }
    }
}

impl Drop for Case<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.subject.crd_schema.iter().for_each(|schema| println!("schema: {schema}"));
            self.shown.iter().for_each(|(name, value)| println!("{name}: {value}"));
            let test = thread::current().name().unwrap_or_default().to_owned();
            println!("RK_MERGE_SEED={} RK_MERGE_CASES=1 cargo test -p rk-merge --test properties {test}", self.seed);
        }
    }
}
