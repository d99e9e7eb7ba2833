//! Builds kustomizations byte for byte as kustomize 5.8.1 does. Every field of the result knows the file and line that
//! last set it. Nothing here talks to a cluster.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let folder = folder.path();
//! std::fs::write(folder.join("shop.yaml"), "{apiVersion: v1, kind: Service, metadata: {name: shop}}")?;
//! std::fs::write(folder.join("kustomization.yaml"), "resources: [shop.yaml]\nnamePrefix: prod-\n")?;
//!
//! let built = rk_kustomize::Build::new().run(folder)?;
//! assert_eq!(built.to_yaml(), "apiVersion: v1\nkind: Service\nmetadata:\n  name: prod-shop\n");
//!
//! let name = built.resources()[0].place(&["metadata".into(), "name".into()]);
//! assert!(name.file().ends_with("kustomization.yaml") && name.line() == 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A build reads files, and runs `git` for a remote base. The caller supplies [downloads](Build::downloads) and
//! [charts](Build::charts). Exec and container plugins are not run: see [`ErrorKind::NeedsKustomize`].

mod build;
mod context;
mod error;
mod facets;
mod finish;
mod generate;
mod kustomization;
mod layer;
pub mod limits;
mod load;
mod object;
mod objects;
mod options;
mod origin;
mod output;
mod patch;
mod plugins;
mod provenance;
mod schema;
mod select;
mod setting;
mod specs;
mod transform;
mod tree;

pub use build::Build;
pub use error::{Error, ErrorKind};
pub use options::{Chart, ChartStep, KUSTOMIZE_VERSION, Order};
pub use output::{Built, Resource};
