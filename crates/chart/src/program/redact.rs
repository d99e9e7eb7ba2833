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
        // A character that does not belong is named by its code, at the end.
        let mut rest = message.split_once(" U+").map_or(message, |(start, _)| start);
        let mut shown = String::new();
        while let Some(start) = rest.find(is_letter) {
            let end = rest[start..].find(|it| !is_letter(it)).map_or(rest.len(), |length| start + length);
            let word = &rest[start..end];
            shown.extend([&rest[..start], if !self.0.contains(word) && is_given(word) { MASK } else { word }]);
            rest = &rest[end..];
        }
        shown + rest
    }

    /// `message` without the name that it quotes, unless the templates have all its words.
    pub(super) fn without_name(&self, message: &str) -> String {
        let quoted = message.split_once('"').and_then(|(start, rest)| Some((start, rest.rsplit_once('"')?)));
        match quoted {
            Some((start, (name, end))) if !words(name).all(|word| self.0.contains(word)) => [start, MASK, end].concat(),
            _ => message.to_owned(),
        }
    }
}

fn is_letter(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it| !is_letter(it)).filter(|word| !word.is_empty())
}
