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
//! chart's author there are [`scaffold`], [`Lint`] and [`Package`].

mod capabilities;
mod chart;
mod dependencies;
mod error;
mod fields;
mod go_struct;
pub mod limits;
mod lint;
mod load;
mod metadata;
mod output;
mod package;
mod paths;
mod pattern;
mod release;
mod render;
mod resolve;
mod review;
mod scaffold;
mod schema;
mod search;
mod stored;
mod values;
mod version;

pub use capabilities::{Capabilities, HELM_VERSION};
pub use chart::{Chart, File};
pub use error::{Diagnostic, Error, ErrorKind, Place};
pub use lint::{Finding, Lint, LintReport, Severity};
pub use load::unpack;
pub use metadata::{Dependency, Maintainer, Metadata};
pub use output::{Definition, Document, Event, Hook, Rendered, Selection};
pub use package::Package;
pub use release::Release;
pub use render::{Lookup, Render};
pub use review::{Explanation, Setting};
pub use scaffold::scaffold;
#[doc(hidden)]
pub use stored::Effective;
#[doc(hidden)]
pub use values::Layer;
pub use values::{Origin, Set, Values};

/// What rk's other crates share with this one.
#[doc(hidden)]
pub mod internal {
    pub use crate::fields::dotted;
    pub use crate::go_struct::{DEPENDENCY, METADATA, as_struct};
    pub use crate::metadata::on_one_line;
    pub use crate::search::occurring;
    pub use crate::values::overlay;
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
