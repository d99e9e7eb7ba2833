use jiff::Timestamp;
use jiff::tz::TimeZone;

#[derive(Clone)]
pub(crate) enum Zone {
    Utc,
    Local,
    Named(TimeZone),
    /// An offset in seconds, and an abbreviation that may be empty.
    Fixed(i64, String),
}

impl Zone {
    /// The zone of that name in the system's database, or UTC.
    pub(crate) fn named(name: &str) -> Self {
        match name {
            "" | "UTC" => Self::Utc,
            "Local" => Self::Local,
            // Unlike Go, `jiff` ignores case.
            _ => TimeZone::get(name).ok().filter(|zone| zone.iana_name() == Some(name)).map_or(Self::Utc, Self::Named),
        }
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Utc => "UTC",
            Self::Local => "Local",
            Self::Named(zone) => zone.iana_name().unwrap_or_default(),
            Self::Fixed(_, name) => name,
        }
    }

    /// The offset in seconds and the abbreviation at a Unix time.
    pub(crate) fn at(&self, unix: i64) -> (i64, String) {
        let look_up = |zone: &TimeZone| {
            let instant =
                Timestamp::from_second(unix).unwrap_or(if unix < 0 { Timestamp::MIN } else { Timestamp::MAX });
            let info = zone.to_offset_info(instant);
            (info.offset().seconds().into(), info.abbreviation().to_owned())
        };
        match self {
            Self::Utc => (0, "UTC".to_owned()),
            Self::Local => look_up(&TimeZone::try_system().unwrap_or(TimeZone::UTC)),
            Self::Named(zone) => look_up(zone),
            Self::Fixed(offset, name) => (*offset, name.clone()),
        }
    }
}
