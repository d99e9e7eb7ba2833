//! Three-way patches, field ownership and conflicts for Kubernetes objects, without I/O.
