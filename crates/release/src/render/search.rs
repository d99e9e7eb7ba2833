//! Looks for many texts in one pass.

use aho_corasick::{AhoCorasick, AhoCorasickKind};

/// For each of the `needles`, whether any of the `haystacks` contains it. An empty needle is in none.
pub(super) fn occurring<'h>(needles: &[impl AsRef<[u8]>], haystacks: impl IntoIterator<Item = &'h [u8]>) -> Vec<bool> {
    let mut distinct: Vec<&[u8]> = needles.iter().map(AsRef::as_ref).filter(|needle| !needle.is_empty()).collect();
    distinct.sort_unstable();
    distinct.dedup();
    let mut found = vec![false; distinct.len()];
    if !distinct.is_empty()
        && let Ok(searcher) = AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(&distinct)
    {
        for haystack in haystacks {
            searcher.find_overlapping_iter(haystack).for_each(|hit| found[hit.pattern().as_usize()] = true);
        }
    }
    needles.iter().map(|needle| distinct.binary_search(&needle.as_ref()).is_ok_and(|at| found[at])).collect()
}
