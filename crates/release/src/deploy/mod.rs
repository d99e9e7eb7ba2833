//! From a chart to the draft of an install or an upgrade.

mod from_chart;
mod reuse;
mod start;

pub(crate) use self::from_chart::{Overrides, offline, offline_unmasked, template};
pub(crate) use self::start::Start;
