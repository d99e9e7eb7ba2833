//! The commands that get and publish charts.

mod locations;

pub(super) use locations::LocationFlags;
