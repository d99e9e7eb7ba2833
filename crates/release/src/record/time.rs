//! A record's times, which are text in the zone of whoever wrote them.

/// Helm 3 writes an empty text for no time.
pub(super) fn is_blank(time: &Option<String>) -> bool {
    time_of(time).is_none()
}

pub(super) fn time_of(time: &Option<String>) -> Option<&str> {
    time.as_deref().filter(|time| !time.is_empty())
}

/// The time as Go writes it.
pub(crate) fn now() -> String {
    jiff::Zoned::now().strftime("%Y-%m-%dT%H:%M:%S%.f%:z").to_string().replace("+00:00", "Z")
}
