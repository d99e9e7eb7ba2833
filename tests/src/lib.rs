//! End-to-end tests of rk on a real control plane.
