//! The edges of JavaScript: where an effect leads in one process.

use rustc_hash::FxHashSet;

use super::evaluated::{evaluated, evaluates_own_name, in_data_url};
use super::paths::{has_open_path, module_at, places, places_read, plugins};
use super::process::{Launch, fill, fill_without, runtime};
use crate::detect::modules::{FileSpan, Resolved, Role, Target, View};
use crate::detect::pattern;

use crate::detect::reach::Linked;
use crate::detect::shell::{Process, ProcessNote};
use crate::detect::summary::{CommandLine, Effect, EffectKind, Procedure, Program, started};
use crate::detect::syntax::Convention;
use crate::detect::tools::{self, Absent, Picker, ToolContext, ToolNode};
use crate::detect::values::fold::{self, load_targets, sketch};
use crate::detect::values::library::FileUse;
use crate::detect::values::lists;
use crate::detect::values::made::Code;
use crate::detect::values::term::{Input, Kind, LoaderKind, Term};
use crate::model::{ChainStep, Memo, path};

/// Where an effect leads.
pub enum Lead {
    /// To a function of the same program.
    Function(Procedure, Option<ChainStep>),
    Edge(tools::ToolEdge),
}

/// What many effects and processes have in common.
#[derive(Default)]
pub struct Memos {
    /// The edges of a command in a process, with whether reads are among them. Their first steps have no place yet.
    spawns: Memo<(CommandLine, Process, bool), Vec<tools::ToolEdge>>,
    /// Whether a loader and a specifier may lead anywhere, by resolution and folder.
    unbounded: Memo<(Term, Term, u32, String), bool>,
}

/// A program in one process.
pub struct ProgramRun<'r, 'a> {
    pub view: View<'a>,
    pub context: ToolContext<'r>,
    /// None where the effects are those of one file, in a program that is too large to be followed.
    pub program: Option<&'r Program>,
    pub launch: &'r Launch,
    pub process: &'r Process,
    /// What the test that runs has replaced.
    pub mocks: &'r [Target],
    pub memos: &'r Memos,
    /// The files that the program makes, and those that a generator of an absent one does.
    pub outputs: &'r dyn Fn(&Absent, &Effect) -> Vec<tools::MadeFile>,
}

/// Code without a file gets an empty name, and so the place of the step before it.
pub fn step_at(view: &View<'_>, place: FileSpan, step: String) -> ChainStep {
    let file = if view.modules().is_inline(place.file) { "" } else { view.modules().path(place.file) };
    ChainStep { file: file.to_owned(), line: view.source(place.file).map_or(1, |source| source.line(place.span)), step }
}

