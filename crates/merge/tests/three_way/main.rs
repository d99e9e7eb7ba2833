//! Three-way patches, and their local application.

mod patches;
mod properties;
mod stories;
mod story;
