//! The time that a chart's archive bears.

use std::env;
use std::path::Path;

use jiff::Timestamp;
use rk_chart::{Chart, Package};

use crate::{Error, ErrorKind, Result};

const VARIABLE: &str = "SOURCE_DATE_EPOCH";

/// The package of a chart that was loaded from `folder`. Its time is that of the variable `SOURCE_DATE_EPOCH`, which
/// reproducible builds set, or else that of `Chart.yaml`.
pub fn package<'a>(chart: &'a Chart, folder: &Path) -> Result<Package<'a>> {
    let package = Package::new(chart);
    let Some(given) = env::var_os(VARIABLE).filter(|it| !it.is_empty()) else {
        let modified = folder.join("Chart.yaml").metadata().and_then(|file| file.modified());
        return Ok(match modified {
            Ok(time) => package.modified(time),
            Err(_) => package,
        });
    };
    let seconds = given.to_str().and_then(|it| it.parse::<i64>().ok()).filter(|seconds| *seconds >= 0);
    let time = seconds.and_then(|it| Timestamp::from_second(it).ok()).ok_or_else(|| {
        Error::new(ErrorKind::Settings, format!("invalid {VARIABLE}: {given:?} is not a number of seconds since 1970"))
    })?;
    Ok(package.dated(time.into()))
}