/// A declaration "imports" the specifier at a place, and a call "loads" it.
pub fn verb_at(view: &View<'_>, specifier: FileSpan) -> &'static str {
    let before = view.source(specifier.file).map_or("", |source| &source.text[..specifier.span.start as usize]);
    if before.trim_end().ends_with('(') { "loads" } else { "imports" }
}

/// Whether an effect leads to the same places in every process.
pub fn is_fixed(effect: &Effect) -> bool {
    !matches!(
        effect.action,
        EffectKind::Spawn(_)
            | EffectKind::Load { .. }
            | EffectKind::Read { .. }
            | EffectKind::Write { .. }
            | EffectKind::Import(Target::Missing(_))
    ) && effect.condition.inputs().next().is_none()
}

/// Whether a spawn hands on, or builds on, what its own process was given.
pub fn is_derived(effect: &Effect) -> bool {
    effect.terms()[1..]
        .iter()
        .flat_map(Term::inputs)
        .any(|input| matches!(input, Input::Arguments | Input::Variable(_)))
}

impl ProgramRun<'_, '_> {
    pub fn leads(&self, effect: &Effect) -> Vec<Lead> {
        if effect.levels().any(|level| self.mocks.contains(&Target::File(level.trail.place.file))) {
            return Vec::new();
        }
        let mut view = self.view.clone();
        let mut terms = fill(&view, &effect.terms(), self.process, self.launch);
        // Code that was not read may have changed the arguments or the variables on which a condition depends.
        if self.program.is_none() && effect.condition.inputs().any(|input| *input != Input::MainModule) {
            terms[0] = Term::unknown();
        }
        let mut leads = Vec::new();
        let mut seen = FxHashSet::default();
        for case in fold::split(&mut view, terms, &|_, _| true)
            .into_iter()
            .filter(|case| case[0].truth() != Some(false) && seen.insert(case[1..].to_vec()))
        {
            let (limit, first) = (case[1..].iter().find_map(Term::limit), leads.len());
            let filled = effect.with_terms(case);
            self.add_leads(&filled, effect, &mut leads);
            for lead in leads.split_off(first) {
                match lead {
                    Lead::Edge(edge) => {
                        let edges = tools::with_outputs(self.context, edge, |absent| (self.outputs)(absent, effect))
                            .into_iter();
                        leads.extend(edges.filter(|edge| !self.is_optional(effect, edge)).map(Lead::Edge));
                    }
                    lead => leads.push(lead),
                }
            }
            let runs_code = |lead: &Lead| {
                matches!(lead, Lead::Edge(tools::ToolEdge { to: ToolNode::Code(_) | ToolNode::ShellFile(_), .. }))
            };
            if self.may_run_other_code(&filled) && leads[first..].iter().any(runs_code) {
                let step =
                    Some(step_at(&self.view, effect.origin(), "runs a file that cannot be determined".to_owned()));
                leads.push(Lead::Edge(tools::ToolEdge { to: ToolNode::Unknown(None), process: None, step }));
            }
            for lead in &mut leads[first..] {
                if let (
                    Lead::Edge(tools::ToolEdge {
                        to: ToolNode::Unknown(None) | ToolNode::Absent(_),
                        step: Some(step),
                        ..
                    }),
                    Some(limit),
                ) = (lead, limit)
                {
                    step.step += &format!(", since it {}", limit.reason());
                }
            }
            if let Some(package) = self.library_of(effect) {
                let doubts = leads[first..].iter_mut().filter_map(|lead| match lead {
                    Lead::Edge(edge) if is_undetermined(edge) => Some(edge),
                    _ => None,
                });
                for edge in doubts {
                    edge.to = ToolNode::Picks(Picker::Library { package });
                    edge.process = Some(Process::new(self.process.cwd.clone()));
                }
            }
        }
        leads
    }

    /// Whether an edge leads to an absent module that the code runs only if it is there: `if (existsSync(file)) import(file)`.
    fn is_optional(&self, effect: &Effect, edge: &tools::ToolEdge) -> bool {
        let ToolNode::Absent(Absent::Module { path, .. }) = &edge.to else { return false };
        let condition = fill_without(&self.view, &effect.condition, self.process, self.launch, path);
        !self.context.notes_reads && condition.truth() == Some(false)
    }

    /// The package whose load an effect is, if the repo publishes it and the process runs in a package that uses it: one that
    /// depends on it, or an example inside it. Such a load is for the user's configs and plugins, as it is once installed.
    fn library_of(&self, effect: &Effect) -> Option<usize> {
        let (modules, project) = (self.view.modules(), &self.view.modules().project);
        let EffectKind::Load { specifier, .. } = &effect.action else { return None };
        let at = project.packages.around(path::parent(modules.path(effect.origin().file))).next()?;
        let (library, user) =
            (&project.packages.all[at], project.packages.nearest(project.index.relative(&self.process.cwd))?);

        let is_used = user.declares(library.name()?)
            || project.packages.at(&user.dir).is_some_and(|user| project.packages.published_behind(user).contains(&at))
            || user.dir != library.dir && path::strip_dir(&user.dir, &library.dir).is_some();
        let is_from_outside = specifier.inputs().any(|input| matches!(input, Input::Variable(_)));
        (library.is_published()
            && is_used
            && !is_from_outside
            && pattern::is_exact(&self.process.cwd)
            && !self.context.notes_reads)
            .then_some(at)
    }

    /// Whether code that was not read has a say in which file an effect runs. `./gates/${name}.mjs` is taken to stay in its
    /// folder, but not where `name` comes from such code.
    fn may_run_other_code(&self, effect: &Effect) -> bool {
        let has_unread_caller = self.program.is_none() && effect.trail.below.is_some();
        match &effect.action {
            EffectKind::Spawn(spawn) => self.launch.may_have_changed || has_open_path(&spawn.args, has_unread_caller),
            EffectKind::Load { specifier, .. } => {
                has_unread_caller && specifier.texts().iter().any(|text| !pattern::is_exact(text))
            }
            _ => false,
        }
    }

    fn add_leads(&self, filled: &Effect, effect: &Effect, leads: &mut Vec<Lead>) {
        let step = |text: String| step_at(&self.view, effect.origin(), text);
        let end = |to, text: String| Lead::Edge(tools::ToolEdge { to, process: None, step: Some(step(text)) });
        match &filled.action {
            EffectKind::Enter(function) => leads.push(Lead::Function(*function, None)),
            EffectKind::Import(Target::Missing(specifier)) if path::is_relative(specifier) => {
                let from = self.view.modules().project.index.absolute(self.view.modules().path(effect.origin().file));
                let (place, verb) =
                    (path::resolve(path::parent(&from), specifier), verb_at(&self.view, effect.origin()));
                self.absent(Target::Missing(specifier.clone()), verb, &place, effect, leads);
            }
            EffectKind::Load { specifier, .. } if let Some(all) = in_data_url(specifier) => {
                self.evaluate(&all, effect, leads)
            }
            EffectKind::Spawn(spawn) if let Some(all) = evaluated(spawn) => self.evaluate(&all, effect, leads),
            EffectKind::Write { how: FileUse::Bundles, .. } => {}
            EffectKind::Write { paths, .. } => leads.extend(paths.texts().iter().map(|path| {
                end(
                    ToolNode::Touches(self.process.locate(path)),
                    format!("changes {}", self.view.modules().shown(path)),
                )
            })),
            EffectKind::Import(target) => {
                self.load(target.clone(), verb_at(&self.view, effect.origin()), true, effect, leads)
            }
            EffectKind::Implies(file) => self.load(Target::File(*file), "runs", false, effect, leads),
            EffectKind::Load { loader, specifier, place } => {
                let &Kind::Loader(kind) = loader.kind() else { return };
                let specifier = if kind == LoaderKind::Plugin { plugins(specifier) } else { specifier.clone() };
                if specifier.is_never() && kind == LoaderKind::Plugin {
                    return;
                }
                let mut has_places = false;
                for target in load_targets(&self.view, loader, &specifier) {
                    let is_load = |load: &Linked| load.place == *place && load.target == target;
                    let is_linked = self.program.is_some_and(|program| program.links.iter().any(is_load));
                    let is_absent = matches!(target, Target::Missing(_) | Target::Unbounded);
                    if is_absent && has_places {
                        continue;
                    }
                    let places = if is_absent { places(loader, &specifier, module_at) } else { Vec::new() };
                    match &places[..] {
                        // Each specifier is a path, so nothing else is meant.
                        all if all.len() == specifier.texts().len() && kind != LoaderKind::Glob => {
                            has_places = true;
                            let is_meant = |place: &&String| all.len() == 1 || !self.is_there(place);
                            all.iter()
                                .filter(is_meant)
                                .for_each(|place| self.absent(target.clone(), "loads", place, effect, leads));
                        }
                        _ => self.load(target, "loads", is_linked, effect, leads),
                    }
                }
                // A file that it matched may have been deleted, and data is no target.
                for place in self
                    .context
                    .notes_reads
                    .then(|| places(loader, &specifier, tools::place_of_glob))
                    .into_iter()
                    .flatten()
                {
                    leads.push(end(
                        ToolNode::Reads(place.clone()),
                        format!("loads {}", self.view.modules().shown(&place)),
                    ));
                }
                // Variables and data say where a load goes today. They cannot vouch for it.
                if let EffectKind::Load { loader, specifier, .. } = &effect.action
                    && (kind != LoaderKind::Plugin || !specifier.any(&|given| *given.kind() == Kind::Record))
                    && specifier
                        .inputs()
                        .any(|input| !matches!(input, Input::Folder | Input::Runtime | Input::Arguments))
                {
                    let is_unbounded = || {
                        let [loader, specifier] =
                            [loader, specifier].map(|term| sketch(&mut self.view.clone(), term, &self.process.cwd));
                        load_targets(&self.view, &loader, &specifier).contains(&Target::Unbounded)
                    };
                    let key = (loader.clone(), specifier.clone(), self.view.number, self.process.cwd.clone());
                    if *self.memos.unbounded.get(key, is_unbounded) {
                        self.load(Target::Unbounded, "loads", false, effect, leads);
                    }
                }
            }
            EffectKind::Spawn(spawn) if spawn.convention == Convention::WebView => {
                leads.push(end(ToolNode::Browser, "opens a Bun.WebView".into()))
            }
            EffectKind::Spawn(spawn) => {
                if evaluates_own_name(&self.view, effect.origin(), spawn) {
                    leads.push(end(ToolNode::Unknown(None), "evaluates code that uses a name of this file".into()));
                }
                let ChainStep { file, line, .. } = step(String::new());
                for child in started(spawn, runtime(self.process)) {
                    let mut parent = self.process.with_args(&[]);
                    if !child.inherits_variables || self.program.is_none_or(|program| program.may_change_environment) {
                        parent.doubt_variables(|_| true);
                    }
                    // `const { SKIP, ...env } = process.env` looks like a full copy, so a variable that the file names may be gone.
                    let text = self.view.source(effect.origin().file).map_or("", |source| &source.text);
                    parent.doubt_variables(|name| text.contains(name));
                    if child.has_loose_arguments {
                        parent.set_note(ProcessNote::LooseArguments, "");
                    }
                    for (name, value) in &child.variables {
                        // A variable that nothing has set may be anything too, and fewer processes have to be told apart.
                        match value.starts_with(pattern::ANY) && !value.contains('.') && name != "NODE_OPTIONS" {
                            true => parent.remove_variable(name),
                            false => parent.set_variable(name, value),
                        }
                    }
                    for (process, command) in child
                        .folders
                        .iter()
                        .flat_map(|dir| child.commands.iter().map(|command| (parent.in_dir(dir), command)))
                    {
                        let given = borrowed(command);
                        let key = (command.clone(), process.clone(), self.context.notes_reads);
                        let edges =
                            self.memos.spawns.get(key, || tools::spawn_edges(self.context, ("", 1), given, &process));
                        leads.extend(edges.iter().cloned().map(|mut edge| {
                            edge.step
                                .iter_mut()
                                .filter(|step| step.file.is_empty())
                                .for_each(|step| (step.file, step.line) = (file.clone(), line));
                            Lead::Edge(edge)
                        }));
                    }
                }
            }
            EffectKind::Read { paths, glob_options } => {
                for path in paths
                    .each(&mut |path| if *path.kind() == Kind::List { lists::elements(path) } else { path.clone() })
                    .texts()
                {
                    let text = format!("reads {}", self.view.modules().shown(&path));
                    let places = places_read(self.process, &path, glob_options.as_ref());
                    leads.extend(places.into_iter().map(|place| end(ToolNode::Reads(place), text.clone())));
                }
            }
            EffectKind::Launch { package, export } if &**export == "*" => {
                leads.push(end(ToolNode::Browser, format!("hands on {package}, which can start a browser")));
            }
            EffectKind::Launch { package, export } => {
                leads.push(end(ToolNode::Browser, format!("uses `{export}` from {package}, which starts a browser")))
            }
            EffectKind::Unreadable(reason) => {
                leads.push(end(ToolNode::Unknown(None), format!("cannot be read: {reason}")))
            }
            EffectKind::Lose(value) => {
                let what = if matches!(value.kind(), Kind::Loader(_)) { "a loader" } else { "a spawner" };
                leads
                    .push(end(ToolNode::Unknown(None), format!("hands {what} to code that guardlint does not follow")));
            }
            EffectKind::Call { .. } | EffectKind::Escape { .. } => {
                leads.push(end(ToolNode::Unknown(None), "calls a function that cannot be determined".into()))
            }
        }
    }

    fn is_there(&self, place: &str) -> bool {
        pattern::is_exact(place) && matches!(self.view.modules().resolve_entry(place), Resolved::File(_))
    }

    fn absent(&self, target: Target, verb: &str, place: &str, effect: &Effect, leads: &mut Vec<Lead>) {
        let ChainStep { file, line, .. } = step_at(&self.view, effect.origin(), String::new());
        let edges = tools::absent_edges(self.context, (&file, line), verb, target, place, self.process);
        leads.extend(edges.into_iter().map(Lead::Edge));
    }

    fn evaluate(&self, all: &[Code], effect: &Effect, leads: &mut Vec<Lead>) {
        let ChainStep { file, line, .. } = step_at(&self.view, effect.origin(), String::new());
        let edges = all.iter().flat_map(|code| tools::code_edges(self.context, (&file, line), code, self.process));
        leads.extend(edges.map(Lead::Edge));
    }

    /// Where the flow has not followed a module's exports from its load, all of them may be used.
    fn load(&self, target: Target, verb: &str, is_followed: bool, effect: &Effect, leads: &mut Vec<Lead>) {
        let step = |text| step_at(&self.view, effect.origin(), text);
        match target {
            _ if self.mocks.contains(&target) => {}
            Target::File(file)
                if let Some(&top) =
                    self.program.and_then(|program| program.top_levels.get(&file)).filter(|_| is_followed) =>
            {
                leads.push(Lead::Function(top, Some(step(format!("{verb} {}", self.view.modules().path(file))))));
            }
            // The flow has the exports of a package that it follows, and says itself which are used.
            Target::Partial(..)
                if is_followed && effect.terms()[1..].iter().all(|term| term.inputs().next().is_none()) => {}
            target => {
                let ChainStep { file, line, .. } = step(String::new());
                let edges =
                    tools::load_edges(self.context, (&file, line), verb, target, Role::Library, self.view.resolution);
                leads.extend(edges.into_iter().map(Lead::Edge));
            }
        }
    }
}

/// Whether an edge is to a module whose path or text cannot be determined, and not to a certain one that is absent.
fn is_undetermined(edge: &tools::ToolEdge) -> bool {
    matches!(edge.to, ToolNode::Unknown(None) | ToolNode::Absent(_))
        && edge.step.as_ref().is_some_and(|step| step.step.contains("cannot be determined"))
}

pub fn borrowed(command: &CommandLine) -> tools::SpawnedCommand<'_> {
    match command {
        CommandLine::Words(words) => tools::SpawnedCommand::Words(words),
        CommandLine::Line(text) => tools::SpawnedCommand::Line(text),
    }
}
