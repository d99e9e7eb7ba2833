//! A gzip stream whose start is deflated once, and can be given any number of endings.

use std::io::{Read, Write};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder};
use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};

pub(crate) const MOST_UNPACKED_BYTES: u64 = 512 << 20;
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
const TRAILER_BYTES: usize = 8;
/// How a deflate stream that is left open ends.
const FLUSH_MARK: [u8; 4] = [0, 0, 0xff, 0xff];
/// The quick level leaves about a tenth more, so above this size the best one decides whether a record fits.
const WORTH_SQUEEZING: std::ops::Range<usize> = 720_000..960_000;

pub(super) struct Start {
    deflated: Vec<u8>,
    sum: Crc,
}

impl Start {
    pub(super) fn of(text: &str) -> Self {
        let quick = deflate(text, Compression::new(2), false);
        let deflated =
            if WORTH_SQUEEZING.contains(&quick.len()) { deflate(text, Compression::best(), false) } else { quick };
        Self { deflated, sum: sum_of(text.as_bytes()) }
    }

    /// Takes it from a sound stream, if [`followed_by`](Self::followed_by) made that from the same `text`.
    pub(super) fn within(packed: &[u8], text: &str) -> Option<Self> {
        let (stream, stored_trailer) = packed.strip_prefix(&HEADER)?.split_last_chunk::<TRAILER_BYTES>()?;
        let (start, end) =
            stream.split_at(stream.windows(4).rposition(|bytes| bytes == FLUSH_MARK)? + FLUSH_MARK.len());
        let mut rest = Vec::new();
        DeflateDecoder::new(end).read_to_end(&mut rest).ok()?;
        let found = Self { deflated: start.into(), sum: sum_of(text.as_bytes()) };
        (found.trailer(&rest) == stored_trailer).then_some(found)
    }

    pub(super) fn followed_by(&self, rest: &str) -> Vec<u8> {
        [&HEADER[..], &self.deflated, &deflate(rest, Compression::default(), true), &self.trailer(rest.as_bytes())]
            .concat()
    }

    fn trailer(&self, rest: &[u8]) -> Vec<u8> {
        let mut sum = Crc::new();
        sum.combine(&self.sum);
        sum.combine(&sum_of(rest));
        [sum.sum(), sum.amount()].map(u32::to_le_bytes).concat()
    }
}

pub(super) fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&HEADER[..3])
}

pub(crate) fn gunzip(packed: &[u8]) -> Result<Vec<u8>, String> {
    let mut json = Vec::with_capacity(8 * packed.len());
    match MultiGzDecoder::new(packed).take(MOST_UNPACKED_BYTES + 1).read_to_end(&mut json) {
        Ok(length) if length as u64 > MOST_UNPACKED_BYTES => {
            Err(format!("it unpacks to more than the limit of {} MiB", MOST_UNPACKED_BYTES >> 20))
        }
        Ok(_) => Ok(json),
        Err(cause) => Err(format!("its gzip data is damaged ({cause})")),
    }
}

fn sum_of(bytes: &[u8]) -> Crc {
    let mut sum = Crc::new();
    sum.update(bytes);
    sum
}

/// Unless it `is_last`, the result ends on a whole byte and leaves the stream open.
fn deflate(text: &str, level: Compression, is_last: bool) -> Vec<u8> {
    let mut encoder = DeflateEncoder::new(Vec::with_capacity(text.len() / 6), level);
    // Writing to memory cannot fail.
    let _ =
        encoder.write_all(text.as_bytes()).and_then(|()| if is_last { encoder.try_finish() } else { encoder.flush() });
    std::mem::take(encoder.get_mut())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_start_is_reused_only_for_its_own_text() {
        let packed = Start::of("first, ").followed_by("second");
        assert_eq!(gunzip(&Start::within(&packed, "first, ").unwrap().followed_by("third")).unwrap(), b"first, third");
        for other in ["First, ", "first,", "first, second", ""] {
            assert!(Start::within(&packed, other).is_none(), "{other:?}");
        }
    }
}
