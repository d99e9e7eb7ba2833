//! Pairs as many lines of two texts as can be paired in order, so that a diff removes no line that it could keep.
//!
//! Myers' search is exact and breaks ties as GNU diff does, but its time grows with the square of the number of
//! changed lines. So texts with many changes are first cut into pieces with few, at points that lose no pair.

use similar::DiffTag;
use similar::algorithms::{Capture, myers};

/// The most changed lines that are left to one exact search.
const MOST_CHANGES: usize = 2048;

/// A line in one text, and its equal in the other.
type Pair = (usize, usize);

/// Each line is given as a number below `distinct`.
pub(super) fn pairs(one: &[usize], other: &[usize], distinct: usize) -> Vec<Pair> {
    // This search is quick on any input, because it gives up pairs in texts that repeat themselves.
    let mut capture = Capture::new();
    let Ok(()) = myers::diff(&mut capture, one, 0..one.len(), other, 0..other.len());
    let rough = equal_lines(&capture);

    let mut aligner = Aligner { masks: vec![0; distinct], pairs: Vec::new(), most_changes: MOST_CHANGES };
    aligner.align(one, other, (0, 0), rough.len());
    if aligner.pairs.len() > rough.len() { aligner.pairs } else { rough }
}

fn equal_lines(capture: &Capture) -> Vec<Pair> {
    let equal = capture.ops().iter().filter(|op| op.tag() == DiffTag::Equal);
    equal.flat_map(|op| op.old_range().zip(op.new_range())).collect()
}

struct Aligner {
    /// For each distinct line, its places among the 64 lines at hand. All zero between uses.
    masks: Vec<u64>,
    pairs: Vec<Pair>,
    most_changes: usize,
}

impl Aligner {
    /// Hirschberg's division. The pieces begin at `start`, and are known to have at least `known` pairs.
    fn align(&mut self, one: &[usize], other: &[usize], start: Pair, known: usize) {
        if one.is_empty() || other.is_empty() {
            return;
        }
        if let [line] = one {
            self.pairs.extend(other.iter().position(|it| it == line).map(|at| (start.0, start.1 + at)));
            return;
        }
        if one.len() + other.len() - 2 * known <= self.most_changes {
            let mut capture = Capture::new();
            let Ok(()) = myers::diff_deadline_raw(&mut capture, one, 0..one.len(), other, 0..other.len(), None);
            self.pairs.extend(equal_lines(&capture).into_iter().map(|(a, b)| (start.0 + a, start.1 + b)));
            return;
        }
        let (upper, lower) = one.split_at(one.len() / 2);
        let reversed = |lines: &[usize]| lines.iter().rev().copied().collect::<Vec<_>>();
        let above = self.counts(upper, other);
        let below = self.counts(&reversed(lower), &reversed(other));
        let cut = (0..=other.len()).max_by_key(|cut| above[*cut] + below[other.len() - cut]).unwrap_or(0);
        self.align(upper, &other[..cut], start, above[cut]);
        self.align(lower, &other[cut..], (start.0 + upper.len(), start.1 + cut), below[other.len() - cut]);
    }

    /// How many pairs `rows` has with the first 0, 1, 2 and so on of `columns`. This is the bit-parallel form of the
    /// table of common subsequences, in which a zero bit marks a column that adds a pair.
    fn counts(&mut self, rows: &[usize], columns: &[usize]) -> Vec<usize> {
        let (mut counts, mut count) = (vec![0], 0);
        let mut carries = vec![false; rows.len()];
        for block in columns.chunks(64) {
            for (bit, line) in block.iter().enumerate() {
                self.masks[*line] |= 1 << bit;
            }
            let mut bits = u64::MAX;
            for (line, carry) in rows.iter().zip(&mut carries) {
                let mask = self.masks[*line];
                let sum;
                (sum, *carry) = bits.carrying_add(bits & mask, *carry);
                bits = sum | (bits & !mask);
            }
            for (bit, line) in block.iter().enumerate() {
                self.masks[*line] = 0;
                count += usize::from(bits & (1 << bit) == 0);
                counts.push(count);
            }
        }
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lines that look random, and are the same in every run.
    fn lines(seed: u64, length: usize, distinct: usize) -> Vec<usize> {
        let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
        let states = std::iter::successors(Some(seed), next).skip(2);
        states.take(length).map(|state| (state >> 40) as usize % distinct).collect()
    }

    fn most_pairs(one: &[usize], other: &[usize]) -> usize {
        let mut row = vec![0; other.len() + 1];
        for line in one {
            let before = row.clone();
            for (at, candidate) in other.iter().enumerate() {
                row[at + 1] = if line == candidate { before[at] + 1 } else { row[at].max(before[at + 1]) };
            }
        }
        row[other.len()]
    }

    #[test]
    fn no_pair_is_lost_wherever_the_texts_are_cut() {
        for seed in 0..150 {
            let distinct = 2 + seed % 9;
            let (one, other) = (lines(seed as u64, seed * 7 % 200, distinct), lines(!seed as u64, seed, distinct));
            for most_changes in [0, 20, 1000] {
                let mut aligner = Aligner { masks: vec![0; distinct], pairs: Vec::new(), most_changes };
                aligner.align(&one, &other, (0, 0), 0);
                assert_eq!(aligner.pairs.len(), most_pairs(&one, &other), "seed {seed}");
                assert!(aligner.pairs.iter().all(|(a, b)| one[*a] == other[*b]));
                assert!(aligner.pairs.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1));
            }
        }
    }

    #[test]
    fn a_text_that_only_gains_lines_keeps_all_of_its_own() {
        let new = lines(1, 12_000, 40);
        let old: Vec<_> = new.chunks(300).step_by(2).flatten().copied().collect();
        assert_eq!(pairs(&old, &new, 40).len(), old.len());
        assert_eq!(pairs(&new, &old, 40).len(), old.len());
    }
}
