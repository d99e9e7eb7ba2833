//! End-to-end tests of rk on a real control plane, in one binary so that they share it.
//!
//! `cargo xtask test` runs them with all others; `cargo test -p rk-tests NAME` runs some. They test the program that
//! the variable `RK` names, or else build one.

pub mod support;

#[cfg(test)]
mod apply;
#[cfg(test)]
mod cases;
#[cfg(test)]
mod certificates;
#[cfg(test)]
mod charts;
#[cfg(test)]
mod clients;
#[cfg(test)]
mod clusters;
#[cfg(test)]
mod diff;
#[cfg(test)]
mod draw;
#[cfg(test)]
mod faults;
#[cfg(test)]
mod files;
#[cfg(test)]
mod generated;
#[cfg(test)]
mod harness;
#[cfg(test)]
mod helmfile;
#[cfg(test)]
mod installing;
#[cfg(test)]
mod instances;
#[cfg(test)]
mod kustomize;
#[cfg(test)]
mod library;
#[cfg(test)]
mod lifecycle;
#[cfg(test)]
mod limits;
#[cfg(test)]
mod manual;
#[cfg(test)]
mod ownership;
#[cfg(test)]
mod plans;
#[cfg(test)]
mod releases;
#[cfg(test)]
mod repository;
#[cfg(test)]
mod server_side;
#[cfg(test)]
mod site;
#[cfg(test)]
mod stored;
