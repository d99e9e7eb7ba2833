//! Reads a format string and hands out the arguments.

use bstr::ByteSlice;

use super::{Options, Printer};
use crate::text::{first_rune, push_rune};
use crate::value::Tag;
use crate::{Result, Value, limits};

/// Go takes no larger width, precision or argument number.
const LARGEST_NUMBER: usize = 1_000_000;

/// `on_float` gets the tag of each watched float that comes out as `%v` prints it.
pub(crate) fn printf(format: &[u8], arguments: &[Value], on_float: impl FnMut(Tag)) -> Result<Vec<u8>> {
    let mut out = Vec::with_capacity(format.len() + 32);
    let mut printer = Printer::new(&mut out);
    let mut cursor = Cursor { rest: format, arguments, next: 0, reordered: false, bad_index: false };
    while let Some(percent) = cursor.rest.find_byte(b'%') {
        printer.out.extend_from_slice(&cursor.rest[..percent]);
        cursor.rest = &cursor.rest[percent + 1..];
        cursor.directive(&mut printer);
        limits::check_bytes(printer.out.len())?;
    }
    printer.out.extend_from_slice(cursor.rest);
    if !cursor.reordered && cursor.next < arguments.len() {
        printer.options = Options::default();
        for (index, extra) in arguments[cursor.next..].iter().enumerate() {
            printer.push(if index == 0 { "%!(EXTRA " } else { ", " });
            if extra.is_nil() { printer.push("<nil>") } else { printer.typed(extra) }
        }
        printer.push(")");
    }
    printer.printed.into_iter().for_each(on_float);
    Ok(out)
}

struct Cursor<'a> {
    rest: &'a [u8],
    arguments: &'a [Value],
    next: usize,
    /// Whether the format names an argument by number, after which unused ones are not reported.
    reordered: bool,
    bad_index: bool,
}

impl Cursor<'_> {
    fn accept(&mut self, byte: u8) -> bool {
        let found = self.rest.first() == Some(&byte);
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn directive(&mut self, printer: &mut Printer<'_>) {
        self.bad_index = false;
        let mut options = self.flags();
        let mut indexed = self.index();
        if self.accept(b'*') {
            let width = self.number_argument();
            printer.push(if width.is_none() { "%!(BADWIDTH)" } else { "" });
            options.width = width.map(|width| width.unsigned_abs() as usize);
            options.minus |= width.is_some_and(|width| width < 0);
            indexed = false;
        } else {
            options.width = number(&mut self.rest);
            self.bad_index |= indexed && options.width.is_some();
        }
        if self.rest.len() > 1 && self.accept(b'.') {
            self.bad_index |= indexed;
            indexed = self.index();
            if self.accept(b'*') {
                options.precision = self.number_argument().and_then(|precision| usize::try_from(precision).ok());
                printer.push(if options.precision.is_none() { "%!(BADPREC)" } else { "" });
                indexed = false;
            } else {
                options.precision = number(&mut self.rest).or(Some(0));
            }
        }
        if !indexed {
            self.index();
        }
        self.verb(printer, options);
    }

    fn verb(&mut self, printer: &mut Printer<'_>, mut options: Options) {
        let Some((verb, width)) = first_rune(self.rest) else { return printer.push("%!(NOVERB)") };
        self.rest = &self.rest[width..];
        match self.arguments.get(self.next) {
            _ if verb == '%' => printer.push("%"),
            Some(argument) if !self.bad_index => {
                if matches!(verb, 'v' | 'w') {
                    options.go_syntax = std::mem::take(&mut options.sharp);
                    options.field_names = std::mem::take(&mut options.plus);
                }
                printer.options = options;
                printer.argument(argument, verb);
                self.next += 1;
            }
            _ => {
                printer.push("%!");
                push_rune(printer.out, verb);
                printer.push(if self.bad_index { "(BADINDEX)" } else { "(MISSING)" });
            }
        }
    }

    fn flags(&mut self) -> Options {
        let mut options = Options::default();
        loop {
            match self.rest.first() {
                Some(b'#') => options.sharp = true,
                Some(b'0') => options.zero = true,
                Some(b'+') => options.plus = true,
                Some(b'-') => options.minus = true,
                Some(b' ') => options.space = true,
                _ => return options,
            }
            self.rest = &self.rest[1..];
        }
    }

    /// Reads `[n]`, and returns whether it held a number.
    fn index(&mut self) -> bool {
        if !self.accept(b'[') {
            return false;
        }
        self.reordered = true;
        let mut position = None;
        if self.rest.len() > 1
            && let Some((mut digits, rest)) = self.rest.split_once_str("]")
        {
            self.rest = rest;
            let parsed = number(&mut digits);
            if digits.is_empty() {
                position = parsed;
            }
        }
        match position {
            Some(position) if (1..=self.arguments.len()).contains(&position) => self.next = position - 1,
            _ => self.bad_index = true,
        }
        position.is_some()
    }

    /// The argument that `*` stands for.
    fn number_argument(&mut self) -> Option<i128> {
        let argument = self.arguments.get(self.next)?;
        self.next += 1;
        argument.integer().filter(|number| number.unsigned_abs() <= LARGEST_NUMBER as u128)
    }
}

/// A number that is far too large swallows the rest of the text.
fn number(text: &mut &[u8]) -> Option<usize> {
    let mut number = None;
    while let [digit @ b'0'..=b'9', rest @ ..] = *text {
        if number > Some(LARGEST_NUMBER) {
            *text = b"";
            return None;
        }
        number = Some(number.unwrap_or(0) * 10 + usize::from(digit - b'0'));
        *text = rest;
    }
    number
}
