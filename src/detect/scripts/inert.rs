//! Judges a file's own loads and spawns once, for all the programs that load it.
//!
//! Most of them, such as `execFileSync('git', ['status'])`, come to nothing whoever calls. Then no caller has to be found.

use crate::detect::modules::{Entry, FileId, Target, View};
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::shell::Process;
use crate::detect::summary::{Action, Command, Effect, Spawn, Summarizer, started};
use crate::detect::syntax::Convention;
use crate::detect::tools::{self, Context, programs};
use crate::detect::values::flow::{Flow, Inertness, Interest, Question, Scope};
use crate::detect::values::fold::{self, load_targets};
use crate::detect::values::term::{Kind, LoaderKind, Term};
use crate::detect::values::{Evaluator, library};

pub fn judge(view: &View<'_>, context: Context<'_>, file: FileId) -> Inertness {
    let mut flow = Flow::new(Scope::new(view.clone(), Question::Alone, Some(&|_| Vec::new())), &[file]);
    flow.user_of(file);
    let Summarizer { mut eval, functions, .. } =
        Summarizer::new(Evaluator::new(flow, ANY_TEXT.to_owned(), true), |_, _| true).run(&[]);
    let flow = &eval.flow;
    // A spawner that is left in another module can be fetched from there by any file.
    if flow.modules.iter().any(|(&other, module)| other != file && flow[module.namespace].interest == Interest::Hot) {
        return Inertness::default();
    }
    let (mut found, mut live) = (Inertness::default(), Vec::new());
    for (&function, summary) in &functions {
        for effect in &summary.closed {
            eval.start_target();
            let terms = effect.terms();
            // A function without a body stands for other files' calls.
            let is_vague = eval.flow[function].body.is_none()
                || terms.iter().any(|term| term.inputs().next().is_some() || term.limit().is_some());
            let cases = fold::split(&mut eval, terms, &|_, _| true);
            let is_harmless = cases.into_iter().all(|case| {
                let case: Vec<Term> = case.iter().map(|term| eval.sketch(term)).collect();
                is_harmless(view, context, &effect.with_terms(case), is_vague, &mut found.loads)
            });
            match effect.action {
                _ if !is_harmless => live.push(effect.origin()),
                Action::Spawn(_) if effect.origin().file == file => found.spawns.push(effect.origin().span),
                _ => {}
            }
        }
    }
    // A path that was given up on looks as if it stayed in its folder.
    if eval.flow.has_given_up() {
        return Inertness::default();
    }
    found.spawns.retain(|span| live.iter().all(|place| (place.file, place.span) != (file, *span)));
    found.loads.sort_unstable_by_key(|&loaded| view.modules().path(loaded));
    found.loads.dedup();
    Inertness { is_inert: live.is_empty(), ..found }
}

/// With `is_vague`, a program may know what is a wildcard here. The repo's files that it loads are added to `loads`.
fn is_harmless(
    view: &View<'_>,
    context: Context<'_>,
    effect: &Effect,
    is_vague: bool,
    loads: &mut Vec<FileId>,
) -> bool {
    match &effect.action {
        // That function's own effects are judged too.
        Action::Enter(_) => true,
        Action::Load { loader, specifier, .. } if *loader.kind() != Kind::Loader(LoaderKind::Plugin) => {
            load_targets(view, loader, specifier).into_iter().all(|target| match target {
                Target::File(file) if !view.is_guard(file) => {
                    loads.push(file);
                    true
                }
                Target::Harmless(name) => !library::runs_code(&name),
                target => matches!(target, Target::Data(_)),
            })
        }
        Action::Spawn(spawn) => {
            spawn.convention != Convention::WebView && starts_nothing(view, context, spawn, is_vague)
        }
        _ => false,
    }
}

/// Whether a spawn runs none of the repo's code and no browser, in any folder and with any preloads.
fn starts_nothing(view: &View<'_>, context: Context<'_>, spawn: &Spawn, is_vague: bool) -> bool {
    let mut process = Process::new(ANY_TEXT.to_owned());
    // `Function('return this')` starts no process, so nothing is preloaded for it.
    let is_in_process = matches!(spawn.convention, Convention::Code | Convention::Function);
    if !is_in_process {
        process.set_variable("NODE_OPTIONS", ANY_TEXT);
    }
    let is_plain_code = |edge: &tools::Edge| {
        let tools::Node::Code(Entry { file, .. }) = edge.to else { return false };
        let has_seeds = || !Scope::new(view.clone(), Question::Runs, None).seeds(file).is_empty();
        is_in_process && view.modules().is_inline(file) && view.links(file).plain.is_empty() && !has_seeds()
    };
    started(spawn, "node").iter().flat_map(|child| &child.commands).all(|command| {
        let (command, is_settled) = match command {
            Command::Words(words) => (tools::Command::Words(words), programs::ignores_open_words(words)),
            Command::Line(text) => (tools::Command::Line(text), pattern::is_exact(text)),
        };
        (is_settled || !is_vague) && tools::spawn_edges(context, ("", 1), command, &process).iter().all(is_plain_code)
    })
}
