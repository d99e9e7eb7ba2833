//! Three-way patches, and their local application.

mod patches;
mod stories;
mod story;
