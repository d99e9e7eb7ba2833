//! A safe face on libyaml's event parser. All of the crate's `unsafe` is here.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use libyaml_rs as sys;

pub(super) enum Event<'a> {
    Scalar { text: &'a str, style: Style, tag: Option<&'a [u8]>, anchor: Option<&'a [u8]> },
    Alias { anchor: &'a [u8] },
    ListStart { anchor: Option<&'a [u8]> },
    MapStart { anchor: Option<&'a [u8]> },
    CollectionEnd,
    DocumentEnd,
    StreamEnd,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Plain,
    DoubleQuoted,
    Other,
}

/// libyaml's own words, which are fixed texts that never quote the input.
pub(super) struct SyntaxError {
    pub(super) problem: &'static str,
    pub(super) offset: usize,
    /// Where the construct that it was reading began.
    pub(super) context_offset: usize,
    /// The line that go-yaml would name, which is often one too few, or 0 if it would name none.
    pub(super) go_line: u64,
}

impl SyntaxError {
    pub(super) fn in_go_words(&self) -> String {
        match self.go_line {
            0 => self.problem.to_owned(),
            line => format!("line {line}: {}", self.problem),
        }
    }
}

pub(super) struct Parser<'text> {
    /// A raw pointer, because the parser points into itself and moving a `Box` would invalidate that.
    parser: *mut sys::yaml_parser_t,
    /// Zeroed, or the last event, which owns the bytes that an `Event` borrows.
    event: MaybeUninit<sys::yaml_event_t>,
    text: PhantomData<&'text str>,
}

impl<'text> Parser<'text> {
    pub(super) fn new(text: &'text str) -> Self {
        let parser = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: the first call fills the allocation and cannot fail, and `text` outlives the parser.
        unsafe {
            let _ = sys::yaml_parser_initialize(parser);
            sys::yaml_parser_set_encoding(parser, sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(parser, text.as_ptr(), text.len() as u64);
        }
        Self { parser, event: MaybeUninit::zeroed(), text: PhantomData }
    }

    /// The next event and its bytes in the text.
    pub(super) fn next(&mut self) -> Result<(Event<'_>, Range<usize>), SyntaxError> {
        // SAFETY: all zeroes is the empty event, and both calls leave a valid one behind. Nothing borrows the old one.
        let raw = unsafe {
            sys::yaml_event_delete(self.event.as_mut_ptr());
            if sys::yaml_parser_parse(self.parser, self.event.as_mut_ptr()).fail {
                return Err(self.error());
            }
            self.event.assume_init_ref()
        };
        let range = raw.start_mark.index as usize..raw.end_mark.index as usize;
        // SAFETY: the type names the union's live field. Its strings are valid until the event is deleted, which
        // needs `&mut self`.
        let event = unsafe {
            match raw.type_ {
                sys::YAML_SCALAR_EVENT => {
                    let scalar = raw.data.scalar;
                    let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                    let text = str::from_utf8(bytes).map_err(|_| SyntaxError {
                        problem: "found an invalid character",
                        offset: range.start,
                        context_offset: range.start,
                        go_line: 0,
                    })?;
                    let style = match scalar.style {
                        sys::YAML_PLAIN_SCALAR_STYLE => Style::Plain,
                        sys::YAML_DOUBLE_QUOTED_SCALAR_STYLE => Style::DoubleQuoted,
                        _ => Style::Other,
                    };
                    Event::Scalar { text, style, tag: c_string(scalar.tag), anchor: c_string(scalar.anchor) }
                }
                sys::YAML_ALIAS_EVENT => Event::Alias { anchor: c_string(raw.data.alias.anchor).unwrap_or_default() },
                sys::YAML_SEQUENCE_START_EVENT => Event::ListStart { anchor: c_string(raw.data.sequence_start.anchor) },
                sys::YAML_MAPPING_START_EVENT => Event::MapStart { anchor: c_string(raw.data.mapping_start.anchor) },
                sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT => Event::CollectionEnd,
                sys::YAML_DOCUMENT_END_EVENT => Event::DocumentEnd,
                sys::YAML_STREAM_END_EVENT | sys::YAML_NO_EVENT => Event::StreamEnd,
                _ => Event::Other,
            }
        };
        Ok((event, range))
    }

    fn error(&self) -> SyntaxError {
        // SAFETY: the parser is initialised, and its problem is null or a string literal.
        let (parser, problem) = unsafe {
            let parser = &*self.parser;
            (parser, c_string(parser.problem.cast()))
        };
        let in_reader = parser.error == sys::YAML_READER_ERROR;
        let offset = if in_reader { parser.problem_offset } else { parser.problem_mark.index } as usize;
        SyntaxError {
            problem: problem.and_then(|bytes| str::from_utf8(bytes).ok()).unwrap_or("the parser gave up"),
            offset,
            context_offset: if parser.context.is_null() { offset } else { parser.context_mark.index as usize },
            go_line: match parser.problem_mark.line {
                0 => parser.context_mark.line,
                line => line + u64::from(parser.error == sys::YAML_SCANNER_ERROR),
            },
        }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: both are valid and not used again, and the pointer came from a `Box` of this layout.
        unsafe {
            sys::yaml_event_delete(self.event.as_mut_ptr());
            sys::yaml_parser_delete(self.parser);
            drop(Box::from_raw(self.parser));
        }
    }
}

/// # Safety
///
/// `pointer` is null, or points to a NUL-terminated string that is valid for `'a`.
unsafe fn c_string<'a>(pointer: *const u8) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer.cast()) }.to_bytes())
}
