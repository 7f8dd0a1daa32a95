//! The variables that a preload, a config or a set-up file may change for the code that runs after it.
//!
//! Each of those is a program of its own to the flow, so its text has to tell.

use rustc_hash::FxHashSet;

use super::edges::{Edges, Found};
use super::node::{ToolEdge, ToolNode};
use crate::detect::modules::Role;
use crate::detect::shell::Process;
use crate::detect::syntax::scan::{word_at, word_offsets};

/// The calls that may change the object in their first argument.
const CHANGERS: [&str; 5] = ["assign(", "Property(", "Properties(", "set(", "populate("];

/// Forgets, in each edge of one command, the variables that the modules which it has loaded before may change.
pub fn doubt_changed(edges: &mut Edges<'_>) {
    let (modules, mut pending, mut seen) = (edges.modules, Vec::new(), FxHashSet::default());
    let mut changed = Changed::default();
    for found in &mut edges.found {
        let (process, loaded) = match found {
            Found::Edge(ToolEdge { to: ToolNode::Code(entry), process: Some(process), .. }) => {
                (process, (entry.role == Role::Library).then_some(entry.file))
            }
            Found::Queued(queued) => (&mut queued.process, None),
            Found::Edge(_) => continue,
        };
        if has_switch(process) {
            for file in modules.scanned_closure(std::mem::take(&mut pending), &mut seen) {
                let (project, file) = (&modules.project, modules.path(file));
                let own = project.remember(file, || Changed::by(&project.index.text(file).unwrap_or_default()));
                changed.is_any |= own.is_any;
                changed.names.extend(own.names.iter().cloned());
            }
            process.doubt_variables(|name| changed.has(name));
        }
        pending.extend(loaded);
    }
}

/// Whether a script has set a variable that could rule code out. Most set none, and then nothing is read.
fn has_switch(process: &Process) -> bool {
    process.variables().any(|(name, _)| name != "VITEST" && !Process::names_code(name))
}

/// The variables that some code may set or delete.
#[derive(Default)]
struct Changed {
    names: FxHashSet<String>,
    is_any: bool,
}

impl Changed {
    fn by(text: &str) -> Self {
        let is_any = text.contains("dotenv") && ["override", "overload"].iter().any(|key| text.contains(key));
        let mut changed = Self { is_any, ..Self::default() };
        for (at, call) in text.match_indices("stubEnv(") {
            changed.add(quoted(&text[at + call.len()..]));
        }
        // After `const own = process.env`, a write to `own` counts too.
        let alias = |(at, value): (usize, &str)| {
            let is_whole = !text[at + value.len()..].starts_with(['.', '[', '?']);
            text[..at].split_whitespace().next_back().filter(|_| is_whole)
        };
        for holder in text.match_indices("= process.env").filter_map(alias).chain(["env"]) {
            for at in word_offsets(text, holder).filter(|_| holder != "}") {
                changed.note_use(&text[..at], &text[at + holder.len()..]);
            }
        }
        changed
    }

    /// Notes what is done with the environment where it stands between two texts.
    fn note_use(&mut self, before: &str, after: &str) {
        if let Some(member) = after.trim_start_matches('?').strip_prefix('.') {
            let (name, after) = member.split_at(word_at(member.as_bytes(), 0).len());
            if is_changed(before, after) {
                self.add(Some(name));
            }
        } else if let Some((key, after)) = after.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            if is_changed(before, after) {
                self.add(quoted(key));
            }
        } else if let Some(before) = before.strip_suffix("process.") {
            self.is_any |= is_changed(before, after) || CHANGERS.iter().any(|call| before.trim_end().ends_with(call));
        }
    }

    /// None is a name that is computed.
    fn add(&mut self, name: Option<&str>) {
        self.is_any |= name.is_none();
        self.names.extend(name.map(str::to_owned));
    }

    fn has(&self, name: &str) -> bool {
        self.is_any || self.names.contains(name)
    }
}

/// The string with which a text starts.
fn quoted(text: &str) -> Option<&str> {
    text.strip_prefix(['\'', '"'])?.split(['\'', '"']).next()
}

/// Whether the member between two texts is deleted or assigned. `??=` leaves a variable that is set as it is.
fn is_changed(before: &str, after: &str) -> bool {
    let before = before.trim_end_matches(|c: char| c.is_alphanumeric() || "._$?[".contains(c));
    let after = after.trim_start().trim_start_matches(['&', '|', '+']);
    before.ends_with("delete ") || after.starts_with('=') && !after.starts_with("==") && !after.starts_with("=>")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_counts_and_a_read_does_not() {
        for text in [
            "env['A'] = 1",
            "own = process.env; delete own.A",
            "process.env = {}",
            "Object.assign(process.env, b)",
            "env[b] &&= 1",
        ] {
            assert!(Changed::by(text).has("A"), "{text}");
        }
        for text in ["env.A === 1", "env.A ??= 1", "env['B'] = env.A", "b = { ...process.env }", "const A = env[b]"] {
            assert!(!Changed::by(text).has("A"), "{text}");
        }
    }
}
