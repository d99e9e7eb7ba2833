//! Numbers that reach the output otherwise than they were written. Helm keeps only their value, as a float.

use bstr::ByteSlice;
use rk_core::{Remedy, hint};
use rk_template::{Access, Map, Value};
use serde_json::Value as Json;

use super::sources::Candidate;
use super::usage::Usage;
use super::{MAX_WARNINGS, Path, Subject, describe, key, value_at};
use crate::output::Outputs;
use crate::program::Program;
use crate::{Diagnostic, Origin, Warning, WarningKind};

/// Parts of the names of keys whose values are never shown.
const SECRET_WORDS: [&str; 8] = ["pass", "pwd", "secret", "token", "key", "credential", "auth", "pin"];

/// A float that would print otherwise than it was written, if a template printed it.
pub(super) struct Changed<'a> {
    pub(super) path: Path,
    source: Candidate<'a>,
    written: String,
    /// By `{{ }}`, `quote` or `toString`.
    printed: String,
    /// By `toYaml` or `toJson`.
    encoded: String,
}

pub(super) fn changed<'a>(subject: Subject<'a>, values: &Map) -> Vec<Changed<'a>> {
    let judge = |(path, source): (Path, Candidate<'a>)| {
        let number = source.value()?.as_f64()?;
        if source.word().is_some_and(is_small_count) {
            return None;
        }
        let (printed, encoded) = (Value::from(number).print().ok()?.to_string(), number.to_string());
        let written = source.word().unwrap_or(&encoded);
        let takes_effect = || {
            matches!(value_at(values, &path), Some(Value::Float(it)) if it.get() == number)
                && subject.wins(&path, &source)
        };
        (written != printed && !is_file_mode(&path, written) && takes_effect()).then(|| Changed {
            written: written.to_owned(),
            path,
            source,
            printed,
            encoded: encoded.clone(),
        })
    };
    subject.scalars(Json::is_f64).filter_map(judge).collect()
}

/// Most numbers are of this sort, which prints as it is written.
fn is_small_count(written: &str) -> bool {
    written == "0" || written.len() <= 6 && !written.starts_with('0') && written.bytes().all(|it| it.is_ascii_digit())
}

/// Kubernetes wants the number that the octal digits stand for.
fn is_file_mode(path: &Path, written: &str) -> bool {
    let in_volume = path.iter().any(|step| key(step) == Some("items"));
    let name = path.last().and_then(key).unwrap_or_default();
    written.starts_with('0') && (name.to_lowercase().ends_with("defaultmode") || name == "mode" && in_volume)
}

pub(super) fn warnings(
    numbers: &[Changed],
    usage: &Usage,
    program: &Program,
    outputs: &Outputs,
) -> impl Iterator<Item = Warning> {
    let is_suspect = |number: &&Changed| {
        usage.first(&number.path, Access::Printed).is_some()
            || number.was_text() && usage.first(&number.path, Access::Whole).is_some()
    };
    // Each suspect costs a search of the whole output, so the limit comes first.
    numbers.iter().filter(is_suspect).take(MAX_WARNINGS).filter_map(|number| number.warning(usage, program, outputs))
}

impl Changed<'_> {
    fn warning(&self, usage: &Usage, program: &Program, outputs: &Outputs) -> Option<Warning> {
        let (read, output) = match usage.first(&self.path, Access::Printed) {
            Some(read) => (read, &self.printed),
            None if self.is_encoded_in(outputs) => (usage.first(&self.path, Access::Whole)?, &self.encoded),
            None => return None,
        };
        let has_exponent = output.contains('e') && self.written == self.encoded;
        let problem = match (self.is_public(output, outputs), has_exponent) {
            (true, _) => format!("is written as {}, but printed as {output}", self.written),
            (false, true) => "is printed with an exponent, as 1000000 would be as 1e+06".to_owned(),
            (false, false) => "is read as a number, and printed otherwise than it is written".to_owned(),
        };
        let mut hint = match self.source.origin() {
            Some(Origin::File(_)) if self.source.is_default => {
                hint!["quote it there, or set it with ", Remedy::SetString]
            }
            _ => hint!["quote it, so that it stays text"],
        };
        if has_exponent {
            hint = hint![hint, ", or have the template pass it through int64"];
        }
        let printed_at = program.places([read.location()].into_iter()).pop();
        let mut diagnostic = describe(&self.path, &self.source, &problem).with_hint(hint);
        if diagnostic.place().is_some() {
            diagnostic = diagnostic.with_details(printed_at.map(|place| Diagnostic::new("printed by").at(place)));
        } else {
            diagnostic = diagnostic.at(printed_at);
        }
        Some(Warning::new(WarningKind::ChangedNumber(self.path.as_slice().into()), diagnostic))
    }

    /// `toYaml` keeps a number a number, which harms only what was meant as text: a version, or a long identifier.
    fn was_text(&self) -> bool {
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let looks_like_text = match self.written.split_once('.') {
            Some((whole, fraction)) => whole != "0" && !fraction.starts_with('0') && is_digits(fraction),
            None => is_digits(&self.written) && !self.written.starts_with('0'),
        };
        looks_like_text && self.written != self.encoded
    }

    /// Whether the output has the number's entry as `toYaml` or `toJson` writes it.
    fn is_encoded_in(&self, outputs: &Outputs) -> bool {
        let name = self.path.last().and_then(key).unwrap_or_default();
        let entries = [format!("{name}: {}", self.encoded), format!("\"{name}\":{}", self.encoded)];
        outputs.values().any(|output| entries.iter().any(|entry| output.contains_str(entry)))
    }

    /// Whether the number may be shown: its key does not sound secret, and it is in a file that has no Secret.
    fn is_public(&self, number: &str, outputs: &Outputs) -> bool {
        let mut keys = self.path.iter().filter_map(key).map(str::to_lowercase);
        let mut holders = outputs.values().filter(|output| output.contains_str(number)).peekable();
        !keys.any(|key| SECRET_WORDS.iter().any(|word| key.contains(word)))
            && holders.peek().is_some()
            && holders
                .all(|output| !output.lines().any(|line| line.contains_str("kind") && line.contains_str("Secret")))
    }
}
