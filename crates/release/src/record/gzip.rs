//! The gzip stream around a record's JSON.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::bufread::MultiGzDecoder;
use flate2::write::GzEncoder;

use crate::error::Result;

pub(crate) const MOST_UNPACKED_BYTES: u64 = 512 << 20;
/// Several times faster than the best level, which Helm uses, for up to about a third more bytes.
const QUICK: Compression = Compression::new(2);

pub(crate) fn compress(text: &str) -> Vec<u8> {
    compress_at(text, QUICK)
}

/// `None` if the stream would be longer than `limit`. The best level is tried only where it may make the difference.
pub(crate) fn compress_within(text: &str, limit: usize) -> Option<Vec<u8>> {
    let mut packed = compress(text);
    if packed.len() > limit && packed.len() < limit + limit / 3 {
        packed = compress_at(text, Compression::best());
    }
    (packed.len() <= limit).then_some(packed)
}

fn compress_at(text: &str, level: Compression) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::with_capacity(text.len() / 6), level);
    // Writing to memory cannot fail.
    encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish()).unwrap_or_default()
}

pub(super) fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b, 8])
}

pub(crate) fn decompress(packed: &[u8]) -> Result<Vec<u8>, String> {
    let mut json = Vec::with_capacity(8 * packed.len());
    match MultiGzDecoder::new(packed).take(MOST_UNPACKED_BYTES + 1).read_to_end(&mut json) {
        Ok(length) if length as u64 > MOST_UNPACKED_BYTES => {
            Err(format!("it unpacks to more than the limit of {} MiB", MOST_UNPACKED_BYTES >> 20))
        }
        Ok(_) => Ok(json),
        Err(cause) => Err(format!("its gzip data is damaged ({cause})")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_fits_only_at_the_best_level_still_fits() {
        let text: String = (0..4000_u64).map(|n| format!("name: item-{}\nport: {}\n", n * n % 977, n % 89)).collect();
        let (quick, best) = (compress(&text).len(), compress_at(&text, Compression::best()).len());
        assert!(best < quick - 1);
        assert_eq!(compress_within(&text, quick).unwrap().len(), quick);
        let squeezed = compress_within(&text, quick - 1).unwrap();
        assert_eq!((squeezed.len(), decompress(&squeezed).unwrap()), (best, text.clone().into_bytes()));
        assert_eq!(compress_within(&text, best - 1), None);
    }
}
