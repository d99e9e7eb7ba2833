//! Instance templates: single Pods of a workload get their own settings.
//!
//! The input is KubeBlocks' `Cluster` and `ComponentDefinition` documents. [`Instances`] applies them as StatefulSets
//! and Services, says beforehand what a change does to each Pod, and lists and deletes what it applied. It prints nothing.
//!
//! ```no_run
//! use rk_apply::{Cluster, ConnectOptions, Manifests};
//! use rk_instances::{Input, Instances, Options};
//!
//! # async fn apply() -> Result<(), Box<dyn std::error::Error>> {
//! let instances = Instances::new(Cluster::connect(&ConnectOptions::default()).await?);
//! let input = Input::new(Manifests::read_file("database.yaml".as_ref())?)?;
//! let prepared = instances.prepare_apply(&input, &Options::default(), |_| ()).await?;
//! for change in prepared.previews().flat_map(|(_, preview)| preview.changes()) {
//!     println!("{} {}", change.name(), change.action());
//! }
//! assert!(prepared.commit(|_| ()).await.is_success());
//! # Ok(())
//! # }
//! ```
//!
//! The rules themselves do no I/O, and work on plain JSON. [`render()`] makes the objects, and [`Live`] holds what a
//! namespace has now and judges a change to it.
//!
//! ```
//! use serde_json::json;
//!
//! let definition = json!({
//!     "apiVersion": "apps.kubeblocks.io/v1alpha1", "kind": "ComponentDefinition", "metadata": {"name": "db"},
//!     "spec": {"runtime": {"containers": [{"name": "db", "image": "db:1"}]}},
//! });
//! let big = json!({"name": "big", "resources": {"limits": {"cpu": 8}}});
//! let cluster = json!({
//!     "apiVersion": "apps.kubeblocks.io/v1alpha1", "kind": "Cluster", "metadata": {"name": "shop"},
//!     "spec": {"componentSpecs": [{"name": "db", "componentDef": "db", "replicas": 3, "instances": [big]}]},
//! });
//!
//! let rendered = rk_instances::render([&definition, &cluster], None)?;
//! let names: Vec<_> = rendered.clusters()[0].objects().iter().map(|object| object.name()).collect();
//! assert_eq!(names, ["shop-db-headless", "shop-db", "shop-db-big"]);
//! # Ok::<(), rk_instances::Error>(())
//! ```

mod apply_set;
mod deploy;
mod document;
mod input;
mod json;
mod labels;
mod live;
mod problem;
mod render;
mod secrets;
mod stateful_set;

pub use apply_set::{ClusterId, holds_data, selector, set_name};
pub use deploy::{Event, IfMissing, Instances, Options, Prepared, Report};
pub use input::{Input, Workloads};
pub use live::{Action, Change, Instance, Live, Preview};
pub use problem::{Error, ErrorKind, Origin, Problem};
pub use render::{Cluster, Object, Rendered, clusters_in, render};
