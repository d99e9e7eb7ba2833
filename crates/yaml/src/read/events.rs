//! YAML as events, for a reader whose tree or dialect is not kubectl's.

use std::ops::Range;

use super::decode::{self, Decoded};
use super::libyaml::{self, Parser, Style, SyntaxError};
use super::masked::Masked;
use super::{Input, diagnose, quick, sections};
use crate::error::{Error, Fault};
use crate::limits::{MAX_MEMORY_BYTES, check_depth};

/// One step through a YAML text.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields have YAML's own names")]
pub enum Event<'a> {
    /// A key or a value. It is plain if it has no quotes and is no block.
    Scalar { text: &'a str, plain: bool, tag: Option<&'a [u8]>, anchor: Option<&'a [u8]> },
    /// Stands for the value that has this anchor.
    Alias { anchor: &'a [u8] },
    /// A list begins.
    ListStart { anchor: Option<&'a [u8]> },
    /// A map begins. Its keys and values follow in turn.
    MapStart { anchor: Option<&'a [u8]> },
    /// The innermost list or map ends.
    CollectionEnd,
    /// A document is complete.
    DocumentEnd,
    /// The events since the last complete document are void, and that text is read again.
    Restart,
}

type Sink<'a> = dyn FnMut(Event<'_>, Range<usize>) -> Result<(), String> + 'a;

/// The text that [`read_events`] takes: UTF-8, without byte order marks, and with `\n` between lines.
///
/// # Errors
///
/// If the input is too large, or has bytes that are invalid in its encoding outside a comment.
pub fn normalize(bytes: &[u8]) -> Result<String, Error> {
    decode::check_size(bytes.len())?;
    let decoded = Decoded::new(bytes);
    if decoded.damage.is_some() {
        // Only a parser can tell whether the damage is in a comment.
        super::read_each(bytes, drop)?;
    }
    let is_unended = !decoded.text.ends_with(['\n', '\r']);
    let mut text = decoded.normalized().text.into_owned();
    if is_unended {
        text.pop();
    }
    Ok(text)
}

/// Hands each event to `sink`, with its bytes in `text`. The sink stops the reading by giving a cause.
///
/// ```
/// let mut scalars = Vec::new();
/// rk_yaml::read_events("open: yes", &mut |event, _| {
///     if let rk_yaml::Event::Scalar { text, .. } = event {
///         scalars.push(text.to_owned());
///     }
///     Ok(())
/// })?;
/// assert_eq!(scalars, ["open", "yes"]);
/// # Ok::<(), rk_yaml::Error>(())
/// ```
///
/// # Errors
///
/// At the first syntax error, past [`MAX_DEPTH`](crate::MAX_DEPTH), and where `sink` fails.
pub fn read_events(text: &str, sink: &mut Sink<'_>) -> Result<(), Error> {
    decode::check_size(text.len())?;
    let input = || Input::new(Decoded { text: text.into(), damage: None }, MAX_MEMORY_BYTES);
    let mut relay = Relay { sink, depth: 0 };
    for section in sections::split(text) {
        let section = section.map_err(|fault| input().error(fault))?;
        relay.section(&text[section.clone()], section.start).map_err(|stop| {
            let input = input();
            input.error(match stop {
                Stop::Fault(fault) => fault,
                Stop::Syntax(error) => diagnose::explain(&error, &input, section.end),
            })
        })?;
    }
    Ok(())
}

enum Stop {
    Syntax(SyntaxError),
    Fault(Fault),
}

struct Relay<'a> {
    sink: &'a mut Sink<'a>,
    depth: usize,
}

impl Relay<'_> {
    fn section(&mut self, text: &str, base: usize) -> Result<(), Stop> {
        if quick::parse(text, |event, range| self.pass(event, base + range.start..base + range.end).ok()).is_some() {
            return Ok(());
        }
        let outcome = self.with_libyaml(&Masked::untouched(text), base);
        match &outcome {
            Err(Stop::Syntax(error)) => Masked::after(error, text).map_or(outcome, |it| self.with_libyaml(&it, base)),
            _ => outcome,
        }
    }

    fn with_libyaml(&mut self, masked: &Masked, base: usize) -> Result<(), Stop> {
        let original = |offset| base + masked.original_offset(offset);
        self.depth = 0;
        (self.sink)(Event::Restart, base..base).map_err(|cause| Stop::Fault(Fault::new(base, cause)))?;
        let mut parser = Parser::new(masked.text());
        loop {
            let (event, range) = parser.next().map_err(|error| {
                let (offset, context_offset) = (original(error.offset), original(error.context_offset));
                Stop::Syntax(SyntaxError { offset, context_offset, ..error })
            })?;
            let range = original(range.start)..original(range.end);
            match event {
                libyaml::Event::StreamEnd => return Ok(()),
                libyaml::Event::Scalar { text, style, tag, anchor } => {
                    let text = &masked.original_scalar(text, style);
                    self.pass(libyaml::Event::Scalar { text, style, tag, anchor }, range)
                }
                event => self.pass(event, range),
            }
            .map_err(Stop::Fault)?;
        }
    }

    fn pass(&mut self, event: libyaml::Event<'_>, range: Range<usize>) -> Result<(), Fault> {
        let event = match event {
            libyaml::Event::Scalar { text, style, tag, anchor } => {
                Event::Scalar { text, plain: style == Style::Plain, tag, anchor }
            }
            libyaml::Event::Alias { anchor } => Event::Alias { anchor },
            libyaml::Event::ListStart { anchor } => Event::ListStart { anchor },
            libyaml::Event::MapStart { anchor } => Event::MapStart { anchor },
            libyaml::Event::CollectionEnd => Event::CollectionEnd,
            libyaml::Event::DocumentEnd => Event::DocumentEnd,
            libyaml::Event::StreamEnd | libyaml::Event::Other => return Ok(()),
        };
        match event {
            Event::ListStart { .. } | Event::MapStart { .. } => self.depth += 1,
            Event::CollectionEnd => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        let start = range.start;
        check_depth(self.depth, start)?;
        (self.sink)(event, range).map_err(|cause| Fault::new(start, cause))
    }
}
