//! Field ownership, through the public API. `rk-tests` holds the same code against a real server.

mod bad_input;
mod handover;
mod stories;
mod story;
mod undo;
