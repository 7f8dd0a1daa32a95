//! The loads and spawns that a call makes, directly or through wrappers.
//!
//! A wrapper is a function with a load or a spawn whose target depends on its parameters. That effect is evaluated
//! again for each caller, with the caller's arguments, and counts as the caller's.

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::eval::{Args, Command, Env, Evaluator, File, Item, Loader, Spawn, Trace, Value};
use super::sources::FileId;
use super::{Graph, lock};
use crate::model::{path, pattern};
use crate::project::package_of_path;
use crate::shell::{Process, programs};
use crate::syntax::{CallId, ExprId, ExprKind, FormSet, FunctionId, Module, TOP_LEVEL};

/// The most wrappers that are followed one around another. Past that, the parameters are wildcards.
const MAX_WRAPPERS: usize = 4;
/// A target that takes more steps than this is the work of a program, not of a wrapper, and callers are not asked about it.
const MAX_WRAPPER_STEPS: u32 = 600;
/// The same for the lint, whose wrappers only pass a name on.
const MAX_LINT_WRAPPER_STEPS: u32 = 120;
/// What it takes to read a parameter, one of its members or its default.
const STEPS_TO_HAND_ON: usize = 6;
/// The most loops around a call whose elements are taken one by one.
const MAX_SPLIT_LOOPS: usize = 3;

pub enum Action {
    Load { loader: Loader, specifiers: Vec<String> },
    Spawn(Spawn),
}

impl Action {
    /// Whether it starts only programs that run nothing else, whatever their arguments.
    fn only_reads(&self) -> bool {
        let reads = |command: &Command| match command {
            Command::Words(words) => words.split_first().is_some_and(|(program, args)| {
                program == "git" && programs::actions(program, args) == Some(Vec::new())
            }),
            Command::Line(_) => false,
        };
        matches!(self, Self::Spawn(spawn) if spawn.commands.iter().all(reads))
    }

    /// Whether a caller's arguments could make it the load of a package. Through `wrappers` wrappers only a name that is
    /// handed on as it is counts, since nearly any function of a build tool ends in some load of some path.
    fn may_name_package(&self, wrappers: usize, steps: u32) -> bool {
        let Self::Load { specifiers, .. } = self else { return false };
        let builds_path =
            specifiers.iter().any(|specifier| !pattern::is_exact(specifier) && specifier != pattern::ANY_TEXT);
        let is_open = |specifier: &String| {
            let stem = path::without_extension(path::file_name(specifier));
            let is_name = match wrappers {
                0 => !pattern::is_exact(stem) || stem == "index",
                _ => !builds_path && steps as usize <= STEPS_TO_HAND_ON * (wrappers + 1),
            };
            let lacks_package = package_of_path(specifier).is_some_and(|(name, _)| !pattern::is_exact(name));
            !pattern::is_exact(specifier) && (is_name || lacks_package)
        };
        specifiers.iter().any(is_open)
    }
}

pub struct Effect<'a> {
    pub action: Action,
    /// The calls that lead to it: the outermost first, the load or spawn itself last.
    pub calls: Vec<(File<'a>, CallId)>,
    pub trace: Trace<'a>,
}

/// The calls that lead to an effect, in a form that can be kept.
pub type Route = Vec<(FileId, CallId)>;

impl Effect<'_> {
    pub fn route(&self) -> Route {
        self.calls.iter().map(|(file, call)| (file.id, *call)).collect()
    }

    /// The functions around the outermost call, innermost first, whose callers can say more about this effect.
    pub fn open_functions(&self) -> impl Iterator<Item = FunctionId> {
        let (file, call) = self.calls[0];
        file.0.module.functions_around(call).filter(move |&function| self.trace.open.contains(&(file, function)))
    }

    /// The function whose callers take this effect over, if any do.
    pub fn wrapper(&self) -> Option<FunctionId> {
        self.open_functions().next().filter(|_| self.calls.len() <= MAX_WRAPPERS)
    }
}

/// What a call's function turned out to be, without knowing any caller.
#[derive(Default)]
pub struct Callees {
    /// It may be a loader or a spawner.
    pub is_site: bool,
    /// Every possibility is one of the repo's own functions.
    pub is_traced: bool,
    /// One of its arguments is a loader or a spawner.
    hands_on_site: bool,
    /// None stands for the call's own file.
    functions: Vec<(Option<FileId>, FunctionId)>,
}

type CallList = Arc<[CallId]>;

