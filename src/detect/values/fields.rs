//! Whether a constructor sets a field before anything can read it, so that the field is never `undefined`.

use super::flow::Flow;
use super::flow::graph::{Change, Definition, FlowKey, Use, Write};
use super::term::{FunctionId, Kind, NodeId, Term, TokenId};
use crate::detect::syntax::{CallStyle, ScopeId};
use crate::model::Span;

/// The `bindings` of an instance name its constructors, those of a class before those of its parent.
pub fn is_set_before_any_read(flow: &Flow<'_>, instance: TokenId, bindings: &[Term], name: &str) -> bool {
    let function_of =
        |binding: &Term| if let Kind::Binding(function) = *binding.kind() { Some(function) } else { None };
    let constructors: Vec<FunctionId> = bindings.iter().filter_map(function_of).collect();
    let is_certain = |write: &Write<'_>| {
        let Some(at) = constructors.iter().position(|&function| function == write.function) else { return false };
        // A parent's constructor runs first, and may call a method of its heir.
        let mut parents = constructors[at + 1..].iter().filter(|&&other| flow[other].parent != Some(write.function));
        let looks = |&parent: &FunctionId| {
            let this = flow.resolve(parent, "this", ScopeId::default());
            this.is_some_and(|(this, _)| may_read(flow, this, name, flow[flow[parent].result].span))
        };
        is_set_first(flow, write, name) && !parents.any(looks)
    };
    let writes = flow[instance].writes.iter().map(|&write| &flow[write]);
    writes.filter(|write| write.change == Change::Store(FlowKey::Named(name))).any(is_certain)
}

/// Whether a write to `this` always happens, and before its own function can read the field.
fn is_set_first(flow: &Flow<'_>, write: &Write<'_>, name: &str) -> bool {
    let (function, start) = (&flow[write.function], flow[flow[write.function].result].span.start);
    let before = Span { start, end: write.span.start.max(start) };
    write.context.condition.is_none()
        && !write.context.is_in_loop
        && function.parent.is_some()
        && !may_read(flow, write.target, name, before)
        && flow.view.source(function.file).is_ok_and(|source| source.mentions("try", before).next().is_none())
}

/// Whether the code in a span uses the field of `this`, or calls a method that may.
fn may_read(flow: &Flow<'_>, this: NodeId, name: &str, span: Span) -> bool {
    flow[this].uses.iter().any(|&used| match used {
        Use::Receiver(site) => flow[site].style == CallStyle::Plain && span.contains(flow[site].span),
        // The target of an assignment is a member too, and nothing uses its value.
        Use::Read(member) => {
            matches!(flow[member].definition, Definition::Member(_, FlowKey::Named(key)) if key == name)
                && span.contains(flow[member].span)
                && !flow[member].uses.is_empty()
        }
        _ => false,
    })
}
