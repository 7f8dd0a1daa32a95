//! The keeper on Windows. It ends the command's tree when it is stopped, and cannot find what has left that tree.

use std::io::{self, Read};
use std::process::{Command, Stdio};

use super::Order;

/// Runs the command, and gives the code to exit with.
pub fn keep(order: &Order) -> io::Result<u8> {
    // A package manager is a `.cmd` file here, which only a search by PATHEXT finds.
    let program = which::which(&order.program).map_err(io::Error::other)?;
    let mut child = Command::new(program).args(&order.args).stdin(Stdio::null()).spawn()?;
    let id = child.id().to_string();
    std::thread::spawn(move || {
        let _ = io::stdin().read(&mut [0]);
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &id]).output();
    });
    Ok(child.wait()?.code().and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX))
}
