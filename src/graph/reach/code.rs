//! The edges of JavaScript: what a module, a function or a call loads and starts.

use super::{Edges, Node};
use crate::graph::effects::{Action, Effect};
use crate::graph::eval::{Command, File, Loader, LoaderKind, Spawn};
use crate::graph::sources::FileId;
use crate::graph::targets::Target;
use crate::model::{Span, path, pattern};
use crate::project::{LoadMode, glob};
use crate::shell::Process;
use crate::syntax::{CallId, Dialect, FunctionId, Import, TOP_LEVEL};

impl<'g> Edges<'g> {
    /// Parses a file, and makes it the place of the steps that follow.
    pub(super) fn open(&mut self, id: FileId) -> Option<File<'g>> {
        self.file = if self.graph.is_inline(id) { String::new() } else { self.graph.path(id).to_owned() };
        self.graph.parsed(id).inspect_err(|reason| self.unknown(format!("cannot be read: {reason}"))).ok().map(File)
    }

    pub(super) fn at(&mut self, file: File<'_>, span: Span) {
        self.line = file.line(span);
    }

    pub(super) fn import_target(&self, file: File<'_>, import: &Import) -> Target {
        self.graph.aliased_target(
            &file.path,
            &import.specifier,
            if import.is_require { LoadMode::Require } else { LoadMode::Import },
        )
    }

    pub(super) fn module(&mut self, id: FileId) {
        let Some(file) = self.open(id) else { return };
        for import in file.module.imports.iter().filter(|import| !import.is_elided) {
            let target = self.import_target(file, import);
            let is_type = |name: &crate::syntax::ImportedName| name.name.starts_with(char::is_uppercase);
            let has_known_types =
                matches!(&target, Target::Guarded(name) if self.graph.guarded.has_only_lowercase_values(name));
            if !(file.module.has_types
                && has_known_types
                && !import.names.is_empty()
                && import.names.iter().all(is_type))
            {
                self.at(file, import.span);
                self.load(target, "imports", None, false);
            }
        }
        self.add(Node::Function(id, TOP_LEVEL), None, None);
    }

    /// The edges for loading `target`, and with `uses_all` for using all that it exports.
    pub(super) fn load(&mut self, target: Target, verb: &str, process: Option<&Process>, uses_all: bool) {
        match target {
            Target::File(id) if self.graph.is_guard(self.graph.path(id)) => self.browser(format!("{verb} the guard")),
            Target::File(id) if self.graph.is_inert(id) => {}
            Target::File(id) => {
                let step = || Some(format!("{verb} {}", self.graph.path(id)));
                let (module, exports) = (step(), step());
                self.add(Node::Module(id), process, module);
                if uses_all {
                    self.add(Node::Export { file: id, path: Vec::new(), is_called: false }, process, exports);
                }
            }
            Target::Guarded(name) => self.browser(format!("{verb} {name}")),
            Target::Driver(name) => self.browser(format!("{verb} {name}, which drives a browser")),
            Target::Partial(name, _) if uses_all => self.browser(format!("{verb} {name}, which can start a browser")),
            Target::Partial(..) | Target::Harmless(_) => {}
            Target::Missing(name) => {
                self.unknown(format!("{verb} {}, which is not there and has no known source", self.graph.shown(&name)))
            }
            Target::Unbounded => self.unknown(format!("{verb} a module that cannot be determined")),
        }
    }

    pub(super) fn function(&mut self, id: FileId, function: FunctionId) {
        let Some(file) = self.open(id) else { return };
        self.uses_of(file, function);
        for &call in &file.0.module[function].calls {
            self.call(file, call, None);
        }
    }

    pub(super) fn escaped(&mut self, id: FileId, wrapper: FunctionId) {
        let Some(file) = self.open(id) else { return };
        for &call in self.graph.wrapped(file, wrapper).iter() {
            self.call(file, call, Some(wrapper));
        }
    }

    /// A call's own effects, or with `wrapper` those that it leaves to that function's callers.
    fn effects<'a>(
        &self,
        file: File<'a>,
        call: CallId,
        wrapper: Option<FunctionId>,
        process: Option<&'a Process>,
    ) -> Vec<Effect<'a>>
    where
        'g: 'a,
    {
        let mut effects = self.graph.effects(file, call, process);
        effects.retain(|effect| wrapper == effect.wrapper().and(effect.open_functions().last()));
        effects
    }

    fn call(&mut self, file: File<'g>, call: CallId, wrapper: Option<FunctionId>) {
        let effects = self.effects(file, call, wrapper, None);
        if effects.iter().any(|effect| effect.trace.is_contextual || matches!(effect.action, Action::Spawn { .. })) {
            return self.add(Node::Call(file.id, call, wrapper), None, None);
        }
        for effect in &effects {
            self.effect(effect, None);
        }
    }

    pub(super) fn call_in_process(&mut self, id: FileId, call: CallId, wrapper: Option<FunctionId>, process: &Process) {
        let Some(file) = self.open(id) else { return };
        let effects = self.effects(file, call, wrapper, Some(process));
        for effect in &effects {
            self.effect(effect, Some(process));
        }
        if !effects.iter().any(|effect| effect.trace.is_from_outside && matches!(effect.action, Action::Load { .. })) {
            return;
        }
        // Arguments and data say where a load goes today. They cannot vouch for it, so they only ever add a browser.
        let sketch = Process::sketch(process.cwd.clone());
        for effect in self
            .effects(file, call, wrapper, Some(&sketch))
            .iter()
            .filter(|effect| matches!(effect.action, Action::Load { .. }))
        {
            self.effect(effect, Some(process));
        }
    }

    fn effect(&mut self, effect: &Effect<'_>, process: Option<&Process>) {
        let (file, call) = effect.calls[0];
        self.at(file, file.module[call].span);
        if effect.trace.is_exhausted {
            self.unknown("computes a target that is past the evaluator's limits".to_owned());
        }
        match (&effect.action, process) {
            (Action::Load { loader, specifiers }, _) => {
                for target in
                    specifiers.iter().flat_map(|specifier| self.load_targets(loader, specifier)).collect::<Vec<_>>()
                {
                    self.load(target, "loads", None, !is_followed_by_use(effect));
                }
            }
            (Action::Spawn(Spawn { commands, folders, variables }), Some(process)) => {
                let mut parent = process.with_args(&[]);
                variables.iter().for_each(|(name, value)| parent.set_variable(name, value));
                let processes = if folders.is_empty() {
                    vec![parent]
                } else {
                    folders.iter().map(|dir| parent.in_dir(dir)).collect()
                };
                for (process, command) in
                    processes.iter().flat_map(|process| commands.iter().map(move |command| (process, command)))
                {
                    match command {
                        Command::Words(words) => self.command(words, process, None),
                        Command::Line(text) => self.shell_text(text, process),
                    }
                }
            }
            (Action::Spawn { .. }, None) => {}
        }
    }

    pub(super) fn load_targets(&self, loader: &Loader, specifier: &str) -> Vec<Target> {
        let graph = self.graph;
        match loader.kind {
            LoaderKind::ToolGlob if specifier.starts_with('!') => Vec::new(),
            LoaderKind::ToolGlob => {
                let package =
                    graph.project.packages.nearest(path::parent(&loader.base)).map_or("", |package| &package.dir);
                let (dir, glob) =
                    specifier.strip_prefix('/').map_or((path::parent(&loader.base), specifier), |glob| (package, glob));
                let files = glob::files(&graph.project.index, dir, glob)
                    .into_iter()
                    .filter(|file| Dialect::of_path(file).is_some());
                files.map(|file| Target::File(graph.file_id(file))).collect()
            }
            _ if pattern::is_exact(specifier) && pattern::is_exact(&loader.base) => {
                vec![graph.aliased_target(&loader.base, specifier, loader.mode())]
            }
            _ => graph.targets(&loader.base, specifier, loader.mode()),
        }
    }
}

/// Whether the load's result is in plain sight, so that only the exports which the code goes on to use count.
pub(super) fn is_followed_by_use(effect: &Effect<'_>) -> bool {
    let is_glob = matches!(&effect.action, Action::Load { loader, .. } if loader.kind == LoaderKind::ToolGlob);
    effect.calls.len() == 1 && !is_glob && !effect.trace.is_contextual && effect.trace.open.is_empty()
}
