//! Flag values as Go's flag packages read them.

use std::time::Duration;

use clap::{Arg, ArgAction};
use rk_apply::{Cascade, DryRun, Selector, Validation};

/// Makes a flag a switch that also takes `=true` and `=false`.
pub(crate) trait Switch {
    fn switch(self, default: bool) -> Self;
}

impl Switch for Arg {
    fn switch(self, default: bool) -> Self {
        self.action(ArgAction::Set)
            .value_name("BOOL")
            .value_parser(boolean)
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .default_value(if default { "true" } else { "false" })
            .hide_default_value(!default)
    }
}

pub(crate) fn boolean(text: &str) -> Result<bool, String> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Ok(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Ok(false),
        _ => Err("must be true or false".into()),
    }
}

pub(crate) fn dry_run(text: &str) -> Result<DryRun, String> {
    match (text, boolean(text)) {
        ("client", _) | (_, Ok(true)) => Ok(DryRun::Client),
        ("none", _) | (_, Ok(false)) => Ok(DryRun::None),
        ("server", _) => Ok(DryRun::Server),
        _ => Err(r#"must be "none", "server", or "client""#.into()),
    }
}

pub(crate) fn validation(text: &str) -> Result<Validation, String> {
    match (text, boolean(text)) {
        ("strict", _) | (_, Ok(true)) => Ok(Validation::Strict),
        ("ignore", _) | (_, Ok(false)) => Ok(Validation::Ignore),
        ("warn", _) => Ok(Validation::Warn),
        _ => Err("must be one of: strict (or true), warn, ignore (or false)".into()),
    }
}

pub(crate) fn cascade(text: &str) -> Result<Cascade, String> {
    match (text, boolean(text)) {
        ("background", _) | (_, Ok(true)) => Ok(Cascade::Background),
        ("orphan", _) | (_, Ok(false)) => Ok(Cascade::Orphan),
        ("foreground", _) => Ok(Cascade::Foreground),
        _ => Err(r#"must be "background", "foreground", or "orphan""#.into()),
    }
}

pub(crate) fn selector(text: &str) -> Result<Selector, String> {
    text.parse().map_err(|error: rk_apply::InputError| error.to_string())
}

/// Go's durations, such as `90s`, `1m30s` or `0.5h`.
pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    const UNITS: [(&str, f64); 7] =
        [("ns", 1e-9), ("us", 1e-6), ("µs", 1e-6), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let read = |mut rest: &str| {
        let mut seconds = 0.0;
        loop {
            let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c))?);
            let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
            seconds += number.parse::<f64>().ok()? * UNITS.iter().find(|(name, _)| *name == unit)?.1;
            if tail.is_empty() {
                return Duration::try_from_secs_f64(seconds).ok();
            }
            rest = tail;
        }
    };
    let duration = if text == "0" { Some(Duration::ZERO) } else { read(text) };
    duration.ok_or_else(|| "must be a duration with units, such as 30s, 5m or 1h30m".into())
}

pub(crate) const A_WEEK: Duration = Duration::from_secs(7 * 24 * 3600);

/// As in kubectl, a negative one is a week.
pub(crate) fn timeout(text: &str) -> Result<Duration, String> {
    match text.strip_prefix('-') {
        Some(rest) => duration(rest).map(|_| A_WEEK),
        None => duration(text),
    }
}

/// `--request-timeout` also takes a bare number of seconds.
pub(crate) fn seconds_or_duration(text: &str) -> Result<Duration, String> {
    text.parse().map(Duration::from_secs).or_else(|_| duration(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_go_reads_them() {
        for (text, milliseconds) in [("0", 0), ("90s", 90_000), ("1m30s", 90_000), ("0.5h", 1_800_000), ("250ms", 250)]
        {
            assert_eq!(duration(text), Ok(Duration::from_millis(milliseconds)), "{text}");
        }
        for text in ["", "5", "s", "1d", "-1s", "1 s", "1m30", "9e99h"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }
}
