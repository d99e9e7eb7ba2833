//! Padding, and the verbs of strings.

use super::Printer;
use crate::quote::{can_backquote, write_escaped};
use crate::text::runes;

impl Printer<'_> {
    pub(super) fn pad(&mut self, text: &[u8]) {
        self.pad_with(if self.options.zero { b'0' } else { b' ' }, text);
    }

    /// The width counts characters. Zeros never go to the right.
    pub(super) fn pad_with(&mut self, filler: u8, text: &[u8]) {
        let missing = self.options.width.map_or(0, |width| width.saturating_sub(runes(text).count()));
        if self.options.minus {
            self.out.extend_from_slice(text);
            self.out.resize(self.out.len() + missing, b' ');
        } else {
            self.out.resize(self.out.len() + missing, filler);
            self.out.extend_from_slice(text);
        }
    }

    pub(super) fn string(&mut self, text: &[u8], verb: char) -> Option<()> {
        let options = self.options;
        let cut = match options.precision {
            Some(precision) => &text[..runes(text).take(precision).map(|(_, bytes)| bytes.len()).sum()],
            None => text,
        };
        match verb {
            'v' | 's' if !options.go_syntax => self.pad(cut),
            'q' if options.sharp && can_backquote(cut) => self.pad(&[b"`", cut, b"`"].concat()),
            'v' | 'q' => {
                let mut literal = Vec::with_capacity(cut.len() + 2);
                write_escaped(&mut literal, cut, '"', options.plus);
                self.pad(&literal);
            }
            'x' | 'X' => self.hexadecimal(&text[..text.len().min(options.precision.unwrap_or(usize::MAX))], verb),
            _ => return None,
        }
        Some(())
    }

    fn hexadecimal(&mut self, bytes: &[u8], verb: char) {
        let mut text = String::new();
        for (index, byte) in bytes.iter().enumerate() {
            if self.options.space && index > 0 {
                text.push(' ');
            }
            if self.options.sharp && (self.options.space || index == 0) {
                text.push_str("0x");
            }
            text.push_str(&format!("{byte:02x}"));
        }
        if verb == 'X' {
            text.make_ascii_uppercase();
        }
        self.pad(text.as_bytes());
    }
}
