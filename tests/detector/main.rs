//! `check`, `list` and `why`, and the layering of the source.
#![cfg(unix)]

mod cases;
mod commands;
mod layers;
#[path = "../support/mod.rs"]
mod support;
