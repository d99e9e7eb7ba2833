//! Strings as Go literals.

use crate::text::{is_broken, is_printable, lossy, runes};

/// `%q`
pub(crate) fn quoted(text: impl AsRef<[u8]>) -> String {
    let mut out = Vec::new();
    write_quoted(&mut out, text.as_ref());
    lossy(&out)
}

/// `%q`
pub(crate) fn write_quoted(out: &mut Vec<u8>, text: &[u8]) {
    write_escaped(out, text, '"', false);
}

/// `%#U`
pub(crate) fn code_point(rune: char) -> String {
    let code = u32::from(rune);
    if is_printable(rune) { format!("U+{code:04X} '{rune}'") } else { format!("U+{code:04X}") }
}

pub(crate) fn write_escaped(out: &mut Vec<u8>, text: &[u8], quote: char, ascii_only: bool) {
    out.reserve(text.len() + 2);
    out.push(quote as u8);
    for (rune, bytes) in runes(text) {
        let code = u32::from(rune);
        match rune {
            _ if rune == quote || rune == '\\' => out.extend([b'\\', rune as u8]),
            ' '..='~' => out.push(rune as u8),
            '\x07'..='\r' => out.extend([b'\\', b"abtnvfr"[code as usize - 7]]),
            _ if bytes.len() == 1 => out.extend(format!("\\x{:02x}", bytes[0]).bytes()),
            _ if !ascii_only && is_printable(rune) => out.extend_from_slice(bytes),
            ..='\u{ffff}' => out.extend(format!("\\u{code:04x}").bytes()),
            _ => out.extend(format!("\\U{code:08x}").bytes()),
        }
    }
    out.push(quote as u8);
}

pub(crate) fn can_backquote(text: &[u8]) -> bool {
    runes(text).all(|(rune, bytes)| {
        !is_broken(rune, bytes) && !matches!(rune, '`' | '\u{feff}') && (rune == '\t' || !rune.is_ascii_control())
    })
}
