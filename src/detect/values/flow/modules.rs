//! A module's own nodes: its value, its `module` and `exports`, and its globals.

use super::build::Builder;
use super::builtins;
use super::graph::{ListPart, *};
use crate::detect::modules::{FileId, LoadMode, Target};
use crate::detect::reach::FileSlice;
use crate::detect::syntax::scan::Hit;
use crate::detect::syntax::{Body, Context, ExprKind, Operator, Source, Statement};
use crate::detect::values::library;
use crate::detect::values::term::{Input, Kind, NodeId, Op, Term};
use crate::model::Span;

/// What a module's value is, where `target` is imported or required.
pub fn module_value(b: &mut Builder<'_, '_>, target: &Target, is_require: bool) -> NodeId {
    match target {
        Target::File(file) if b.graph.view.is_guard(*file) && !b.graph.module(*file).is_read => UNKNOWN,
        Target::File(file) => {
            let Module { required, namespace, is_read, .. } = *b.graph.module(*file);
            if !is_read && b.graph[required].writes.is_empty() {
                leave_open(b, *file, UNREAD);
            }
            if is_require { required } else { b.graph[namespace].node }
        }
        Target::Harmless(name) | Target::Partial(name, _) | Target::Guarded(name) => b.constant(library::module(name)),
        Target::Data(file) if file.ends_with(".json") => {
            let value = json_value(b, file);
            if is_require { value } else { b.object(&[(None, value), (Some(FlowKey::Named("default")), value)]) }
        }
        _ => UNKNOWN,
    }
}

/// Has a module that is not read export `value` under every name.
pub fn leave_open(b: &mut Builder<'_, '_>, file: FileId, value: NodeId) {
    let Module { top, namespace, required, .. } = *b.graph.module(file);
    let mut b = Builder::new(b.graph, top, Span::default(), Context::default());
    b.define(namespace, None, value);
    b.assign(required, Change::Assign, value);
}

/// All importers of a JSON file get the same object, so each sees what another writes to it.
fn json_value(b: &mut Builder<'_, '_>, file: &str) -> NodeId {
    if let Some(&known) = b.graph.json.get(file) {
        return known;
    }
    let mut b = Builder::new(b.graph, RUNTIME, Span::default(), Context::default());
    let name = b.constant(Term::text(file));
    let json = b.fold(Op::Library("json:import".into()), &[name], &[]);
    let value = builtins::data(&mut b, json);
    b.graph.json.insert(file.to_owned(), value);
    value
}

/// Gives a module its `module` and `exports`, and says what `import` and `require` get from it.
pub fn set_up<'a>(b: &mut Builder<'_, 'a>, file: FileId, source: &Source, body: &Body) {
    let module = b.graph.module(file);
    let (namespace, required) = (module.namespace, module.required);
    if body.is_es_module {
        let node = b.graph[namespace].node;
        b.assign(required, Change::Assign, node);
        if !source.text.contains("module.exports") {
            return;
        }
    }
    let is_replaced = replaces_exports(body);
    let is_member = |hit: &Hit| {
        source.text[..hit.at as usize].ends_with(['.', '"', '\''])
            && source.text[hit.at as usize..].starts_with("require")
    };
    let uses_require = source.loads().iter().any(is_member) || source.text.contains("module[");
    let (first, require) = (b.object(&[]), if uses_require { global(b, file, "require") } else { UNKNOWN });
    let parent = if uses_require { b.constant(Term::external("module:prototype")) } else { UNKNOWN };
    let properties = [("require", require), ("parent", parent), ("exports", first)];
    let module =
        b.object(&properties.map(|(key, value)| (Some(FlowKey::Named(key)), value))[..3 - usize::from(is_replaced)]);
    let exported = b.member(module, "exports");
    let exported = b.fold(Op::Keep(Operator::Coalesce), &[exported], &[exported]);
    b.assign(required, Change::Assign, exported);
    b.define(namespace, None, required);
    if !body.is_es_module {
        b.define(namespace, Some(FlowKey::Named("default")), required);
    }
    for (name, value) in [("module", module), ("exports", first), ("this", first)] {
        let variable = b.variable(if name == "this" { "" } else { name });
        b.assign(variable, Change::Initialize, value);
        b.graph.module(file).implicit.insert(name, variable);
    }
}

/// Whether a module always sets `module.exports`, and has stored nothing in the first one, which a cycle of imports could see.
fn replaces_exports(body: &Body) -> bool {
    let is_exports =
        |expr| body.named_member(expr).is_some_and(|(object, key)| key == "exports" && body.is_name(object, "module"));
    let decides = |statement: &Statement| {
        let &Statement::Assign { target, context, .. } = statement else { return None };
        match *body.kind(target) {
            _ if is_exports(target) => context.condition.is_none().then_some(true),
            ExprKind::Member(object, _) if is_exports(object) || body.is_name(object, "exports") => Some(false),
            _ => None,
        }
    };
    body.statements.iter().find_map(decides) == Some(true)
}

/// Whether a test such as `require.main === module` holds for the main module alone.
pub fn is_main_guard(b: &Builder<'_, '_>, source: &Source) -> bool {
    let (graph, file, text) = (&*b.graph, b.graph[b.function].file, &source.text[b.span.range()]);
    let mut variables =
        graph.enclosing(b.function).filter_map(|function| graph[function].body).flat_map(|body| &body.variables);
    // A module that an ES module imports has no parent either.
    let imports_it = |importer: &FileSlice| {
        let mut links = graph.view.links(importer.file).plain.iter();
        links.any(|link| link.mode == LoadMode::Import && link.targets.contains(&Target::File(file)))
    };
    !(text.contains("module") && variables.any(|variable| &*variable.name == "module")
        || text.contains("parent") && (!graph.slice.exposed.is_empty() || graph.slice.files.iter().any(imports_it)))
}

/// What a name that nothing declares means in a file.
pub fn global<'a>(b: &mut Builder<'_, 'a>, file: FileId, name: &'a str) -> NodeId {
    let module = b.graph.module(file);
    let top = module.top;
    if let Some(&known) = module.implicit.get(name) {
        return known;
    }
    let modules = b.graph.view.modules();
    let value = library::global(name, &modules.project.index.absolute(modules.path(file)));
    let mut b = Builder::new(b.graph, top, b.span, Context::default());
    let mut node = b.constant(value.clone());
    if name == "target" && b.graph.view.links(file).plain.iter().any(|link| link.specifier.starts_with("shelljs/make"))
    {
        node = make_targets(&mut b);
    } else if value == Term::external(":") {
        node = b.union(&[node, b.graph[GLOBAL].node]);
    } else if matches!(b.graph[node].tokens[..], [OPAQUE | PACKAGE]) && !matches!(value.kind(), Kind::Loader(_)) {
        let stored = b.member(b.graph[GLOBAL].node, name);
        node = b.union(&[node, stored]);
    }
    b.graph.module(file).implicit.insert(name, node);
    node
}

/// The global `target` of shelljs/make, which calls those of its functions that the command line names.
fn make_targets(b: &mut Builder<'_, '_>) -> NodeId {
    let (targets, arguments) = (b.object(&[]), b.constant(Kind::Process(Input::Arguments).into()));
    let names = b.primitive(Op::Library("argv:targets".into()), &[arguments]);
    let named = b.read(targets, FlowKey::Computed(names));
    b.call(named, targets, vec![ListPart::One(UNKNOWN)]);
    targets
}
