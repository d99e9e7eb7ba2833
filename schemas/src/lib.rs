//! How Kubernetes kinds merge: the built-in table, and readers for OpenAPI.
//!
//! A [`Schema`] describes one kind, and a [`Node`] is a position in it. The kinds that Kubernetes 1.34 serves by
//! default are compiled in ([`builtin`]). Any other is read from the cluster's OpenAPI ([`Schema::from_openapi`]) or
//! from its CRD ([`Schema::from_custom_resource`]). Nothing here does I/O.
//!
//! ```
//! use rk_schemas::{ListType, builtin};
//!
//! let service = builtin("v1", "Service").unwrap();
//! assert_eq!(service.plural(), "services");
//!
//! let schema = service.schema();
//! let ports = schema.root().field("spec").unwrap().field("ports").unwrap();
//! assert_eq!(ports.patch_merge_key(), Some("port"));
//! assert_eq!(ports.list_type(), ListType::Map);
//! assert_eq!(ports.list_keys(), ["port", "protocol"]);
//! ```

mod kind;
mod model;
mod node;
mod openapi;
mod schema;
mod table;

pub use kind::{Kind, builtin, builtins};
pub use model::{ListType, Shape};
pub use node::Node;
pub use schema::Schema;
