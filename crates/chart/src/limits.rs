//! Where loading a chart stops, with an error of kind [`ErrorKind::Limit`](crate::ErrorKind::Limit).
//!
//! A running template has the limits of [`rk_template::limits`], and a YAML file those of [`rk_yaml`].

/// The bytes in one file of a chart, as in Helm.
pub const FILE_BYTES: u64 = 5 << 20;

/// The bytes in a chart and all its subcharts once unpacked, with the headers of their archives.
pub const CHART_BYTES: u64 = 100 << 20;

/// The files and folders in a chart and all its subcharts.
pub const ENTRIES: usize = 100_000;

/// How deeply subcharts may nest.
pub const SUBCHART_DEPTH: usize = 32;

/// The charts in one rendering, where a subchart counts once for each of its aliases.
pub const CHARTS: usize = 2_000;

/// The highest list index in an assignment such as `hosts[3]=a`, as in Helm.
pub const SET_INDEX: usize = 65_536;

/// The dots, and the indices, in the key of one assignment.
pub const SET_DEPTH: usize = 30;

/// The bytes that all templates of one rendering write.
pub const OUTPUT_BYTES: usize = 128 << 20;

/// The bytes in a text that `fromToml` reads. Its parser cannot be stopped halfway.
pub const TOML_BYTES: usize = 1 << 20;

/// The documents in what the templates of one rendering write.
pub const DOCUMENTS: usize = 100_000;
