//! The folder that the queue lives in, and whether it can be trusted.

use std::fs::{DirBuilder, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::model::UsageError;
use crate::process::sys;
use crate::slot::{Error, Refusal, Settings};

const PRIVATE: u32 = 0o700;

pub struct Folder {
    path: PathBuf,
    /// The user who must own it. A folder that was named on purpose may be anyone's, or a symlink.
    owner: Option<u32>,
}

impl Folder {
    pub fn new(settings: &Settings) -> Self {
        let user = sys::user_id();
        match &settings.dir {
            Some(named) => Self { path: named.clone(), owner: None },
            // Not under TMPDIR: shells and agents that differ in it must still meet in one queue.
            None => Self { path: format!("/tmp/browser-slot-{user}").into(), owner: Some(user) },
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn create(&self) -> Result<(), Error> {
        if !self.check()? {
            DirBuilder::new().recursive(true).mode(PRIVATE).create(&self.path).map_err(|error| self.failure(&error))?;
            // Someone else may have made it first.
            self.check()?;
        }
        Ok(())
    }

    /// Whether it exists. One that is there and cannot be trusted is an error.
    pub fn check(&self) -> Result<bool, Error> {
        let metadata = match if self.owner.is_some() { self.path.symlink_metadata() } else { self.path.metadata() } {
            Ok(metadata) => metadata,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            Err(error) => return Err(self.failure(&error)),
        };
        if metadata.is_symlink() {
            return Err(unusable(&self.path, "it is a symlink").into());
        }
        if !metadata.is_dir() {
            return Err(self.failure(&ErrorKind::NotADirectory.into()));
        }
        match self.owner {
            Some(owner) if metadata.uid() != owner => Err(unusable(&self.path, "it belongs to another user").into()),
            Some(_) if metadata.mode() & 0o777 != PRIVATE => {
                let made_private = std::fs::set_permissions(&self.path, Permissions::from_mode(PRIVATE));
                made_private.map(|()| true).map_err(|error| self.failure(&error))
            }
            _ => Ok(true),
        }
    }

    /// A named folder that cannot be one is a bad setting. All else is the state of the machine.
    fn failure(&self, error: &io::Error) -> Error {
        if self.owner.is_some() || matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) {
            return unusable(&self.path, error).into();
        }
        UsageError::new(format!("the queue cannot live in {}: {error}", self.path.display()))
            .with_help("name a folder that you may write to in BROWSER_SLOT_DIR or --slot-dir")
            .into()
    }
}

pub fn unusable(dir: &Path, problem: impl ToString) -> Refusal {
    Refusal::Folder { dir: dir.to_owned(), problem: problem.to_string(), variable: "BROWSER_SLOT_DIR" }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problem(path: PathBuf, owner: Option<u32>) -> Option<String> {
        match (Folder { path, owner }).create() {
            Ok(()) => None,
            Err(Error::Refused(Refusal::Folder { problem, .. })) => Some(problem),
            Err(other) => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_symlink_or_another_users_folder_must_be_named_on_purpose() {
        let temp = tempfile::tempdir().unwrap();
        let (link, me) = (temp.path().join("link"), sys::user_id());
        std::os::unix::fs::symlink(temp.path(), &link).unwrap();
        assert_eq!(problem(link.clone(), Some(me)).unwrap(), "it is a symlink");
        assert_eq!(problem(temp.path().into(), Some(me + 1)).unwrap(), "it belongs to another user");
        assert_eq!(problem(link, None), None);
    }

    #[test]
    fn the_default_folder_is_fixed_for_each_user() {
        let settings = Settings { dir: None, ..Settings::new(Default::default()).unwrap() };
        let (folder, me) = (Folder::new(&settings), sys::user_id());
        assert_eq!((folder.path, folder.owner), (format!("/tmp/browser-slot-{me}").into(), Some(me)));
    }

    #[test]
    fn the_default_folder_is_made_private() {
        let temp = tempfile::tempdir().unwrap();
        let (new, loose) = (temp.path().join("new"), temp.path().join("loose"));
        std::fs::create_dir(&loose).unwrap();
        std::fs::set_permissions(&loose, Permissions::from_mode(0o777)).unwrap();
        for dir in [new, loose] {
            assert_eq!(problem(dir.clone(), Some(sys::user_id())), None);
            assert_eq!(dir.metadata().unwrap().mode() & 0o777, PRIVATE);
        }
    }
}