/// What is known of one file's calls. No entry depends on the order in which they were asked for.
pub struct Calls {
    callees: Vec<OnceLock<Callees>>,
    /// By function, and by how many further wrappers may lie between it and the site.
    wrapped: Mutex<FxHashMap<(FunctionId, usize), CallList>>,
}

impl Calls {
    pub fn new(module: &Module) -> Self {
        Self { callees: module.calls.iter().map(|_| OnceLock::new()).collect(), wrapped: Mutex::default() }
    }

    pub fn forget_wrappers(&self) {
        lock(&self.wrapped).clear();
    }
}

/// The calls that are under way, each with the environment that it is evaluated in.
type Way<'a> = Vec<(File<'a>, CallId, Env<'a>)>;

impl Graph {
    pub(super) fn callees<'a>(&'a self, file: File<'a>, call: CallId) -> &'a Callees {
        file.0.calls.callees[call.0 as usize].get_or_init(|| {
            let mut eval = Evaluator::for_callees(self);
            let (callee, _) = eval.callee(file, call, &Env::default());
            let callee = callee.defined().keep(|item| !matches!(item, Item::Assigned(..)));
            let functions = callee
                .items()
                .iter()
                .filter_map(Item::function)
                .map(|(own, function, _)| ((own != file).then_some(own.id), function));
            let functions: Vec<_> = functions.collect();
            let is_traced = !functions.is_empty() && functions.len() == callee.items().len();
            let may_hold_site = self.forms == FormSet::Loads || self.is_hot(file.id);
            let hands_on_site = may_hold_site && !eval.handed_on(file, call, &Env::default()).is_empty();
            Callees { is_site: callee.items().iter().any(Item::is_site), is_traced, hands_on_site, functions }
        })
    }

    /// The effects of a call, where nothing is known of who called the functions around it.
    pub(super) fn effects<'a>(&'a self, file: File<'a>, call: CallId, process: Option<&'a Process>) -> Vec<Effect<'a>> {
        self.effects_within(file, call, process, MAX_WRAPPERS)
    }

    /// The effects that lie at the end of one `route`.
    pub(super) fn effects_along<'a>(&'a self, route: &[(FileId, CallId)], process: &'a Process) -> Vec<Effect<'a>> {
        let mut effects = Vec::new();
        if let Some(&(id, call)) = route.first()
            && let Ok(file) = self.parsed(id)
        {
            let mut way = vec![(File(file), call, Env::default())];
            self.follow(&mut Evaluator::new(self, Some(process)), &mut way, Some(route), MAX_WRAPPERS, &mut effects);
        }
        effects
    }

    fn effects_within<'a>(
        &'a self,
        file: File<'a>,
        call: CallId,
        process: Option<&'a Process>,
        wrappers: usize,
    ) -> Vec<Effect<'a>> {
        let mut effects = Vec::new();
        if self.may_have_effects(file, call, wrappers) {
            let mut way = vec![(file, call, Env::default())];
            self.follow(&mut Evaluator::new(self, process), &mut way, None, wrappers, &mut effects);
        }
        effects
    }

    fn may_have_effects<'a>(&'a self, file: File<'a>, call: CallId, wrappers: usize) -> bool {
        let callees = self.callees(file, call);
        let wraps = |&(own, function): &(Option<FileId>, FunctionId)| {
            let own = own.map_or(Some(file), |id| self.parsed(id).ok().map(File));
            own.is_some_and(|own| !self.wrapped_within(own, function, wrappers - 1).is_empty())
        };
        callees.is_site || wrappers > 0 && (callees.hands_on_site || callees.functions.iter().any(wraps))
    }

    /// The calls in a function whose effects its callers take over.
    pub(super) fn wrapped<'a>(&'a self, file: File<'a>, function: FunctionId) -> CallList {
        self.wrapped_within(file, function, MAX_WRAPPERS - 1)
    }

    fn wrapped_within<'a>(&'a self, file: File<'a>, function: FunctionId, wrappers: usize) -> CallList {
        if !file.module[function].may_wrap() {
            return CallList::default();
        }
        if let Some(calls) = lock(&file.calls.wrapped).get(&(function, wrappers)) {
            return calls.clone();
        }
        let module = &file.0.module;
        // An inner function that is only called has its callers in here, and they stand for it.
        let belongs = |effect: &Effect<'_>| {
            let mut open = effect.open_functions();
            open.find(|&inner| inner == function || module[inner].is_only_called) == Some(function)
        };
        let calls = module[function].all_calls.clone().map(CallId).filter(|&call| {
            self.may_matter(file, call) && self.effects_within(file, call, None, wrappers).iter().any(belongs)
        });
        let calls: CallList = calls.collect();
        lock(&file.calls.wrapped).insert((function, wrappers), calls.clone());
        calls
    }

    /// Follows the last call of `way` to its effects: all of them, or those of one `route`.
    fn follow<'a>(
        &'a self,
        eval: &mut Evaluator<'a>,
        way: &mut Way<'a>,
        route: Option<&[(FileId, CallId)]>,
        wrappers: usize,
        effects: &mut Vec<Effect<'a>>,
    ) {
        let Some((file, call, env)) = way.last().cloned() else { return };
        let is_handed = way[..way.len() - 1].iter().any(|&(file, call, _)| self.callees(file, call).hands_on_site);
        let may_hand_on = is_handed || self.callees(file, call).hands_on_site;
        let handed = if may_hand_on { eval.handed_on(file, call, &env) } else { Value::default() };
        let (callee, args) =
            if handed.is_empty() { eval.seek_callee(file, call, &env) } else { eval.receiver(file, call, &env) };
        let is_route_end = route.is_none_or(|route| route.len() == way.len());
        let is_site = is_route_end && (is_handed || self.callees(file, call).is_site);
        if is_route_end && callee.items().iter().any(Item::may_call_unseen) {
            effects.extend(handed.items().iter().filter_map(|site| out_of_sight(way, site)));
        }
        for item in callee.items() {
            if is_site && item.is_site() {
                split(eval, way, item, &args, MAX_SPLIT_LOOPS, effects);
            }
            let Some((own, function, closure)) = item.function().filter(|_| wrappers > 0) else { continue };
            let env = eval.enter(own, function, closure, args.clone());
            // Any call of a function that is handed a site may be a call of that site.
            let inner_calls = if handed.is_empty() {
                self.wrapped_within(own, function, wrappers - 1)
            } else {
                own.want_span(own.module[function].span);
                own.module[function].all_calls.clone().map(CallId).collect()
            };
            for &inner in inner_calls.iter() {
                // A recursive call repeats what the first call does.
                let is_repeat = way.iter().any(|step| (step.0, step.1) == (own, inner));
                let is_on_route = route.is_none_or(|route| route.get(way.len()) == Some(&(own.id, inner)));
                if !is_repeat && is_on_route && effects.len() < MAX_EFFECTS {
                    way.push((own, inner, env.clone()));
                    self.follow(eval, way, route, wrappers - 1, effects);
                    way.pop();
                }
            }
        }
        if let Some(last) = effects.get_mut(MAX_EFFECTS - 1) {
            last.trace.is_exhausted = true;
        }
    }
}

