//! The file of `--screenshot`: checked before a browser starts, and replaced only by a whole picture.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::driver::{Driver, Message, Stop};
use super::outcome::Check;
use super::picture::Panel;
use crate::model::UsageError;

pub struct Screenshot {
    path: PathBuf,
}

impl Screenshot {
    /// `path` is absolute.
    pub fn prepare(path: &Path) -> Result<Self, UsageError> {
        let wrong = |why: &dyn std::fmt::Display| {
            UsageError::new(format!("--screenshot {}: {why}", path.display()))
                .with_help("name a .png or .jpg file in a folder that can be written to")
        };
        let Some(folder) = path.parent().filter(|_| !path.exists() || path.is_file()) else {
            return Err(wrong(&"it is not a file"));
        };
        std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).map_err(|error| wrong(&error))?;
        Ok(Self { path: path.to_owned() })
    }

    /// `visits` holds the checks of each page at each viewport.
    pub fn draw<'a>(&self, driver: &mut Driver, visits: impl Iterator<Item = &'a [Check]>) -> Result<(), String> {
        let draft = self.path.with_file_name(format!(".guardlint-{}.tmp", std::process::id()));
        let is_jpeg =
            self.path.extension().is_some_and(|it| it.eq_ignore_ascii_case("jpg") || it.eq_ignore_ascii_case("jpeg"));
        driver.send(&json!({
            "file": draft.to_string_lossy(),
            "type": if is_jpeg { "jpeg" } else { "png" },
            "panels": visits.map(Panel::new).collect::<Vec<_>>(),
        }));
        let written = match driver.receive() {
            Ok(Message::Drawn(())) => std::fs::rename(&draft, &self.path).map_err(|error| error.to_string()),
            Err(Stop::NotMeasured(reason)) => Err(reason),
            other => Err(format!("the browser's driver answered out of turn: {other:?}")),
        };
        written.inspect_err(|_| _ = std::fs::remove_file(&draft))
    }
}
