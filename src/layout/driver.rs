//! Runs src/js/layout/driver.cjs in a browser slot, and talks to it in lines of JSON.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::request::{Request, Rule};
use super::snapshot::Snapshot;
use super::style::PROPERTIES;
use crate::config::PackageManager;
use crate::js;
use crate::model::Exit;

const PREFIX: &[u8] = b"guardlint-layout ";

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Message {
    /// It has its slot, and has loaded its own files.
    Started(()),
    /// Counts the queries, then the `--wait-for` selectors.
    InvalidSelector(usize),
    /// The answer for the next visit.
    Measured(Box<Snapshot>),
    /// Why the next visit has no answer.
    NotMeasured(String),
    Drawn(()),
    /// Why it can do no more.
    Failed(String),
}

/// Why the driver gives no further answer.
#[derive(Debug)]
pub enum Stop {
    NotMeasured(String),
    /// The slot refused its settings, and has said why.
    BadSlotSetting,
}

pub struct Driver {
    child: Child,
    /// The driver ends when this closes, so it cannot outlive us.
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
    /// Removed as soon as they are loaded, so that an interrupted run leaves nothing.
    files: Option<TempDir>,
    request: Value,
}

impl Driver {
    pub fn start(request: &Request) -> Result<Self, Stop> {
        let no_node = || Stop::NotMeasured("Node.js is not on PATH; install Node.js 20 or later".into());
        let node = find_node().ok_or_else(no_node)?;
        Self::spawn(&node, request)
            .map_err(|error| Stop::NotMeasured(format!("cannot start the browser's driver: {error}")))
    }

    fn spawn(node: &Path, request: &Request) -> io::Result<Self> {
        let files = tempfile::Builder::new().prefix("guardlint-layout-").tempdir()?;
        for (name, source) in js::LAYOUT_DRIVER {
            let path = files.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap_or(files.path()))?;
            std::fs::write(path, source)?;
        }
        // Inside a slot, this just runs the command.
        let mut child = Command::new(std::env::current_exe()?)
            .args(["slot-exec".as_ref(), "--root".as_ref(), request.root.as_os_str(), node.as_os_str()])
            .arg(files.path().join(js::LAYOUT_DRIVER[0].0))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let output = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { input: child.stdin.take(), child, output, files: Some(files), request: describe(request) })
    }

    /// A driver that has gone shows in the next `receive`.
    pub fn send(&mut self, message: &Value) {
        if let Some(input) = &mut self.input {
            let _ = input.write_all(format!("{message}\n").as_bytes());
        }
    }

    /// The next message other than `Started` and `Failed`.
    pub fn receive(&mut self) -> Result<Message, Stop> {
        let mut line = Vec::new();
        while self.output.read_until(b'\n', &mut line).is_ok_and(|read| read > 0) && line.ends_with(b"\n") {
            match line.strip_prefix(PREFIX).map(serde_json::from_slice) {
                None => {}
                Some(Ok(Message::Started(()))) => {
                    self.files = None;
                    let request = self.request.take();
                    self.send(&request);
                }
                Some(Ok(Message::Failed(reason))) => return Err(Stop::NotMeasured(reason)),
                Some(Ok(message)) => return Ok(message),
                Some(Err(error)) => {
                    return Ok(Message::NotMeasured(format!("the measurements cannot be read: {error}")));
                }
            }
            line.clear();
        }
        Err(self.why_it_ended())
    }

    fn why_it_ended(&mut self) -> Stop {
        self.input = None;
        let started = self.files.is_none();
        let reason = match self.child.wait() {
            Ok(status) if status.code() == Some(Exit::Usage as i32) && !started => return Stop::BadSlotSetting,
            Ok(status) if status.code() == Some(Exit::NotMeasured as i32) => if started {
                "the browser slot was held too long; raise BROWSER_MAX_HOLD"
            } else {
                "no browser slot was granted"
            }
            .into(),
            Ok(status) => format!("the browser's driver ended early ({status}); it needs Node.js 20 or later"),
            Err(error) => format!("the browser's driver was lost: {error}"),
        };
        Stop::NotMeasured(reason)
    }
}

impl Drop for Driver {
    /// Waits for the browser to close and the slot to be free.
    fn drop(&mut self) {
        self.input = None;
        let _ = io::copy(&mut self.output, &mut io::sink());
        let _ = self.child.wait();
    }
}

/// Looked up here, so that nobody queues for a slot only to hear that it is missing.
fn find_node() -> Option<PathBuf> {
    let name = format!("node{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(&name)).find(|path| path.is_file())
}

/// The `Request` of driver.cjs.
fn describe(request: &Request) -> Value {
    let Request { cwd, root, .. } = request;
    let visits = request.visits().map(|(page, viewport)| json!({"address": page.address, "viewport": viewport}));
    let queries = request.queries.iter().map(|query| {
        let target_size = (query.rule == Rule::TargetSize).then_some(request.limits.target_size);
        json!({"selector": query.selector, "deep": query.rule.is_deep(), "targetSize": target_size})
    });
    // A workspace package may have its own Playwright.
    let folders = if cwd.starts_with(root) { [cwd, root] } else { [root, cwd] };
    let install = match PackageManager::detect(folders[0], root) {
        PackageManager::Npm => "npm install -D".to_owned(),
        other => format!("{other} add -D"),
    };
    json!({
        "visits": visits.collect::<Vec<_>>(),
        "queries": queries.collect::<Vec<_>>(),
        "waitFor": request.wait_for,
        "properties": PROPERTIES,
        "maxNodes": request.max_nodes,
        "timeout": request.timeout,
        "photograph": request.screenshot.is_some(),
        "cwd": cwd.to_string_lossy(),
        "folders": folders.map(|folder| folder.to_string_lossy()),
        "install": install,
        "browserPath": request.browser_path,
    })
}
