//! The modules that a test file replaces with a factory, so that they are never loaded.

use crate::detect::modules::{FileId, Link, LoadMode, Target, View};
use crate::detect::syntax::{Body, Call, DeclarationKind, ExprKind, Source, word_offsets};
use crate::detect::values::library;

/// Words by which a test can get at the real module after all.
const WAYS_BACK: [&str; 7] =
    ["importActual", "requireActual", "unmock", "doUnmock", "dontMock", "deepUnmock", "resetModules"];

/// The targets of `vi.mock('x', () => …)` and `jest.mock('x', () => …)` at a file's top level. Both are moved above its imports.
pub fn replaced(view: &View<'_>, file: FileId) -> Vec<Target> {
    let is_candidate = |source: &&Source| {
        source.text.contains(".mock(")
            && !WAYS_BACK.iter().any(|word| word_offsets(&source.text, word).next().is_some())
    };
    let Some((source, Ok(body))) =
        view.source(file).ok().filter(is_candidate).map(|source| (source, source.top_level()))
    else {
        return Vec::new();
    };
    let specifiers = body.calls.iter().filter_map(|call| replaced_by(source, body, call));
    let targets = specifiers.flat_map(|specifier| view.plain_targets(file, specifier, LoadMode::Import));
    let may_get_package = may_get_package(view, source, body, file);
    targets.filter(|target| !matches!(target, Target::Harmless(_)) || !may_get_package).collect()
}

/// Whether code may get the real package after all, as by `() => ({ ...require('node:child_process'), exec: vi.fn() })`.
fn may_get_package(view: &View<'_>, source: &Source, body: &Body, file: FileId) -> bool {
    let (links, declarations) = (view.links(file), source.declarations());
    let is_static =
        |at| declarations.at(at).any(|index| declarations.all[index as usize].kind == DeclarationKind::Import);
    let loads_spawner = |link: &Link| {
        link.targets.iter().any(|target| matches!(target, Target::Harmless(name) if library::runs_code(name)))
    };
    let mut mocks = body.calls.iter().filter(|call| replaced_by(source, body, call).is_some());
    // Jest 29 tells `node:child_process` from `child_process`, and a target does not.
    let is_of_jest = |call: &Call| body.named_member(call.callee).is_some_and(|(it, _)| body.is_name(it, "jest"));
    !links.computed.is_empty()
        || mocks.clone().any(is_of_jest)
        || mocks.any(|call| links.within(call.span).iter().any(|link| link.at > body[call.args[0].value].span.end))
        || source.text.contains("getBuiltinModule")
        || links.plain.iter().any(|link| loads_spawner(link) && !is_static(link.at))
}

fn replaced_by<'b>(source: &Source, body: &'b Body, call: &Call) -> Option<&'b str> {
    let (runner, "mock") = body.named_member(call.callee)? else { return None };
    let [specifier, factory, ..] = call.args[..] else { return None };
    let &ExprKind::Function(factory) = body.kind(factory.value) else { return None };
    // Vitest hands the factory a function that loads the real module.
    let text = &source.text[body[factory].span.range()];
    let takes_nothing =
        text.trim_start_matches("async").trim_start().trim_start_matches("function").trim_start().starts_with("()");
    // Jest moves nothing in an ES module that is not compiled, which is where `jest` has to be imported.
    let is_hoisted = body.is_name(runner, "vi")
        || body.is_name(runner, "jest")
            && !source.text.contains("unstable_mockModule")
            && (source.has_types() || !source.text.contains("@jest/globals"));
    body.text(specifier.value)
        .filter(|_| is_hoisted && takes_nothing && !text.contains("arguments") && call.context.condition.is_none())
}
