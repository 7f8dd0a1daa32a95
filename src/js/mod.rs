//! The JavaScript that ships inside the binary. Each file is real source, checked by `tsc` and oxlint.

/// The guard's CommonJS core. It loads nothing but Node's own modules, so it works from any folder.
pub const GUARD_CORE: &str = include_str!("guard/core.cjs");

// The rest of what `guardlint init` writes. It puts the repo's own names in place of the quoted ones.
pub const GUARD_CJS: &str = include_str!("guard/index.cjs");
pub const GUARD_ESM: &str = include_str!("guard/index.mjs");
pub const GUARD_CJS_TYPES: &str = include_str!("guard/types.d.cts");
pub const GUARD_ESM_TYPES: &str = include_str!("guard/types.d.mts");
pub const GUARD_SETUP: &str = include_str!("guard/setup.mjs");
