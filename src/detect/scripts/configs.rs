//! What a tool's JavaScript config exports, as plain data.

use super::process::{Launch, as_seen_by, fill};
use crate::detect::modules::{FileId, Linker, Role, Target};
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::reach::{Nodes, Reach, Reached, Selection};
use crate::detect::shell::Process;
use crate::detect::tools::ToolContext;
use crate::detect::values::flow::Flow;
use crate::detect::values::fold::{self, merge_picks, unary};
use crate::detect::values::setting::{Setting, TermListPart};
use crate::detect::values::term::{Kind, Op, Shape, Term};
use crate::detect::values::{Evaluator, Events, Question, lists};
use crate::model::{Memo, limits, path};

#[derive(Default)]
pub struct Configs {
    pub nodes: Nodes,
    exported: Memo<FileId, Term>,
    settings: Memo<(FileId, Process), Setting>,
}

impl Configs {
    /// Gives `find` what `tools` needs in order to read configs.
    pub fn with_context<T>(&self, linker: &Linker, notes_reads: bool, find: impl FnOnce(ToolContext<'_>) -> T) -> T {
        let configs = |file: &str, process: &Process| self.read(linker, file, process);
        find(ToolContext { modules: &linker.modules, configs: &configs, notes_reads })
    }

    /// The default export of `file`, as a process sees it.
    pub fn read(&self, linker: &Linker, file: &str, process: &Process) -> Setting {
        let (mut view, file) = (linker.view(Default::default()), linker.modules.file_id(file));
        let exported = self.exported.get(file, || default_export(&Reach::new(view.clone(), &self.nodes), file));
        let launch = Launch { role: Role::Library, main: None, may_have_changed: false };
        let read = || {
            let filled = fill(&view, std::slice::from_ref(exported), process, &launch).remove(0);
            setting(&mut view, &filled)
        };
        self.settings.get_unlocked((file, as_seen_by([exported.clone()], process)), read).clone()
    }
}

/// Each round adds the helpers that the one before has missed.
fn default_export(reach: &Reach<'_>, file: FileId) -> Term {
    let (mut selection, mut roots) = (Selection::new(reach), reach.library(file).to_vec());
    selection.add(roots[0]);
    let mut reached = Reached::new(reach, &roots, |_| true);
    loop {
        selection.try_add(&reached.nodes, limits::SMALL_WORDS, |_| false);
        let (slice, events) = (selection.slice_of_program(&reached), Events::default());
        let flow = Flow::new(reach.view.clone(), &slice, file);
        let mut eval = Evaluator::new(&flow, &events, Question::Loads, ANY_TEXT);
        let module = eval.module(&Target::File(file), false);
        let config = fold::member(&mut eval, &module, "default");
        let config = unary(&mut eval, Op::Snapshot(Shape::Config(9)), &config);
        if !config.has_gap() || !selection.fill(&eval.gaps, false, |_| true) {
            return config;
        }
        if selection.words() > limits::HELPER_WORDS && is_of_bundler(reach, file) && !has_gap_outside_plugins(&config) {
            return config;
        }
        // A file that is loaded by a computed path is not among those that the imports reach.
        let loaded = eval.gaps.exports.iter().filter(|(_, name)| name.is_none());
        let new: Vec<_> =
            loaded.flat_map(|&(file, _)| reach.library(file)).filter(|root| !roots.contains(root)).collect();
        if !new.is_empty() {
            roots.extend(new);
            reached = Reached::new(reach, &roots, |_| true);
        }
    }
}

/// A bundler's plugins are objects, and never names of modules. So only a small helper is read, for the options that it passes on.
fn is_of_bundler(reach: &Reach<'_>, file: FileId) -> bool {
    let tool = path::file_name(reach.view.modules().path(file)).split('.').next();
    matches!(tool, Some("vite" | "vitest" | "rollup" | "rolldown" | "webpack" | "rspack"))
}

fn has_gap_outside_plugins(config: &Term) -> bool {
    match (config.kind(), config.operands()) {
        (Kind::List, [key, _]) if key.as_text() == Some("plugins") => false,
        (_, []) => config.has_gap(),
        (_, parts) => config.has_gap() && parts.iter().any(has_gap_outside_plugins),
    }
}

fn setting<'a>(heap: &mut impl fold::Heap<'a>, value: &Term) -> Setting {
    let parts = value.operands();
    match value.kind() {
        Kind::Undefined | Kind::Null => Setting::Unset,
        Kind::Bool(value) => Setting::Bool(*value),
        Kind::Number(number) => Setting::Number(*number),
        Kind::Text(text) | Kind::Url(text) => Setting::Text(text.to_string()),
        Kind::Regex(literal) => Setting::Regex(literal.to_string()),
        Kind::External(name) => Setting::ThirdParty(name.to_string()),
        Kind::Returns => {
            Setting::Function(parts.first().map_or(Setting::Unknown, |result| setting(heap, result)).into())
        }
        Kind::Merged => Setting::Merged(parts.iter().map(|layer| setting(heap, layer)).collect()),
        Kind::Union => {
            let values = parts.iter().filter(|value| !matches!(value.kind(), Kind::Widened(_)));
            Setting::either(values.map(|value| setting(heap, value)).collect::<Vec<_>>())
        }
        Kind::List => {
            let part = |part: &Term| match part.kind() {
                Kind::Spread => TermListPart::Spread(setting(heap, part.operand(0))),
                Kind::Many => TermListPart::Many(setting(heap, part.operand(0))),
                _ => TermListPart::One(setting(heap, part)),
            };
            Setting::List(parts.iter().map(part).collect())
        }
        Kind::Record => table(heap, value),
        _ if value.has_picks() => {
            let merged = merge_picks(heap, value.clone());
            setting(heap, &merged)
        }
        _ => Setting::Unknown,
    }
}

/// Each key once, with what reading it gives. The keys with wildcards come first.
fn table<'a>(heap: &mut impl fold::Heap<'a>, record: &Term) -> Setting {
    let pairs = merge_picks(heap, lists::elements(record.operand(0)));
    let mut entries: Vec<(String, Term)> = Vec::new();
    for pair in pairs.alternatives() {
        let (keys, value) = match pair.operands() {
            [key, value] => (key.texts(), value.clone()),
            _ => (vec![ANY_TEXT.into()], Term::unknown()),
        };
        for key in keys.iter().filter(|key| entries.iter().all(|(known, _)| known != &***key)).collect::<Vec<_>>() {
            let is_exact = pattern::is_exact(key);
            entries.push((key.to_string(), if is_exact { fold::member(heap, record, key) } else { value.clone() }));
        }
    }
    entries.sort_by_key(|(key, _)| pattern::is_exact(key));
    Setting::Table(entries.into_iter().map(|(key, value)| (key, setting(heap, &value))).collect())
}
