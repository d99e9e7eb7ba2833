//! A record's times in Go's layouts, each in the zone in which it was written.

use jiff::Zoned;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};

/// As in Go, a time whose offset is this machine's is in its zone, and so has that zone's abbreviation.
pub(super) fn zoned(time: Option<&str>) -> Option<Zoned> {
    let (moment, offset) = (time?.parse().ok()?, Pieces::parse(time?).ok()?.to_numeric_offset()?);
    let own = TimeZone::system();
    Some(Zoned::new(
        moment,
        if offset != Offset::UTC && own.to_offset(moment) == offset { own } else { TimeZone::fixed(offset) },
    ))
}

/// `Mon Jan  2 15:04:05 2006`
pub(super) fn ansic(time: Option<&str>) -> String {
    zoned(time).map_or("Mon Jan  1 00:00:00 0001".into(), |time| time.strftime("%a %b %e %H:%M:%S %Y").to_string())
}

/// Without the fraction of a second.
pub(super) fn rfc3339(time: Option<&str>) -> String {
    let print = |time: Zoned| time.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string().replace("+00:00", "Z");
    zoned(time).map_or("0001-01-01T00:00:00Z".into(), print)
}

/// In `layout`, or else as `2006-01-02 15:04:05.999999999 -0700 MST`.
pub(super) fn listed(time: Option<&str>, layout: &str) -> String {
    match zoned(time) {
        None => "-".into(),
        Some(time) if !layout.is_empty() => rk_template::format_time(&time, layout),
        Some(time) => {
            let is_named = time.offset() == Offset::UTC || time.time_zone().to_fixed_offset().is_err();
            time.strftime(if is_named { "%Y-%m-%d %H:%M:%S%.f %z %Z" } else { "%Y-%m-%d %H:%M:%S%.f %z %z" })
                .to_string()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_stays_in_the_zone_of_its_writer() {
        let [utc, odd] = ["2026-03-04T05:06:07.12Z", "2026-03-04T05:06:07.5+01:23"].map(Some);
        assert_eq!(
            [ansic(odd), rfc3339(odd), rfc3339(utc)],
            ["Wed Mar  4 05:06:07 2026", "2026-03-04T05:06:07+01:23", "2026-03-04T05:06:07Z"]
        );
        assert_eq!(
            [listed(utc, ""), listed(odd, "")],
            ["2026-03-04 05:06:07.12 +0000 UTC", "2026-03-04 05:06:07.5 +0123 +0123"]
        );
        assert_eq!([utc, odd].map(|time| listed(time, "15:04 MST")), ["05:06 UTC", "05:06 +0123"]);
        assert_eq!(listed(Some("soon"), ""), "-");
    }
}
