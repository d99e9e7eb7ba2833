//! Says what a syntax error is likely to mean, and points at the place to fix.

use super::Input;
use super::libyaml::SyntaxError;
use crate::error::Fault;

const QUOTE_IT: &str = "put the value in quotes if it is meant as text";
const CHECK_INDENTATION: &str = "check the indentation of this line and of the one before it";

/// `error` has offsets into the whole text, and was found in a section that stops at `section_end`.
pub(super) fn explain(error: &SyntaxError, input: &Input, section_end: usize) -> Fault {
    let text = input.source.text();
    let rest = text.get(error.offset..section_end).unwrap_or_default();
    let here = Fault::new(error.offset, format!("invalid YAML: {}", error.problem));
    let at_opening = |cause: &str| Fault::new(error.context_offset, format!("invalid YAML: {cause}"));
    if rest.starts_with('\t') {
        return here.hint("YAML is indented with spaces: replace the tab");
    }
    match error.problem {
        "could not find expected ':'" => at_opening("expected `:` after this key")
            .hint("a key needs a colon and a space after it, and the further lines of a value must be indented"),
        "found unexpected end of stream" => at_opening("this quote is never closed"),
        "did not find expected ',' or ']'" | "did not find expected ',' or '}'" => {
            if rest.trim().is_empty() {
                return at_opening("this bracket is never closed");
            }
            let opened = input.source.span((error.context_offset..error.context_offset).into()).line();
            here.hint(format!("look for a missing comma, or for the end of the bracket that opens on line {opened}"))
        }
        "did not find expected <document start>" => {
            Fault::new(error.offset, "invalid YAML: more follows the end of the document")
                .hint("put a `---` line between documents, or check the indentation")
        }
        "mapping values are not allowed in this context" => {
            here.hint("quote a value that contains `: `; if this is a key, check its indentation and the line before")
        }
        "did not find expected key" | "did not find expected '-' indicator" => here.hint(CHECK_INDENTATION),
        "found unknown escape character" | "did not find expected hexadecimal number" => {
            here.hint(r"a backslash between double quotes starts an escape: write `\\`, or use single quotes")
        }
        "found invalid Unicode character escape code" => {
            here.hint(r"YAML has no surrogate pairs: write the character itself, or `\U` and eight digits")
        }
        "control characters are not allowed" if rest.starts_with('\u{1b}') => {
            here.hint("this looks like a terminal's colour code: produce the file again without colour")
        }
        "control characters are not allowed" if rest.starts_with('\0') => {
            here.hint("this looks like UTF-16 without a byte order mark, or like UTF-32: save the file as UTF-8")
        }
        "control characters are not allowed" => here.hint("remove the character, or escape it between double quotes"),
        "found character that cannot start any token"
        | "block sequence entries are not allowed in this context"
        | "found unexpected ':'"
        | "mapping keys are not allowed in this context"
        | "did not find expected alphabetic or numeric character" => here.hint(QUOTE_IT),
        _ => here,
    }
}

/// Replaces the hint, or the whole fault, if the text shows a cause that makes the parser's own view beside the point.
pub(super) fn add_likely_cause(fault: Fault, input: &Input) -> Fault {
    let text = input.source.text();
    let (before, after) = text.split_at(text.floor_char_boundary(fault.offset));
    let mut lines_before = before.rsplit('\n');
    let line_start = before.len() - lines_before.next().map_or(0, str::len);
    let line = &text[line_start..before.len() + after.find('\n').unwrap_or(after.len())];
    let previous = lines_before.next().unwrap_or_default();
    let invalid_byte = line.split('#').next().and_then(|content| content.find(char::REPLACEMENT_CHARACTER));

    if text.starts_with("\u{1f}\u{fffd}") || text.starts_with("PK\u{3}\u{4}") {
        Fault::new(0, "the input is compressed").hint("unpack it first")
    } else if after.starts_with('\0') {
        fault
    } else if let Some((damage, column)) = input.damage.zip(invalid_byte) {
        damage.at(line_start + column)
    } else if let Some(conflict) = text.lines().position(|line| line.starts_with("<<<<<<< ")) {
        fault.hint(format!("line {} starts an unresolved merge conflict", conflict + 1))
    } else if is_template(line) || previous.trim_start().starts_with("{{") {
        fault.hint("`{{ }}` looks like a template: render it first, or put it in quotes if it is meant as text")
    } else if [line, previous].iter().any(|line| line.starts_with(' ') && line.trim() == "---") {
        fault.hint("a `---` between documents must not be indented")
    } else if [line, previous].iter().any(|line| line.starts_with("```")) {
        fault.hint("remove the Markdown fence around the text")
    } else if [line, previous].iter().any(|line| has_no_break_space(line)) {
        fault.hint("this line or the one before has a no-break space (U+00A0) where YAML needs an ordinary one")
    } else if let Some(comment) = nearby_slash_comment(before, line) {
        fault.hint(format!("line {comment} looks like a comment, but only `#` starts one"))
    } else {
        fault
    }
}

/// A `{{` after a quote is taken for part of a string.
fn is_template(line: &str) -> bool {
    line.split_once("{{").is_some_and(|(before, after)| !before.contains(['"', '\'']) && !after.starts_with('{'))
}

fn has_no_break_space(line: &str) -> bool {
    line.trim_start_matches([' ', '-']).starts_with('\u{a0}') || line.contains(":\u{a0}")
}

/// The parser takes such a comment for text, and stumbles up to two lines later.
fn nearby_slash_comment(before: &str, line: &str) -> Option<usize> {
    let is_comment = |line: &str| line.trim_start().starts_with("//") || line.trim_start().starts_with("/*");
    let distance = std::iter::once(line).chain(before.rsplit('\n').skip(1)).take(3).position(is_comment)?;
    Some(before.split('\n').count() - distance)
}