/// The most effects that are collected for one call.
const MAX_EFFECTS: usize = 4096;

/// What a site may do once it is handed to code that cannot be read: anything.
fn out_of_sight<'a>(way: &Way<'a>, site: &Item<'a>) -> Option<Effect<'a>> {
    let anything = vec![pattern::ANY_TEXT.to_owned()];
    let action = match site {
        Item::Loader(loader) => Action::Load { loader: loader.clone(), specifiers: anything },
        Item::Spawner(..) => Action::Spawn(Spawn { commands: vec![Command::Words(anything)], ..Spawn::default() }),
        _ => return None,
    };
    Some(Effect { action, calls: calls_of(way), trace: Trace::default() })
}

fn calls_of<'a>(way: &Way<'a>) -> Vec<(File<'a>, CallId)> {
    way.iter().map(|step| (step.0, step.1)).collect()
}

/// Evaluates a site. Where it reads the element of a loop around it, it does so for one element at a time: then the
/// program and the arguments of a table's row stay together, and rows that the loop skips are left out.
fn split<'a>(
    eval: &mut Evaluator<'a>,
    way: &Way<'a>,
    site: &Item<'a>,
    args: &Args<'a>,
    loops: usize,
    effects: &mut Vec<Effect<'a>>,
) {
    // The further a call is from its site, the less likely it is that its arguments say anything about that site.
    let allowed = [None, Some(8000), Some(1500)].get(way.len() - 1).copied().unwrap_or(Some(600));
    let ((action, mut trace), steps) = eval.metered(allowed, |eval| eval.traced(|eval| action(eval, way, site, args)));
    let asks_callers = match eval.is_for_lint() {
        true => steps <= MAX_LINT_WRAPPER_STEPS && action.may_name_package(way.len() - 1, steps),
        false => steps <= MAX_WRAPPER_STEPS,
    };
    let is_around = |(file, element, value): &&(File<'a>, ExprId, Value<'a>)| {
        let span = file.module[*element].span;
        value.items().len() > 1
            && way.iter().any(|(own, call, _)| own == file && span.contains(file.module[*call].span))
    };
    // `spawn(a ? x : y, a ? p : q)` runs `x p` or `y q`, and nothing else.
    let has_programs =
        steps <= MAX_WRAPPER_STEPS && matches!(&action, Action::Spawn(spawn) if spawn.commands.len() > 2);
    let flag = trace
        .flags
        .first()
        .filter(|_| has_programs)
        .map(|&(file, flag)| (file, flag, [true, false].map(Item::Bool).into_iter().collect()));
    match trace.elements.iter().find(is_around).or(flag.as_ref()).filter(|_| loops > 0) {
        Some((file, element, value)) => {
            let first = effects.len();
            for item in value.items() {
                eval.pinned((*file, *element, item.clone().into()), |eval| {
                    if effects.len() < MAX_EFFECTS
                        && !eval.metered(Some(MAX_WRAPPER_STEPS), |eval| is_ruled_out(eval, way)).0
                    {
                        split(eval, way, site, args, loops - 1, effects);
                    }
                });
            }
            // The list itself is not evaluated again, so what it depends on is added here.
            let open = if asks_callers { trace.open.clone() } else { Vec::new() };
            let of_list = Trace { open, origins: Vec::new(), elements: Vec::new(), ..trace.clone() };
            effects[first..].iter_mut().for_each(|effect| effect.trace.absorb(&of_list));
        }
        None if action.only_reads() => {}
        None => {
            if !asks_callers {
                trace.open.clear();
            }
            effects.push(Effect { action, calls: calls_of(way), trace });
        }
    }
}

