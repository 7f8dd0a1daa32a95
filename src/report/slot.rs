//! What `browser-slot` prints.

use std::fmt::Write;
use std::io::ErrorKind;

use super::output::{command_line, escape};
use crate::slot::{Member, MemoryUse, Notice, Refusal, Status};

/// Longer commands are cut in text; the JSON has them whole.
const LONGEST_COMMAND: usize = 200;

pub fn notice(notice: &Notice) -> String {
    match notice {
        Notice::Waiting { shortage, limit, holders } => {
            format!("browser-slot: waiting up to {} s for {shortage}\n{}", limit.as_secs_f64(), held_by(holders))
        }
        Notice::HoldCapped { file, asked, granted } => format!(
            "browser-slot: {} asks for {asked} s and gets {granted} s; only BROWSER_MAX_HOLD gives more\n",
            escape(&file.to_string_lossy())
        ),
        Notice::CannotRun { program, error } if error.kind() == ErrorKind::NotFound => {
            format!("browser-slot: {}: command not found\n", escape(program))
        }
        Notice::CannotRun { program, error } => format!("browser-slot: cannot run {}: {error}\n", escape(program)),
        Notice::Survivors(pids) => {
            let pids: Vec<_> = pids.iter().map(u32::to_string).collect();
            format!("browser-slot: could not end pid {}; the slot is freed all the same\n", pids.join(", "))
        }
        Notice::Ended(why) => refusal(why),
    }
}

pub fn refusal(refusal: &Refusal) -> String {
    let mut text = format!("browser-slot: {}\n", escape(&refusal.to_string()));
    if let Refusal::WaitedTooLong { holders, .. } = refusal {
        text += &held_by(holders);
    }
    if let Some(mend) = refusal.mend() {
        let _ = writeln!(text, "help: {mend}");
    }
    if let Refusal::NoSeat { command, .. } = refusal {
        let _ = writeln!(text, "  browser-slot {}", command_line(command));
    }
    text + "NOT MEASURED (exit 75).\n"
}

pub fn status(status: &Status) -> String {
    let Status { dir, slots, holders, waiters, memory } = status;
    let MemoryUse { total_mb, free_mb, reserved_mb, floor_mb } = memory;
    let list = |members: &[Member]| members.iter().map(|one| format!("  {}\n", member(one))).collect::<String>();
    format!(
        "holders: {} of {slots} slots\n{}waiters: {}\n{}\
         memory: {free_mb} MB free of {total_mb}, {reserved_mb} MB reserved, floor {floor_mb} MB\nqueue: {}\n",
        holders.len(),
        list(holders),
        waiters.len(),
        list(waiters),
        escape(dir),
    )
}

fn held_by(holders: &[Member]) -> String {
    holders.iter().map(|holder| format!("  held by {}\n", member(holder))).collect()
}

fn member(member: &Member) -> String {
    let mut command = command_line(&member.command);
    if let Some((cut, _)) = command.char_indices().nth(LONGEST_COMMAND) {
        command.replace_range(cut.., "…");
    }
    format!("pid {} for {} s: {command} (in {})", member.pid, member.seconds, escape(&member.cwd))
}
