//! Records the random values of a rendering, and gives them to another rendering of the same templates.

use std::collections::VecDeque;
use std::fmt;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use bstr::ByteSlice;
use foldhash::HashMap;

use crate::reads::Site;
use crate::{Renderer, Result, Str, limits, memory};

/// What a recorded draw takes beside its value, with the copies that a host makes.
const BYTES_PER_DRAW: usize = 512;
/// A checksum is searched for only this many of the latest draws, which keeps a loop of both linear.
const SEARCHED_DRAWS: usize = 256;

/// One result of a random function, from [`Renderer::record_draws`]. A host may change the value before a replay.
///
/// `Debug` leaves out the value.
#[derive(Clone)]
pub struct Draw {
    /// What the function gave; a number as its digits.
    pub value: Vec<u8>,
    /// The first checksum that was taken of a text with this value in it.
    pub checksum: Option<String>,
    site: Site,
    file: u32,
}

impl Draw {
    /// Whether the same call in a template's text made both.
    pub fn has_site_of(&self, other: &Self) -> bool {
        self.site == other.site
    }

    /// Whether the same file was being rendered or included when both were made.
    pub fn has_file_of(&self, other: &Self) -> bool {
        self.file == other.file
    }
}

impl fmt::Debug for Draw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Draw").finish_non_exhaustive()
    }
}

#[derive(Default)]
pub(crate) struct Draws {
    /// The innermost file whose own template is running.
    pub(crate) file: u32,
    recorded: Option<(Vec<Draw>, memory::Held)>,
    recorded_bytes: usize,
    /// By site, so that a branch which goes another way does not shift the draws after it.
    replayed: HashMap<Site, VecDeque<Str>>,
}

impl Draws {
    pub(crate) fn note_checksum(&mut self, text: &[u8], checksum: &str) {
        let Some((recorded, _)) = &mut self.recorded else { return };
        for draw in recorded.iter_mut().rev().take(SEARCHED_DRAWS).filter(|draw| draw.checksum.is_none()) {
            let once = BASE64_STANDARD.encode(&draw.value);
            let twice = BASE64_STANDARD.encode(&once);
            if [&draw.value, once.as_bytes(), twice.as_bytes()].iter().any(|form| text.contains_str(form)) {
                draw.checksum = Some(checksum.to_owned());
            }
        }
    }
}

impl Renderer<'_> {
    /// Records what the random functions give from now on. Each call first gives the values that it has in `replayed`.
    ///
    /// ```
    /// use rk_template::{Engine, Value};
    ///
    /// let mut engine = Engine::new();
    /// engine.parse("page", "{{ randAlphaNum 20 }}")?;
    /// let (mut first, mut second) = (engine.renderer(), engine.renderer());
    /// first.record_draws(&[]);
    /// let password = first.render("page", &Value::Nil)?;
    /// second.record_draws(&first.take_draws());
    /// assert_eq!(second.render("page", &Value::Nil)?, password);
    /// # Ok::<(), rk_template::Error>(())
    /// ```
    pub fn record_draws(&mut self, replayed: &[Draw]) {
        self.draws.recorded = Some((Vec::new(), memory::Held::of(0)));
        for draw in replayed {
            self.draws.replayed.entry(draw.site).or_default().push_back(draw.value.as_slice().into());
        }
    }

    /// Ends the recording, and gives the draws in their order.
    pub fn take_draws(&mut self) -> Vec<Draw> {
        std::mem::take(&mut self.draws).recorded.map(|(recorded, _)| recorded).unwrap_or_default()
    }

    pub(crate) fn draw<T: Into<Str>>(&mut self, fresh: impl FnOnce() -> Result<T>) -> Result<Str> {
        let (site, draws) = (self.tracker.site, &mut self.draws);
        let value = match draws.replayed.get_mut(&site).and_then(VecDeque::pop_front) {
            Some(value) => value,
            None => fresh()?.into(),
        };
        if let Some((recorded, held)) = &mut draws.recorded {
            limits::check_bytes(value.len())?;
            recorded.push(Draw { value: value.to_vec(), checksum: None, site, file: draws.file });
            draws.recorded_bytes += BYTES_PER_DRAW + 3 * value.len();
            held.set(draws.recorded_bytes);
        }
        Ok(value)
    }
}
