//! Fixes as a unified diff that `git apply` and `patch -p1` take.

use anstyle::{AnsiColor, Style};
use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, ChangeTag};

use super::output::escape;
use crate::lint::fix::Rewrite;

const CONTEXT_LINES: usize = 3;

/// It is made of the files' own bytes, whatever their encoding.
pub fn patch(rewrites: &[Rewrite]) -> Vec<u8> {
    let mut patch = Vec::new();
    for Rewrite { file, before, after, .. } in rewrites {
        patch.extend(format!("--- {}\n+++ {}\n", name("a", file), name("b", file)).bytes());
        let [old, new] = [before, after].map(|bytes| bytes.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
        for hunk in similar::group_diff_ops(similar::capture_diff_slices(Algorithm::Myers, &old, &new), CONTEXT_LINES) {
            patch.extend(format!("{}\n", UnifiedHunkHeader::new(&hunk)).bytes());
            for change in hunk.iter().flat_map(|op| op.iter_changes(&old, &new)) {
                patch.push(match change.tag() {
                    ChangeTag::Equal => b' ',
                    ChangeTag::Delete => b'-',
                    ChangeTag::Insert => b'+',
                });
                patch.extend(change.value());
                if !patch.ends_with(b"\n") {
                    patch.extend(b"\n\\ No newline at end of file\n");
                }
            }
        }
    }
    patch
}

/// A file's name as git spells it.
fn name(side: &str, file: &str) -> String {
    let is_odd = |c: char| c.is_ascii_control() || c == '"' || c == '\\';
    if !file.contains(is_odd) {
        return format!("{side}/{file}{}", if file.contains(' ') { "\t" } else { "" });
    }
    let escaped: String =
        file.chars().map(|c| if is_odd(c) { format!("\\{:03o}", c as u8) } else { c.into() }).collect();
    format!("\"{side}/{escaped}\"")
}

/// A patch for a terminal, which a file's text must not drive.
pub fn shown(patch: &[u8], colour: bool) -> String {
    let show = |line: &str| {
        let style = match line.as_bytes() {
            _ if !colour => Style::new(),
            [b'-', b'-', b'-', ..] | [b'+', b'+', b'+', ..] => Style::new().bold(),
            [b'-', ..] => AnsiColor::Red.on_default(),
            [b'+', ..] => AnsiColor::Green.on_default(),
            [b'@', ..] => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        format!("{style}{}{style:#}\n", escape(&line.replace('\t', "    ")))
    };
    String::from_utf8_lossy(patch).lines().map(show).collect()
}
