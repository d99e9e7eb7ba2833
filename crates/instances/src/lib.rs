//! Instance templates: single Pods of a workload get their own settings.
//!
//! [`render`] turns KubeBlocks' `Cluster` and `ComponentDefinition` documents into StatefulSets and Services. [`Live`]
//! holds what a namespace has now, and tells what a change does to each instance. Nothing here does I/O.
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

mod component;
mod input;
mod labels;
mod live;
mod names;
mod object;
mod ordinals;
mod pod;
mod problem;
mod render;
mod scheduling;
mod services;
mod set;
mod stateful_set;
mod variables;

pub use live::{Action, Change, Instance, Live, Preview};
pub use object::Object;
pub use problem::{Error, Origin, Problem};
pub use render::{Cluster, Rendered, clusters_in, render};
pub use set::{holds_data, selector, set_name};
