use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Remedy;

/// Joins texts and [`Remedy`] values into a [`Hint`].
#[macro_export]
macro_rules! hint {
    ($($part:expr),+ $(,)?) => {
        $crate::Hint::from_iter([$($crate::Hint::from($part)),+])
    };
}

/// A likely cause or a way out, as a sentence in which settings stand as [`Remedy`] values.
///
/// `Display` calls each setting by its name in the library. A program with names of its own uses [`spell`](Self::spell).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hint(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
enum Part {
    Text(String),
    Setting { remedy: Remedy },
}

impl Hint {
    /// The settings that it refers to.
    pub fn remedies(&self) -> impl Iterator<Item = Remedy> {
        self.0.iter().filter_map(|part| match part {
            Part::Text(_) => None,
            Part::Setting { remedy } => Some(*remedy),
        })
    }

    /// The sentence, with each setting as `name` calls it. `None` if the program lacks one of them.
    pub fn spell<'a>(&'a self, name: impl Fn(Remedy) -> Option<&'a str>) -> Option<String> {
        let words = self.0.iter().map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            Part::Setting { remedy } => name(*remedy),
        });
        words.collect()
    }

    pub(crate) fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.0.iter_mut().filter_map(|part| match part {
            Part::Text(text) => Some(text),
            Part::Setting { .. } => None,
        })
    }
}

impl From<String> for Hint {
    fn from(text: String) -> Self {
        Self(vec![Part::Text(text)])
    }
}

impl From<&String> for Hint {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<&str> for Hint {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Remedy> for Hint {
    fn from(remedy: Remedy) -> Self {
        Self(vec![Part::Setting { remedy }])
    }
}

impl From<&Self> for Hint {
    fn from(hint: &Self) -> Self {
        hint.clone()
    }
}

impl FromIterator<Self> for Hint {
    fn from_iter<I: IntoIterator<Item = Self>>(pieces: I) -> Self {
        Self(pieces.into_iter().flat_map(|piece| piece.0).collect())
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Text(text) => f.write_str(text),
            Part::Setting { remedy } => write!(f, "`{}`", remedy.name()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_is_left_out_where_its_setting_does_not_exist() {
        let hint = hint!["apply with ", Remedy::ForceConflicts];
        assert_eq!(hint.to_string(), "apply with `force_conflicts`");
        assert_eq!(hint.spell(|_| None), None);
    }

    #[test]
    fn a_text_that_looks_like_a_remedy_stays_text() {
        let hint = hint!["ForceConflicts", Remedy::Namespace];
        let read: Hint = serde_json::from_str(&serde_json::to_string(&hint).unwrap()).unwrap();
        assert_eq!(Vec::from_iter(read.remedies()), [Remedy::Namespace]);
    }
}
