//! How a run ended, and assertions on that.

use std::fmt;

use fancy_regex::Regex;
use serde_json::Value;

use super::assert_same_text;

/// What a program printed, and how it ended. Each assertion returns it for the next.
#[derive(Debug)]
pub struct Outcome {
    pub(super) command: String,
    /// The exit status, unless a signal ended it.
    pub status: Option<i32>,
    /// Its output.
    pub stdout: String,
    /// Its messages.
    pub stderr: String,
}

impl Outcome {
    /// Asserts the whole output.
    #[track_caller]
    pub fn stdout_is(self, expected: &str) -> Self {
        assert_same_text(&format!("{self}\nstdout"), expected, &self.stdout);
        self
    }

    /// Asserts the whole of the messages.
    #[track_caller]
    pub fn stderr_is(self, expected: &str) -> Self {
        assert_same_text(&format!("{self}\nstderr"), expected, &self.stderr);
        self
    }

    /// Asserts a part of the output.
    #[track_caller]
    pub fn stdout_has(self, part: &str) -> Self {
        assert!(self.stdout.contains(part), "expected {part:?} in the stdout of {self}");
        self
    }

    /// Asserts a part of the messages.
    #[track_caller]
    pub fn stderr_has(self, part: &str) -> Self {
        assert!(self.stderr.contains(part), "expected {part:?} in the stderr of {self}");
        self
    }

    /// Asserts that a text is in neither stream.
    #[track_caller]
    pub fn never_says(self, part: &str) -> Self {
        assert!(!self.stdout.contains(part) && !self.stderr.contains(part), "did not expect {part:?} from {self}");
        self
    }

    /// Asserts that a regular expression matches in the output. `^` and `$` match at each line.
    #[track_caller]
    pub fn stdout_matches(self, pattern: &str) -> Self {
        assert!(is_match(pattern, &self.stdout), "expected a match of `{pattern}` in the stdout of {self}");
        self
    }

    /// Asserts that a regular expression matches in the messages.
    #[track_caller]
    pub fn stderr_matches(self, pattern: &str) -> Self {
        assert!(is_match(pattern, &self.stderr), "expected a match of `{pattern}` in the stderr of {self}");
        self
    }

    /// Asserts that a regular expression matches nowhere in the output.
    #[track_caller]
    pub fn stdout_never_matches(self, pattern: &str) -> Self {
        assert!(!is_match(pattern, &self.stdout), "expected no match of `{pattern}` in the stdout of {self}");
        self
    }

    /// Asserts that a regular expression matches nowhere in the messages.
    #[track_caller]
    pub fn stderr_never_matches(self, pattern: &str) -> Self {
        assert!(!is_match(pattern, &self.stderr), "expected no match of `{pattern}` in the stderr of {self}");
        self
    }

    /// The output as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("expected JSON ({error}) from {self}"))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = self.status.map_or("killed".to_owned(), |status| format!("exit status {status}"));
        write!(f, "`{}` ({end})\n--- stdout\n{}--- stderr\n{}", self.command, self.stdout, self.stderr)
    }
}

/// `\Z` is the very end of the text, as in Python.
fn is_match(pattern: &str, text: &str) -> bool {
    let pattern = pattern.split(r"\\").map(|part| part.replace(r"\Z", r"\z")).collect::<Vec<_>>().join(r"\\");
    Regex::new(&format!("(?m){pattern}")).unwrap().is_match(text).unwrap()
}
