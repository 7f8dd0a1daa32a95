//! The slot on systems without FIFOs and `fork`.

use std::path::Path;

use super::{Error, Refusal, Request, Settings, Status};

pub fn run(_: &Request) -> Result<u8, Error> {
    Err(Refusal::Unsupported.into())
}

pub fn status(_: &Settings) -> Result<Status, Error> {
    Err(Refusal::Unsupported.into())
}

pub fn is_live(_: &Path) -> bool {
    false
}
