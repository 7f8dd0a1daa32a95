//! The JavaScript that ships inside the binary. Each file is real source, checked by `tsc` and oxlint.

/// The guard's CommonJS core. It loads nothing but Node's own modules, so it works from any folder.
pub const GUARD_CORE: &str = include_str!("guard/core.cjs");
