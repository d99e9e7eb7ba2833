//! Upper and lower case, and the styles of identifiers.

use crate::render::Functions;
use crate::text::{is_digit, is_letter, is_punctuation, is_upper, runes, to_lower, to_upper};

pub(super) fn register(functions: &mut Functions) {
    functions.add("upper", |text: &[u8]| characters(text).map(to_upper).collect::<String>());
    functions.add("lower", |text: &[u8]| characters(text).map(to_lower).collect::<String>());
    functions.add("title", |text: &[u8]| change_initials(text, separates_title_words, to_title));
    functions.add("untitle", |text: &[u8]| change_initials(text, char::is_whitespace, to_lower));
    functions.add("swapcase", swap_case);
    functions.add("camelcase", camel_case);
    functions.add("snakecase", |text: &[u8]| delimited(text, '_'));
    functions.add("kebabcase", |text: &[u8]| delimited(text, '-'));
}

fn characters(text: &[u8]) -> impl Iterator<Item = char> {
    runes(text).map(|(rune, _)| rune)
}

/// Upper case, but for the digraphs and Georgian, which have their own rules.
fn to_title(rune: char) -> char {
    match rune {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        '\u{10d0}'..='\u{10ff}' => rune,
        _ => to_upper(rune),
    }
}

fn separates_title_words(rune: char) -> bool {
    if rune.is_ascii() { !is_letter(rune) && !is_digit(rune) && rune != '_' } else { rune.is_whitespace() }
}

fn change_initials(text: &[u8], separates: fn(char) -> bool, change: fn(char) -> char) -> String {
    let mut previous = ' ';
    characters(text)
        .map(|rune| if separates(std::mem::replace(&mut previous, rune)) { change(rune) } else { rune })
        .collect()
}

fn swap_case(text: &[u8]) -> String {
    let mut previous = ' ';
    let swap = |rune| match std::mem::replace(&mut previous, rune) {
        _ if to_lower(rune) != rune => to_lower(rune),
        before if before.is_whitespace() => to_title(rune),
        _ => to_upper(rune),
    };
    characters(text).map(swap).collect()
}

fn is_connector(rune: char) -> bool {
    rune == '-' || rune == '_' || rune.is_whitespace()
}

/// Drops one connector before each word but the first, and starts each word in upper case.
fn camel_case(text: &[u8]) -> String {
    let runes: Vec<char> = characters(text).collect();
    let mut out = String::new();
    let mut first_word = true;
    for run in runes.chunk_by(|a, b| is_connector(*a) == is_connector(*b)) {
        if is_connector(run[0]) {
            out.extend(run);
            continue;
        }
        if !std::mem::take(&mut first_word) {
            out.pop();
        }
        out.push(to_upper(run[0]));
        let shouted = run.iter().take_while(|rune| is_upper(**rune)).count().max(1);
        out.extend(run[1..shouted].iter().copied().map(to_lower));
        out.extend(&run[shouted..]);
    }
    // Sprig repeats the last character of a text that has no word.
    if first_word {
        out.extend(runes.last());
    }
    out
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Connector,
    Punctuation,
    Upper,
    Lower,
    Number,
    Other,
}

fn class(rune: char) -> Class {
    let is_ideograph = matches!(rune, '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' | '\u{20000}'..='\u{2b81d}');
    match rune {
        _ if is_connector(rune) => Class::Connector,
        _ if is_punctuation(rune) => Class::Punctuation,
        _ if is_upper(rune) => Class::Upper,
        _ if is_letter(rune) && !is_ideograph => Class::Lower,
        _ if rune.is_numeric() => Class::Number,
        _ => Class::Other,
    }
}

/// Runs of one class, but a capital belongs to the small letters after it: `HTTP`, `Server`, `2`, `x`.
fn words(mut rest: &[char]) -> Vec<(Class, &[char])> {
    let run = |text: &[char], wanted: Class| text.iter().take_while(|rune| class(**rune) == wanted).count();
    let mut words = Vec::new();
    while let Some(&first) = rest.first() {
        let kind = class(first);
        let length = match (kind, run(rest, kind)) {
            (Class::Upper, 1) => 1 + run(&rest[1..], Class::Lower),
            (Class::Upper, capitals) => capitals - run(&rest[capitals..], Class::Lower).min(1),
            (Class::Punctuation, _) => rest.iter().take_while(|rune| is_punctuation(**rune)).count(),
            (_, length) => length,
        };
        words.push((kind, &rest[..length]));
        rest = &rest[length..];
    }
    words
}

/// A number joins the word before it (`http2_server`), unless small letters follow it (`http_2xx`).
fn delimited(text: &[u8], connector: char) -> String {
    let runes: Vec<char> = characters(text).collect();
    let words = words(&runes);
    let mut out = String::new();
    let mut previous = Class::Connector;
    let mut in_number_word = false;
    for (index, &(kind, word)) in words.iter().enumerate() {
        let before_letters = words.get(index + 1).is_some_and(|(next, _)| *next == Class::Lower);
        let after_separator = matches!(previous, Class::Connector | Class::Punctuation);
        let continues = in_number_word && matches!(kind, Class::Lower | Class::Number);
        let joins = matches!(kind, Class::Connector | Class::Punctuation) || (kind == Class::Number && !before_letters);
        if !after_separator && !continues && !joins {
            out.push(connector);
        }
        out.extend(word.iter().map(|&rune| match kind {
            Class::Connector => connector,
            Class::Upper => to_lower(rune),
            _ => rune,
        }));
        in_number_word = continues || kind == Class::Number;
        previous = kind;
    }
    out
}
