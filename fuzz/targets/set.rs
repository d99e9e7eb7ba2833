//! Each line is one flag: its first character picks the kind, and the rest is its assignments.

#![no_main]

use libfuzzer_sys::fuzz_target;
use rk_chart::{Set, Values};

const FLAGS: [Set; 5] = [Set::Typed, Set::String, Set::Json, Set::File, Set::Literal];

fuzz_target!(|text: &str| {
    let mut values = Values::new();
    for mut line in text.lines().take(4).map(str::chars) {
        let flag = FLAGS[line.next().map_or(0, |first| first as usize % FLAGS.len())];
        // A file holds its name, and in half the cases a byte that is not UTF-8.
        let mut read = |name: &str| Ok([name.as_bytes(), &[0xff][..name.len() % 2]].concat());
        if values.set_with(flag, line.as_str(), &mut read).is_err() {
            return;
        }
    }
    assert!(values.merged().is_object());
    assert!(values.layers().iter().all(|layer| layer.origin(layer.root()).is_some()));
});
