//! The `rk` command.

mod output;

fn main() {}
