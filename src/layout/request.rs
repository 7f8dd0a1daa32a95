//! What to check, on which pages. Flags become these checked values before any browser starts.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Serialize;

use super::geometry::PerAxis;
use crate::model::UsageError;

/// In the order of their names, which is the order of the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    Align,
    Clip,
    Gap,
    Overlap,
    TargetSize,
}

impl Rule {
    pub const ALL: [Self; 5] = [Self::Align, Self::Clip, Self::Gap, Self::Overlap, Self::TargetSize];

    /// Its name in reports, which is also its flag.
    pub fn name(self) -> &'static str {
        match self {
            Self::Align => "align",
            Self::Clip => "clip",
            Self::Gap => "gap",
            Self::Overlap => "overlap",
            Self::TargetSize => "target-size",
        }
    }

    /// Whether it reads all descendants of a container, or only the items.
    pub fn is_deep(self) -> bool {
        !matches!(self, Self::Gap | Self::Overlap)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Query {
    pub rule: Rule,
    pub selector: String,
}

/// What the rules accept, in CSS pixels.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub align: f64,
    pub gap: f64,
    pub clip: f64,
    pub overlap: f64,
    pub expected_gap: Option<PerAxis<f64>>,
    pub target_size: u8,
}

impl Limits {
    pub const DEFAULT: Self =
        Self { align: 2.0, gap: 2.0, clip: 0.5, overlap: 0.0, expected_gap: None, target_size: 24 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Viewport {
    width: u32,
    height: u32,
}

impl FromStr for Viewport {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const LARGEST: u32 = 16_384;
        let side = |side: &str| side.parse().ok().filter(|side| (1..=LARGEST).contains(side));
        let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| side(width).zip(side(height)));
        let (width, height) =
            sides.ok_or(format!("write WIDTHxHEIGHT in whole pixels from 1 to {LARGEST}, as in 375x667"))?;
        Ok(Self { width, height })
    }
}

impl fmt::Display for Viewport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Page {
    /// The URL as it was given, or the file relative to the root.
    pub name: String,
    pub address: Address,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Address {
    Url(String),
    /// An absolute path.
    File(String),
}

impl Page {
    pub fn new(given: &str, cwd: &Path, root: &Path) -> Result<Self, UsageError> {
        let scheme = given.split_once(':').map(|(scheme, rest)| (scheme.to_ascii_lowercase(), rest));
        match scheme.as_ref().map(|(scheme, rest)| (scheme.as_str(), rest)) {
            Some(("http" | "https" | "file" | "data" | "about", _)) => {
                Ok(Self { name: given.to_owned(), address: Address::Url(given.to_owned()) })
            }
            Some((scheme, rest)) if rest.starts_with("//") && !scheme.contains('/') => {
                Err(UsageError::new(format!("`{given}` is not an address that a page can be loaded from"))
                    .with_help("give an http://, https:// or file:// address, or the path of a file"))
            }
            _ => {
                let path = cwd.join(given);
                // The file keeps its own name and folder, even as a link: its relative URLs start from there.
                let real = path.parent().and_then(|folder| dunce::canonicalize(folder).ok()).zip(path.file_name());
                let path = real.map_or_else(|| path.clone(), |(folder, name)| folder.join(name));
                let name = match path.strip_prefix(root) {
                    Ok(inside) => inside.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"),
                    Err(_) => given.to_owned(),
                };
                Ok(Self { name, address: Address::File(path.to_string_lossy().into_owned()) })
            }
        }
    }
}

pub struct Request {
    pub pages: Vec<Page>,
    pub viewports: Vec<Viewport>,
    pub queries: Vec<Query>,
    pub limits: Limits,
    pub wait_for: Vec<String>,
    /// Seconds for a page to get ready, and again to be measured.
    pub timeout: f64,
    /// The most elements and texts that one scan reads.
    pub max_nodes: u32,
    pub screenshot: Option<PathBuf>,
    pub browser_path: Option<String>,
    pub cwd: PathBuf,
    pub root: PathBuf,
}

impl Request {
    /// Puts each list in the order of the output, and drops what was given twice.
    pub fn sorted(mut self) -> Self {
        self.pages.sort();
        self.pages.dedup_by(|a, b| a.address == b.address);
        self.viewports.sort_by_key(Viewport::to_string);
        self.viewports.dedup();
        self.queries.sort();
        self.queries.dedup();
        self
    }

    pub fn visits(&self) -> impl Iterator<Item = (&Page, Viewport)> {
        self.pages.iter().flat_map(|page| self.viewports.iter().map(move |&viewport| (page, viewport)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_viewport_is_two_whole_positive_numbers() {
        assert_eq!("375X667".parse::<Viewport>().unwrap().to_string(), "375x667");
        for wrong in ["", "375", "0x10", "-1x10", "1.5x10", "10x10x10", "99999x10", "axb"] {
            assert!(wrong.parse::<Viewport>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn a_file_is_named_from_the_root() {
        let name = |given| Page::new(given, Path::new("/repo/web"), Path::new("/repo")).map(|page| page.name);
        assert_eq!(name("a:b.html").unwrap(), "web/a:b.html");
        assert_eq!(name("/elsewhere/a.html").unwrap(), "/elsewhere/a.html");
        assert_eq!(name("HTTP://localhost:3000/a").unwrap(), "HTTP://localhost:3000/a");
        assert!(name("htp://localhost").is_err());
    }
}
