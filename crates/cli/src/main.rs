//! The `rk` command.

fn main() {}
