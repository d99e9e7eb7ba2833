//! The scalars of the fast path. Each is read at the cursor, which does not move.

use std::borrow::Cow;
use std::iter::repeat_n;
use std::ops::Range;

use super::{Event, Reader, Scalar, Style};

impl<'a, Sink: FnMut(Event<'_>, Range<usize>) -> Option<()>> Reader<'a, Sink> {
    /// A quoted scalar, or the first line of a plain one.
    pub(super) fn word(&self, in_flow: bool) -> Option<Scalar<'a>> {
        match self.byte(self.at) {
            quote @ (b'"' | b'\'') => self.quoted(quote),
            b'-' if matches!(self.byte(self.at + 1), b' ' | b'\n' | b',' | b'[' | b']' | b'{' | b'}') => None,
            b'?' | b':' | b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!' | b'|' | b'>' | b'%' | b'@'
            | b'`' => None,
            _ => {
                let range = self.at..self.plain_end(self.at, in_flow)?;
                Some(Scalar { text: self.text[range.clone()].into(), style: Style::Plain, range })
            }
        }
    }

    /// Where the plain text that starts at `start` ends on its line. There must be some.
    fn plain_end(&self, start: usize, in_flow: bool) -> Option<usize> {
        let rest = &self.text.as_bytes()[start..];
        // In ASCII, all that can end a scalar in block style sorts before the letters.
        let ordinary = rest.iter().take_while(|&&byte| byte > b':' && !in_flow).count();
        let mut end = start + ordinary;
        for (at, &byte) in (end..).zip(&rest[ordinary..]) {
            match byte {
                b'\n' => break,
                b'\t' => return None,
                b' ' if self.byte(at + 1) == b'#' => break,
                b' ' => continue,
                b':' if self.has_indicator(at, b':') => break,
                b':' | b'?' if in_flow => return None,
                b',' | b'[' | b']' | b'{' | b'}' if in_flow => break,
                _ => end = at + 1,
            }
        }
        (end > start).then_some(end)
    }

    /// From the line break at `at`, the start of the next text, its column, and what the breaks fold to.
    fn fold(&self, mut at: usize) -> (usize, usize, impl Iterator<Item = char> + use<'a, Sink>) {
        let (mut breaks, mut line_start) = (0, at);
        while self.text.as_bytes().get(at) == Some(&b'\n') {
            (breaks, line_start) = (breaks + 1, at + 1);
            at = self.after_spaces(line_start);
        }
        (at, at - line_start, if breaks > 1 { repeat_n('\n', breaks - 1) } else { repeat_n(' ', breaks) })
    }

    /// A plain scalar, which goes on in the lines that are indented deeper than `parent`.
    pub(super) fn plain(&self, parent: usize) -> Option<Scalar<'a>> {
        let mut scalar = self.word(false)?;
        loop {
            let (next, column, joint) = self.fold(self.after_spaces(scalar.range.end));
            if column <= parent || matches!(self.byte(next), b'#' | b'\n') {
                return Some(scalar);
            }
            scalar.range.end = self.plain_end(next, false)?;
            scalar.text.to_mut().extend(joint);
            scalar.text.to_mut().push_str(&self.text[next..scalar.range.end]);
        }
    }

    fn quoted(&self, quote: u8) -> Option<Scalar<'a>> {
        let (escape, style) = if quote == b'"' { (b'\\', Style::DoubleQuoted) } else { (quote, Style::Other) };
        let (mut text, mut at) = (String::new(), self.at + 1);
        loop {
            let stop = at + memchr::memchr3(quote, escape, b'\n', &self.text.as_bytes()[at..])?;
            let piece = &self.text[at..stop];
            let escaped = match (self.byte(stop), self.byte(stop + 1)) {
                (b'\n', _) => {
                    let (next, column, joint) = self.fold(stop);
                    (column > 0 && self.byte(next) != b'\t').then_some(())?;
                    text.push_str(piece.trim_end_matches([' ', '\t']));
                    text.extend(joint);
                    at = next;
                    continue;
                }
                (b'\\', b'n') => '\n',
                (b'\\', b'r') => '\r',
                (b'\\', b't') => '\t',
                (b'\\', sign @ (b'"' | b'\\' | b' ')) | (b'\'', sign @ b'\'') => sign.into(),
                (b'\\', sign) => {
                    text.push_str(piece);
                    at = self.long_escape(sign, stop + 2, &mut text)?;
                    continue;
                }
                _ => {
                    let text = if text.is_empty() { Cow::Borrowed(piece) } else { Cow::Owned(text + piece) };
                    return Some(Scalar { text, style, range: self.at..stop + 1 });
                }
            };
            text.push_str(piece);
            text.push(escaped);
            at = stop + 2;
        }
    }

    /// A line break or a character's number after a backslash, as programs write long texts. Returns where it ends.
    fn long_escape(&self, sign: u8, after: usize, text: &mut String) -> Option<usize> {
        let length = match sign {
            b'\n' => {
                let next = self.after_spaces(after);
                return (next > after && !matches!(self.byte(next), b'\t' | b'\n')).then_some(next);
            }
            b'x' => 2,
            b'u' => 4,
            b'U' => 8,
            _ => return None,
        };
        let digits = self.text.get(after..after + length).filter(|digits| !digits.starts_with('+'))?;
        text.push(char::from_u32(u32::from_str_radix(digits, 16).ok()?)?);
        Some(after + length)
    }

    /// A scalar after `|` or `>`. Its range ends at the start of a line, or at the end of the text.
    pub(super) fn block_scalar(&self, parent: usize) -> Option<Scalar<'a>> {
        let (folds, chomping) = (self.byte(self.at) == b'>', self.byte(self.at + 1));
        let header_end = self.after_spaces(self.at + 1 + usize::from(matches!(chomping, b'-' | b'+')));
        let mut at = self.line_end(header_end) + 1;
        (matches!(self.byte(header_end), b'\n' | b'#') && at <= self.text.len()).then_some(())?;
        let indent = self.block_indent(at).max(parent + 1);

        let (mut text, mut empty_lines) = (String::new(), 0);
        let (mut ends_in_break, mut was_indented) = (false, false);
        while at < self.text.len() {
            let content = self.after_spaces(at).min(at + indent);
            if self.text.as_bytes().get(content) == Some(&b'\n') {
                (at, empty_lines) = (content + 1, empty_lines + 1);
                continue;
            }
            if content < at + indent || content == self.text.len() {
                break;
            }
            let is_indented = matches!(self.byte(content), b' ' | b'\t');
            if ends_in_break && folds && !was_indented && !is_indented {
                text.extend((empty_lines == 0).then_some(' '));
            } else {
                text.extend(ends_in_break.then_some('\n'));
            }
            text.extend(repeat_n('\n', std::mem::take(&mut empty_lines)));
            // libyaml refuses a tab while it is still measuring the indentation.
            (ends_in_break || self.byte(content) != b'\t').then_some(())?;
            let end = self.line_end(content);
            text.push_str(&self.text[content..end]);
            (ends_in_break, was_indented) = (end < self.text.len(), is_indented);
            at = self.text.len().min(end + 1);
        }
        text.extend((ends_in_break && chomping != b'-').then_some('\n'));
        text.extend(repeat_n('\n', if chomping == b'+' { empty_lines } else { 0 }));
        Some(Scalar { text: text.into(), style: Style::Other, range: self.at..at })
    }

    /// The most spaces that start a line, from `at` to the first line with content.
    fn block_indent(&self, mut at: usize) -> usize {
        let mut most = 0;
        loop {
            let content = self.after_spaces(at);
            most = most.max(content - at);
            if self.text.as_bytes().get(content) != Some(&b'\n') {
                return most;
            }
            at = content + 1;
        }
    }
}
