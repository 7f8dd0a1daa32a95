//! What a script needs, and the chain of steps that shows why.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Needs {
    /// What it runs can reach a browser.
    Browser,
    /// All that it runs was traced, and none of it can reach a browser.
    Headless,
    /// No browser was found, but part of it cannot be read.
    Unknown,
}

impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Browser => "browser",
            Self::Headless => "headless",
            Self::Unknown => "unknown",
        })
    }
}

/// One link of a chain: what a line of a file does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Step {
    pub file: String,
    pub line: u32,
    pub step: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Classification {
    pub needs: Needs,
    /// The shortest way to the browser, or to the place that cannot be read.
    pub chain: Vec<Step>,
    /// For an unknown, the config lines that would settle it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settle: Option<String>,
}

/// A package script with its class.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ScriptVerdict {
    /// `name` at the root, `dir#name` elsewhere.
    pub id: String,
    /// The folder of its package.json, relative to the root; empty at the root.
    #[serde(skip)]
    pub dir: String,
    #[serde(skip)]
    pub name: String,
    pub command: String,
    #[serde(flatten)]
    pub class: Classification,
}
