//! The class at the end of a search, and what would settle an unknown.

use std::ops::ControlFlow;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::graph::{Edge, ScriptGraph, Vertex};
use super::needs::{self, NeedsComment};
use super::picks::{self, Picks};
use super::search::{Cleared, Goal, Search, SearchVisit, WithoutBrowser};
use crate::detect::syntax::Dialect;
use crate::detect::tools::ToolNode;
use crate::model::{ChainStep, Classification, Memo, NO_REASON, Needs};

/// What has been worked out for all scripts.
#[derive(Default)]
pub struct VerdictCache {
    comments: Comments,
    picks: picks::PickCache,
    /// Whether any source file has a comment that says `browser`.
    has_browser_comment: Memo<(), bool>,
    without_proof: Cleared,
    without_browser: WithoutBrowser,
    without_suspicion: Cleared,
}

/// The `guardlint-needs` comments of each file that has been asked about.
#[derive(Default)]
struct Comments(Memo<String, (Vec<NeedsComment>, /* is source */ bool)>);

impl Comments {
    fn of(&self, graph: ScriptGraph<'_>, file: &str) -> &(Vec<NeedsComment>, bool) {
        self.0.get(file.to_owned(), || {
            let text = graph.linker.modules.project.index.read(file).unwrap_or_default();
            (needs::find(file, &text), Dialect::of(file, &text).is_some())
        })
    }
}

/// A place that cannot be read, and that no comment settles.
struct Open<'g> {
    visit: SearchVisit<'g>,
    program: Option<&'g str>,
}

/// What running `start` needs. `id` is the script's, if it is one.
pub fn classify(graph: ScriptGraph<'_>, known: &VerdictCache, start: &[Edge], id: Option<&str>) -> Classification {
    with_picks(graph, known, start, id, traced(graph, known, start, id))
}

/// As `classify`, but it may say `headless` for `unknown`. What a third party picks is a browser only by a comment, so it is
/// looked for only in a repo that has one.
pub fn browser_or_not(graph: ScriptGraph<'_>, known: &VerdictCache, start: &[Edge]) -> Classification {
    let (found, index) = (traced(graph, known, start, None), &graph.linker.modules.project.index);
    let says_browser = |file: &String| {
        let text = Dialect::of_path(file).and_then(|_| index.read_afresh(file).ok()).unwrap_or_default();
        needs::find(file, &text).iter().any(|comment| comment.needs == Some(Needs::Browser))
    };
    let has_comment = || *known.has_browser_comment.get_unlocked((), || index.files.par_iter().any(says_browser));
    let may_pick = found.needs == Needs::Headless && !start.is_empty() && has_comment();
    if may_pick { with_picks(graph, known, start, None, found) } else { found }
}

fn with_picks(
    graph: ScriptGraph<'_>,
    known: &VerdictCache,
    start: &[Edge],
    id: Option<&str>,
    mut found: Classification,
) -> Classification {
    if found.needs != Needs::Headless {
        return found;
    }
    Picks { graph, known: &known.picks }.walk(start, |mut chain, pick| {
        let Some(ChainStep { file, line, .. }) = chain.last().cloned() else { return ControlFlow::Continue(()) };
        let (comments, is_source) = known.comments.of(graph, &file);
        let anywhere = comments.iter().find(|comment| pick.is_whole_file && comment.needs.is_some());
        match anywhere.or_else(|| needs::covering(comments, line)) {
            Some(comment) => {
                found.comments.push((file.clone(), comment.span));
                if comment.needs == Some(Needs::Headless) {
                    return ControlFlow::Continue(());
                }
                chain.push(comment_step(&file, comment));
                (found.needs, found.chain) = (Needs::Browser, chain);
            }
            None => {
                (found.needs, found.chain) = (Needs::Unknown, chain);
                (found.settle, found.remedy) = (id.map(gate), needs::opener(&file, *is_source).map(needs::suggestion));
            }
        }
        ControlFlow::Break(())
    });
    found
}

fn comment_step(file: &str, comment: &NeedsComment) -> ChainStep {
    let step = format!("a comment says that it is {}: {}", comment.needs.unwrap_or(Needs::Unknown), comment.reason);
    ChainStep { file: file.to_owned(), line: *comment.lines.start(), step }
}