fn action<'a>(eval: &mut Evaluator<'a>, way: &Way<'a>, site: &Item<'a>, args: &Args<'a>) -> Action {
    match (site, way.last()) {
        (Item::Loader(loader), Some((file, ..))) => {
            // A loader that was imported has no file of its own.
            let loader = if loader.base.is_empty() {
                Loader { base: file.path.as_str().into(), ..loader.clone() }
            } else {
                loader.clone()
            };
            Action::Load { specifiers: eval.specifiers(&loader, args), loader }
        }
        (Item::Spawner(convention, preset), Some((file, call, _))) => {
            let mut spawn = eval.spawn(*convention, preset.as_deref(), args, file.module[*call].style);
            if spawn.folders.is_empty() {
                spawn.folders = moved_to(eval, *file, *call);
            }
            Action::Spawn(spawn)
        }
        _ => Action::Spawn(Spawn::default()),
    }
}

/// The folders that `process.chdir`, zx's `cd` or Bun's `` $`…`.cwd() `` may have given a spawn.
fn moved_to<'a>(eval: &mut Evaluator<'a>, file: File<'a>, spawn: CallId) -> Vec<String> {
    let module = &file.0.module;
    let site = &module[spawn];
    let mut folders = Vec::new();
    let mut is_certain = false;
    for call in module.calls.iter().filter(|call| call.args.len() == 1) {
        let is_before = call.span.start < site.span.start;
        let applies = match (module.named_member(call.callee), module.kind(call.callee)) {
            (Some((_, "cwd")), _) => call.span.start == site.span.start,
            (Some((_, "chdir" | "cd")), _) => true,
            (_, ExprKind::Global(name)) => &**name == "cd",
            (_, &ExprKind::Binding(binding)) => matches!(&*module[binding].name, "cd" | "chdir"),
            _ => false,
        };
        let is_same_function = call.function == site.function;
        if applies && (call.span.start <= site.span.start || !is_same_function) {
            is_certain |=
                call.span.start == site.span.start || is_before && (is_same_function || call.function == TOP_LEVEL);
            folders.extend(eval.eval(file, call.args[0], &Env::default()).texts().iter().map(|dir| dir.to_string()));
        }
    }
    if !is_certain && !folders.is_empty() {
        folders.push(".".to_owned());
    }
    folders
}

/// Whether a test on the way fails for the elements that are held now.
fn is_ruled_out<'a>(eval: &mut Evaluator<'a>, way: &Way<'a>) -> bool {
    way.iter().any(|(file, call, env)| {
        let module = &file.0.module;
        let mut conditions = std::iter::successors(module[*call].condition, |&inner| module[inner].outer);
        conditions.any(|id| {
            let (answer, trace) = eval.traced(|eval| eval.decide(*file, module[id].test, env));
            trace.is_particular && answer == Some(!module[id].holds)
        })
    })
}
