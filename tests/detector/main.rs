//! `check`, `list` and `why`, and the layering of the source.
#![cfg(unix)]

mod commands;
mod large;
mod layers;
mod oracle;
mod settling;
#[path = "../support/mod.rs"]
mod support;
