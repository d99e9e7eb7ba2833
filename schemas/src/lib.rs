//! How Kubernetes kinds merge: the built-in table, and readers for OpenAPI.
