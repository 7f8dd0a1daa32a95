//! Where each command stands in the text that was typed, for a caller that edits that text.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::script::ShellScript;
use crate::detect::tree::Node;

/// What a line does besides its commands, and where those stand. `C` is a command as it runs.
pub struct LineOutline<C> {
    /// In the order in which they first run.
    pub sites: Vec<CommandSite<C>>,
    /// The text that it writes to files, by absolute path: `cat > a.mjs <<END`.
    pub written: BTreeMap<String, String>,
    /// Each name and value that it assigns.
    pub assigned: Vec<(String, String)>,
    /// Where the first command that runs in the background ends.
    pub first_job: Option<usize>,
    /// The typed text, as opposed to a file that it sources.
    pub(super) script: Option<Rc<ShellScript>>,
    /// The site that is running.
    pub(super) current: Option<usize>,
}

/// One simple command. A loop may run it several times, with different words or in different folders.
pub struct CommandSite<C> {
    /// The program and its arguments, without the assignments and the redirects.
    pub words: Vec<Range<usize>>,
    /// The earlier stages of the pipelines that it is in.
    pub upstream: Range<usize>,
    /// It starts no program, but has the shell itself run other text, as `source` and `eval` do.
    pub runs_in_shell: bool,
    pub runs: Vec<C>,
}

impl<C> LineOutline<C> {
    pub(super) fn new() -> Self {
        let (sites, written, assigned) = Default::default();
        Self { sites, written, assigned, first_job: None, script: None, current: None }
    }

    pub(super) fn is_typed(&self, script: &ShellScript) -> bool {
        self.script.as_deref().is_some_and(|typed| std::ptr::eq(typed, script))
    }

    /// Makes a command of the typed text the current site.
    pub(super) fn enter(&mut self, command: Node<'_>, word_nodes: &[Node<'_>]) {
        // The grammar sometimes ends a word where the shell does not.
        let words = word_nodes.chunk_by(|left, right| left.end_byte() == right.start_byte());
        let words: Vec<_> = words.map(|parts| parts[0].start_byte()..parts[parts.len() - 1].end_byte()).collect();
        let known = self.sites.iter().position(|site| site.words == words);
        self.current = known.or(Some(self.sites.len()));
        if known.is_none() {
            self.sites.push(CommandSite { words, upstream: upstream(command), runs_in_shell: false, runs: Vec::new() });
        }
    }

    pub(super) fn add(&mut self, script: &ShellScript, run: C) {
        let is_typed = self.is_typed(script);
        if let Some(site) = self.current.map(|current| &mut self.sites[current]) {
            site.runs_in_shell |= !is_typed;
            site.runs.push(run);
        }
    }

    /// The shell reads `text` without its NULs and with plain line ends. This gives the offsets in `text` itself.
    pub(super) fn restore_offsets(&mut self, text: &str) {
        let bytes = text.as_bytes();
        let is_kept = |&at: &usize| !matches!(bytes[at..], [0, ..] | [b'\r', b'\n', ..]);
        let kept: Vec<usize> = (0..bytes.len()).filter(is_kept).collect();
        let ranges = self.sites.iter_mut().flat_map(|site| site.words.iter_mut().chain([&mut site.upstream]));
        for range in ranges.filter(|range| range.start < range.end) {
            *range = kept[range.start]..kept[range.end - 1] + 1;
        }
        self.first_job = self.first_job.map(|end| kept[end.saturating_sub(1)] + 1);
    }
}

fn upstream(command: Node<'_>) -> Range<usize> {
    let stages = std::iter::successors(Some(command), Node::parent).filter_map(|stage| {
        let pipeline = stage.parent().filter(|parent| parent.kind() == "pipeline")?;
        Some(pipeline.start_byte()..stage.start_byte()).filter(|earlier| !earlier.is_empty())
    });
    stages.reduce(|inner, outer| outer.start..inner.end).unwrap_or_default()
}
