//! The order of keys in kubectl's YAML: numbers by their value, and letters after everything else.

use serde_json::{Map, Value};

use super::Layout;

pub(super) fn sorted(map: &Map<String, Value>, layout: Layout) -> Vec<(&String, &Value)> {
    let mut entries: Vec<_> = map.iter().collect();
    // `precedes` is not transitive (`v1alpha1`, `v2`, `v10`), so kubectl's result varies from run to run. Starting
    // from byte order settles on one, and the standard sort, which may panic on such an order, is kept away from it.
    entries.sort_unstable_by_key(|(key, _)| *key);
    merge_sort(&mut entries, layout);
    entries
}

fn merge_sort(entries: &mut [(&String, &Value)], layout: Layout) {
    if entries.is_sorted_by(|(a, _), (b, _)| precedes(a, b, layout)) {
        return;
    }
    let mut halves = entries.to_vec();
    let (left, right) = halves.split_at_mut(entries.len() / 2);
    merge_sort(left, layout);
    merge_sort(right, layout);
    let (mut left, mut right) = (left.iter().peekable(), right.iter().peekable());
    let merged = std::iter::from_fn(|| match (left.peek(), right.peek()) {
        (Some((a, _)), Some((b, _))) if precedes(b, a, layout) => right.next(),
        _ => left.next().or_else(|| right.next()),
    });
    entries.iter_mut().zip(merged).for_each(|(slot, entry)| *slot = *entry);
}

fn precedes(a: &str, b: &str, layout: Layout) -> bool {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len() < b.len();
    };
    if layout == Layout::Pretty
        && x.is_alphabetic() != y.is_alphabetic()
        && a[..at].ends_with(|c: char| c.is_ascii_digit())
    {
        return x.is_alphabetic();
    }
    if x.is_alphabetic() || y.is_alphabetic() {
        return (x.is_alphabetic(), x) < (y.is_alphabetic(), y);
    }
    // A zero in the middle of a number is not a leading zero.
    let within_number =
        (x == '0' || y == '0') && a[..at].bytes().rev().take_while(u8::is_ascii_digit).any(|d| d != b'0');
    let number = |key: &str| {
        key[at..]
            .bytes()
            .take_while(u8::is_ascii_digit)
            .fold((i64::from(within_number), 0), |(value, length), digit| {
                (value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), length + 1)
            })
    };
    (number(a), x) < (number(b), y)
}
