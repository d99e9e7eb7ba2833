//! Loads Helm charts and renders them byte for byte as Helm 4.2.0 does. Nothing here talks to a cluster.
//!
//! ```
//! use rk_chart::{Chart, Release, Render, Set, Values};
//!
//! let chart = Chart::from_files([
//!     ("Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}"),
//!     ("values.yaml", "mode: slow"),
//!     ("templates/settings.yaml", "kind: ConfigMap\ndata: {mode: {{ .Values.mode }}}"),
//! ])?;
//! let mut values = Values::new();
//! values.set(Set::Typed, "mode=fast")?;
//!
//! let rendered = Render::new(&chart, &values, Release::new("blue", "default")?).run()?;
//! assert_eq!(rendered.manifests()[0].text(), "kind: ConfigMap\ndata: {mode: fast}");
//! # Ok::<(), rk_chart::Error>(())
//! ```
//!
//! A rendering goes through these steps:
//!
//! 1. [`Chart::load`] reads a folder or an archive, under the [`limits`].
//! 2. [`Values`] stacks the user's files and assignments, each a [`Layer`] that knows where it was written.
//! 3. [`Render::run`] chooses the subcharts, lays the values over the defaults, checks them against the schemas, runs
//!    the templates, and cuts their output into the [`Document`]s of a [`Rendered`].
//!
//! [`Render::review_values`] finds the values that do nothing, and [`Render::explain`] tells the story of one. For a
//! chart's author there are [`scaffold`], [`Lint`] and [`Package`]. For an installer there are [`Chart::effective`],
//! which is what a revision stores of a chart, and [`Render::draws`], which keeps generated passwords.

mod capabilities;
mod chart;
mod crds;
mod dependencies;
mod effective;
mod error;
mod fields;
pub mod helm_json;
pub mod limits;
mod lint;
mod load;
mod metadata;
mod output;
mod package;
mod paths;
mod pattern;
mod program;
mod release;
mod render;
mod resolve;
mod review;
mod scaffold;
mod schema;
mod values;
mod version;
mod warning;

pub use capabilities::{Capabilities, HELM_VERSION};
pub use chart::{Chart, File};
pub use crds::Definition;
pub use effective::Effective;
pub use error::{Error, ErrorKind};
pub use lint::{Finding, Lint, LintReport, Severity};
pub use load::unpack;
pub use metadata::{Dependency, Maintainer, Metadata, sanitize_field};
pub use output::{Document, Event, Hook, Rendered, Selection};
pub use package::Package;
pub use paths::values_key;
pub use program::Lookup;
pub use release::Release;
pub use render::Render;
pub use review::{Explanation, Setting};
pub use rk_core::{Diagnostic, Place, Segment};
pub use rk_template::Draw;
pub use scaffold::scaffold;
pub use values::{Layer, Origin, Set, Values, merge_values};
pub use warning::{Warning, WarningKind};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
