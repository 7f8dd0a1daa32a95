//! A gate's dev server: started before the gate, shared by the gates that name it, and stopped after the last.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::child::{Child, TICK, lock};
use super::keeper;
use super::probe::Probe;
use super::results::{Cause, Unmeasured};
use crate::config;

const DEFAULT_WAIT: u64 = 60;

/// The ports of a run, while it is planned. Afterwards only the gates hold them.
#[derive(Default)]
pub struct ServerPool(HashMap<u16, Arc<Mutex<Port>>>);

impl ServerPool {
    /// `None` if the URL is wrong.
    pub fn server(&mut self, settings: &config::Server, dir: &Path) -> Option<Server> {
        let probe = Probe::new(&settings.url)?;
        let port = self.0.entry(probe.port()).or_default().clone();
        Some(Server { settings: settings.clone(), dir: dir.to_owned(), probe, port })
    }
}

#[derive(Default)]
struct Port {
    /// The process, with the command and the folder that it was started by.
    running: Option<(Child, String, PathBuf)>,
    users: usize,
}

pub struct Server {
    settings: config::Server,
    dir: PathBuf,
    probe: Probe,
    port: Arc<Mutex<Port>>,
}

/// Keeps the server from being replaced by another that wants its port.
pub struct Lease(Arc<Mutex<Port>>);

impl Drop for Lease {
    fn drop(&mut self) {
        lock(&self.0).users -= 1;
    }
}

impl Server {
    /// Returns once the server answers. `stop` gives a reason to wait no longer.
    pub fn start(&self, stop: impl Fn() -> Option<Unmeasured>) -> Result<Lease, Unmeasured> {
        let lease = loop {
            if let Some(lease) = self.claim_port()? {
                break lease;
            }
            stop().map_or(Ok(()), Err)?;
            std::thread::sleep(TICK);
        };
        let (started, wait) = (Instant::now(), self.settings.wait.unwrap_or(DEFAULT_WAIT));
        let patient = || started.elapsed() < Duration::from_secs(wait) && stop().is_none();
        while !self.probe.answers(patient) {
            stop().map_or(Ok(()), Err)?;
            // A command that exits 0 may have left the server in the background.
            if let Some(code @ 1..) = self.with_child(|child| child.wait(Duration::ZERO)).flatten() {
                return Err(self.failure(format_args!("`{}` exited {code}", self.settings.command)));
            }
            if !patient() {
                return Err(self.failure(format_args!("{} did not answer within {wait} s", self.settings.url)));
            }
            std::thread::sleep(TICK);
        }
        Ok(lease)
    }

    /// Starts the command unless it is running. `None` while another gate uses the port for another command.
    fn claim_port(&self) -> Result<Option<Lease>, Unmeasured> {
        let mut port = lock(&self.port);
        let unused = port.users == 0;
        let is_ours = port.running.as_mut().is_some_and(|(child, command, dir)| {
            let mut has_died = || child.wait(Duration::ZERO).is_some() && !self.probe.is_taken();
            *command == self.settings.command && *dir == self.dir && !(unused && has_died())
        });
        if !is_ours {
            if !unused {
                return Ok(None);
            }
            port.running = None;
            // On a shared machine it may well serve another checkout, and the gate would grade that.
            if self.probe.is_taken() {
                let url = &self.settings.url;
                return Err(Cause::NoServer.because(format_args!(
                    "{url} is in use by a server that this run did not start; stop it, or choose another port"
                )));
            }
            let child = self.command().and_then(Child::spawn).map_err(|error| Cause::NoServer.because(error))?;
            port.running = Some((child, self.settings.command.clone(), self.dir.clone()));
        }
        port.users += 1;
        Ok(Some(Lease(self.port.clone())))
    }

    /// As a package script is run: by the shell, with the installed programs on PATH.
    fn command(&self) -> std::io::Result<Command> {
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let installed = self.dir.ancestors().map(|dir| dir.join("node_modules/.bin"));
        let path = std::env::join_paths(installed.chain(std::env::split_paths(&inherited)));
        let mut command = keeper::command(true)?;
        command
            .args([shell, flag, &self.settings.command])
            .current_dir(&self.dir)
            .env("PATH", path.unwrap_or(inherited));
        Ok(command)
    }

    fn with_child<T>(&self, read: impl FnOnce(&mut Child) -> T) -> Option<T> {
        lock(&self.port).running.as_mut().map(|(child, ..)| read(child))
    }

    fn failure(&self, what: std::fmt::Arguments) -> Unmeasured {
        match self.with_child(|child| child.last_lines()).filter(|lines| !lines.is_empty()) {
            Some(lines) => Cause::NoServer.because(format_args!("{what}; it last printed: {lines}")),
            None => Cause::NoServer.because(what),
        }
    }
}
