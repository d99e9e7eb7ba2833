//! Keeps values out of the errors that quote a name or a piece of a template, either of which may be made of a value.

use std::collections::HashSet;

use rk_core::MASK;

/// An error quotes only the start of a long token, so a word of this length is looked for within others too.
const SHORTEST_FRAGMENT: usize = 4;

/// The words of a chart's templates. They are no secret: an error shows those lines anyway.
pub(super) struct TemplateWords(HashSet<String>);

impl TemplateWords {
    pub(super) fn of<'t>(texts: impl Iterator<Item = &'t [u8]>) -> Self {
        let mut known = HashSet::new();
        for text in texts {
            known.extend(words(&String::from_utf8_lossy(text)).map(str::to_owned));
        }
        Self(known)
    }

    /// `message` without the words that only `text`, which was given to `tpl`, has.
    pub(super) fn without_text(&self, message: &str, text: &str) -> String {
        let given: HashSet<_> = words(text).collect();
        let is_given = |word: &str| given.contains(word) || word.len() >= SHORTEST_FRAGMENT && text.contains(word);
        let (mut rest, mut shown) = (message, String::new());
        while let Some(start) = rest.find(is_letter) {
            let end = rest[start..].find(|it| !is_letter(it)).map_or(rest.len(), |length| start + length);
            let word = &rest[start..end];
            shown.extend([&rest[..start], if !self.0.contains(word) && is_given(word) { MASK } else { word }]);
            rest = &rest[end..];
        }
        shown + rest
    }

    pub(super) fn has_all_of(&self, text: &str) -> bool {
        words(text).all(|word| self.0.contains(word))
    }
}

fn is_letter(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it| !is_letter(it)).filter(|word| !word.is_empty())
}
