//! Classes of characters.

use super::translate::{Fault, Translator};

const BAD_RANGE: &str = "invalid character class range";

const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper", "word",
    "xdigit",
];

const PERL_CLASSES: [(&str, &str); 6] = [
    (r"\d", "[0-9]"),
    (r"\D", "[^0-9]"),
    (r"\s", r"[\t\n\f\r ]"),
    (r"\S", r"[^\t\n\f\r ]"),
    (r"\w", "[0-9A-Za-z_]"),
    (r"\W", "[^0-9A-Za-z_]"),
];

impl<'a> Translator<'a> {
    pub(super) fn class(&mut self) -> Result<(), Fault<'a>> {
        let whole = self.rest;
        self.take();
        let negated = self.accept("^");
        self.out += if negated { "[^" } else { "[" };
        // A `]` that comes first is a member.
        loop {
            if !self.posix_class()? && !self.named_class()? {
                self.range(whole)?;
            }
            if self.accept("]") {
                self.out.push(']');
                return Ok(());
            }
        }
    }

    fn range(&mut self, whole: &'a str) -> Result<(), Fault<'a>> {
        let start = self.rest;
        let low = self.member(whole)?;
        self.literal(low);
        if self.rest.len() > 1 && !self.rest.starts_with("-]") && self.accept("-") {
            let high = self.member(whole)?;
            if high < low {
                return Err((BAD_RANGE, self.since(start)));
            }
            self.out.push('-');
            self.literal(high);
        }
        Ok(())
    }

    fn member(&mut self, whole: &'a str) -> Result<char, Fault<'a>> {
        if self.rest.starts_with('\\') {
            self.escaped_character()
        } else {
            self.take().ok_or(("missing closing ]", whole))
        }
    }

    fn posix_class(&mut self) -> Result<bool, Fault<'a>> {
        let start = self.rest;
        let Some((name, rest)) = start.strip_prefix("[:").and_then(|inside| inside.split_once(":]")) else {
            return Ok(false);
        };
        self.rest = rest;
        if !POSIX_CLASSES.contains(&name.strip_prefix('^').unwrap_or(name)) {
            return Err((BAD_RANGE, self.since(start)));
        }
        self.out += self.since(start);
        Ok(true)
    }

    /// `\d` and its like, and `\p`. Returns whether there was one.
    pub(super) fn named_class(&mut self) -> Result<bool, Fault<'a>> {
        let start = self.rest;
        if let Some((_, translated)) = PERL_CLASSES.iter().find(|(written, _)| self.accept(written)) {
            self.out += translated;
            return Ok(true);
        }
        let negated = self.accept(r"\P");
        if !negated && !self.accept(r"\p") {
            return Ok(false);
        }
        let name;
        if self.accept("{") {
            (name, self.rest) = self.rest.split_once('}').ok_or((BAD_RANGE, start))?;
        } else {
            self.take();
            name = &self.since(start)[2..];
        }
        let letter = if negated == name.starts_with('^') { 'p' } else { 'P' };
        let name = name.strip_prefix('^').unwrap_or(name);
        let translated = format!("\\{letter}{{{name}}}");
        if !name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
            || regex::Regex::new(&translated).is_err()
        {
            return Err((BAD_RANGE, self.since(start)));
        }
        self.out += &translated;
        Ok(true)
    }
}
