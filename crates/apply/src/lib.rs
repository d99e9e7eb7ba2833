//! Plans and executes changes to a Kubernetes cluster.