/// As `classify`, without the code that a third party may pick.
fn traced(graph: ScriptGraph<'_>, known: &VerdictCache, start: &[Edge], id: Option<&str>) -> Classification {
    // Most scripts that need a browser show it in a command or a plain import, and then no flow is needed.
    let mut plain = None;
    Search::sharing(graph, Goal::Proof, &known.without_proof).walk(start, |search, visit| {
        plain = search.browser_at(visit);
        if plain.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    plain.map_or_else(|| search(graph, known, start, id), |chain| Classification::of(Needs::Browser, chain))
}

/// The first edge to a browser ends the search. Without one the nearest unknown decides.
fn search(graph: ScriptGraph<'_>, known: &VerdictCache, start: &[Edge], id: Option<&str>) -> Classification {
    let comments = &known.comments;
    let (mut search, mut found) = (
        Search::sharing(graph, Goal::Class, &known.without_suspicion).knowing(&known.without_browser),
        Classification::of(Needs::Headless, Vec::new()),
    );
    let (mut open, mut places): (Vec<Open<'_>>, FxHashSet<_>) = Default::default();
    let too_many = search.walk(start, |search, visit| {
        match graph.vertex(visit.edge.to) {
            _ if let Some(chain) = search.browser_at(visit) => (found.needs, found.chain) = (Needs::Browser, chain),
            Vertex::Tool(ToolNode::Overridden) if found.chain.is_empty() => found.chain = search.chain(visit),
            // Many processes come to the same place.
            Vertex::Tool(ToolNode::Unknown(_))
                if visit.edge.step.as_ref().is_some_and(|step| !step.file.is_empty())
                    && !places.insert((
                        visit.edge.to,
                        &visit.edge.step,
                        visit.edge.effect.as_ref().map(|effect| effect.trail.place),
                    )) => {}
            Vertex::Tool(ToolNode::Unknown(program)) => match settling(search, comments, visit) {
                Some((file, comment)) => {
                    let needs = comment.needs.unwrap_or(Needs::Unknown);
                    if needs == Needs::Browser || found.chain.is_empty() {
                        found.chain = search.chain(visit);
                        found.chain.push(comment_step(&file, comment));
                        found.needs = needs;
                    }
                    found.comments.push((file, comment.span));
                }
                None => {
                    // Neither `headless` nor a line in `[commands]` can be the answer any more.
                    if program.is_none() {
                        search.look_only_for_browsers();
                    }
                    open.push(Open { visit, program: program.as_deref() });
                }
            },
            _ => {}
        }
        if found.needs == Needs::Browser { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });

    let (chain, remedy) = match (too_many, open.first()) {
        _ if found.needs == Needs::Browser => return found,
        (Some(last), _) => {
            let first = search.chain(last).into_iter().take(1);
            (
                first
                    .map(|first| ChainStep { step: first.step + ", which starts more than guardlint follows", ..first })
                    .collect(),
                None,
            )
        }
        (None, Some(first)) => {
            let chain = search.chain(first.visit);
            let opener = chain.last().and_then(|last| needs::opener(&last.file, comments.of(graph, &last.file).1));
            let comment = opener.map(needs::suggestion);
            (chain, first.program.map(|program| commands(&[program])).or(comment))
        }
        (None, None) => return found,
    };
    // `[commands]` settles the script only where nothing but programs stands in the way.
    let programs: Option<Vec<&str>> = open.iter().map(|open| open.program).collect();
    let settle = programs.filter(|_| too_many.is_none()).map(|programs| commands(&programs)).or_else(|| id.map(gate));
    Classification { needs: Needs::Unknown, chain, settle, remedy, ..found }
}

/// The comment at an unknown's place, or at a call of a wrapper on the way to it.
fn settling<'c>(
    search: &Search<'_>,
    comments: &'c Comments,
    visit: SearchVisit<'_>,
) -> Option<(String, &'c NeedsComment)> {
    let mut steps = search.graph.steps(visit.edge);
    if steps.iter().any(|step| step.file.is_empty()) {
        steps = search.chain(visit).into_iter().rev().take(1).collect();
    }
    steps.into_iter().rev().find_map(|ChainStep { file, line, .. }| {
        needs::covering(&comments.of(search.graph, &file).0, line).map(|comment| (file, comment))
    })
}

fn key(name: &str) -> String {
    let is_bare = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    if is_bare { name.to_owned() } else { serde_json::Value::from(name).to_string() }
}

fn commands(programs: &[&str]) -> String {
    let distinct = programs.iter().enumerate().filter(|&(at, program)| !programs[..at].contains(program));
    distinct.fold("[commands]".to_owned(), |lines, (_, program)| format!("{lines}\n{} = \"headless\"", key(program)))
}

/// The config lines that settle one script.
pub fn gate(id: &str) -> String {
    format!("[gates.{}]\nneeds = \"headless\"\nreason = \"{NO_REASON}\"", key(id))
}
