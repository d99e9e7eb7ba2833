//! Text in single or double quotes, with Go's escapes.

use std::str::Chars;

/// Reads the quoted text at the start of `template`, and returns it with what follows.
pub(super) fn split(template: &str) -> Result<(String, &str), String> {
    let mut characters = template.chars();
    let quote = characters.next();
    // `\x` and octal escapes give bytes, several of which may form one character.
    let mut bytes = Vec::new();
    loop {
        match characters.next() {
            None | Some('\n') => return Err("this quote is never closed".to_owned()),
            Some('\\') => escape(&mut characters, &mut bytes).ok_or("this quoted text has an invalid escape")?,
            closing if closing == quote => return Ok((String::from_utf8_lossy(&bytes).into(), characters.as_str())),
            Some(character) => push(&mut bytes, character),
        }
    }
}

fn escape(characters: &mut Chars, bytes: &mut Vec<u8>) -> Option<()> {
    if characters.as_str().starts_with(|first: char| first.is_digit(8)) {
        bytes.push(digits(characters, 3, 8)?.try_into().ok()?);
        return Some(());
    }
    let character = match characters.next()? {
        'x' => {
            bytes.push(digits(characters, 2, 16)?.try_into().ok()?);
            return Some(());
        }
        'u' => char::from_u32(digits(characters, 4, 16)?)?,
        'U' => char::from_u32(digits(characters, 8, 16)?)?,
        'a' => '\u{7}',
        'b' => '\u{8}',
        'f' => '\u{c}',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\u{b}',
        itself @ ('\\' | '"' | '\'') => itself,
        _ => return None,
    };
    push(bytes, character);
    Some(())
}

fn digits(characters: &mut Chars, count: usize, radix: u32) -> Option<u32> {
    (0..count).try_fold(0, |number, _| Some(number * radix + characters.next()?.to_digit(radix)?))
}

fn push(bytes: &mut Vec<u8>, character: char) {
    bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}
