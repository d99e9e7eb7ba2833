//! What keeps a few small files from taking all time or memory.

/// How many kustomizations may include each other in a chain.
pub const MAX_NESTING: usize = 100;

/// How often, in all, a build may include a kustomization that it has included before.
pub const MAX_REPEATS: usize = 20_000;

/// About how much memory all that a build reads and copies may take, in bytes.
pub const MAX_MEMORY_BYTES: usize = 512 << 20;
