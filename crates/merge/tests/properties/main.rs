//! Properties of merging, on generated objects of every built-in kind and of random CRD schemas.
//!
//! The judges share no code with the crate: `storage` and `fields` restate what the server stores and tracks, and
//! `rk-tests` holds a sample of the same objects against a real server.
//!
//! `RK_MERGE_CASES` sets the number of cases for each property, and `RK_MERGE_SEED` the seed of the first. A failure
//! prints its objects, and the command that runs that case alone.

mod bad_input;
mod case;
mod client_side;
mod field_sets;
mod fields;
mod handover;
mod server_side;
mod storage;
mod three_way;
mod undo;
mod writers;
