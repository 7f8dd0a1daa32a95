//! The nodes of a call or a plain load.

use super::exprs::Lowering;
use crate::detect::modules::{LoadMode, Target};
use crate::detect::syntax::{self, CallStyle, ExprId, ExprKind, ImportId, Operator, Statement};
use crate::detect::values::flow::graph::*;
use crate::detect::values::flow::{methods, modules, order};
use crate::detect::values::library;
use crate::detect::values::term::{NodeId, Op, Term};

impl<'a> Lowering<'_, 'a> {
    pub(super) fn call(&mut self, call: &'a syntax::Call) -> NodeId {
        self.b.context = call.context;
        let (receiver, args) = (call.receiver.map_or(UNDEFINED, |receiver| self.at(receiver)), self.parts(&call.args));
        // No global has this constructor, so code takes it from an async function and gives it its usual name.
        let callee = match self.body.is_name(call.callee, "AsyncFunction") {
            true => self.b.constant(library::global("Function", "")),
            false => self.at(call.callee),
        };
        let site = self.b.site(callee, receiver, args.clone(), call.style);
        self.b.graph[site].is_awaited = call.is_awaited;
        let result = self.b.graph[site].result;
        let method = self.body.named_member(call.callee).filter(|_| call.style == CallStyle::Plain);
        let is_on_this = |expr: Option<ExprId>| expr.is_some_and(|expr| self.body.is_name(expr, "this"));
        let is_constructor = matches!(self.body.kind(call.callee), ExprKind::Function(_));
        if is_on_this(call.receiver) && (call.style == CallStyle::Super || is_constructor) {
            self.b.graph[self.b.function].set_up.push(site);
        }
        if let ExprKind::Member(object, syntax::Key::Computed(key)) = *self.body.kind(call.callee)
            && Some(object) == call.receiver
        {
            self.computed_method(site, key);
        }
        let Some((object, name)) = method.filter(|&(object, _)| Some(object) == call.receiver) else { return result };
        let text = |expr: ExprId| &self.source.text[self.body[expr].span.range()];
        let model = match self.body.named_member(object) {
            // `Array.prototype.push.apply(list, more)`
            Some((owner, borrowed))
                if matches!(name, "call" | "apply")
                    && (self.is_builtin_owner(owner)
                        || call.args.first().is_some_and(|first| text(first.value) == text(owner)))
                    && methods::is_of_collections(borrowed, args.len().saturating_sub(1)) =>
            {
                let mut this = self.b.nth(&args, 0);
                // An object with a `length` will do as well.
                if self.is_builtin_owner(owner)
                    && !methods::is_changing(borrowed)
                    && !matches!(borrowed, "get" | "keys" | "values" | "entries")
                {
                    let list = self.b.iterate(this);
                    this = self.b.array(list);
                }
                let rest = match name {
                    "call" => self.b.from(&args, 1),
                    _ => {
                        let given = self.b.nth(&args, 1);
                        vec![ListPart::Spread(self.b.iterate(given))]
                    }
                };
                self.b.graph[site].is_replaced = true;
                methods::model(&mut self.b, borrowed, this, &rest)
                    .map(|model| methods::Model { modelled_args: args.len(), ..model })
            }
            // Nothing else holds the array in `word.split('=').pop()`, so it need not be shortened.
            _ if name == "pop"
                && let ExprKind::Call(inner) = self.body.kind(object)
                && matches!(
                    self.body.named_member(self.body[*inner].callee),
                    Some((_, "split" | "map" | "filter"))
                ) =>
            {
                let last = self.b.constant(Term::number(-1));
                methods::model(&mut self.b, "at", receiver, &[ListPart::One(last)])
            }
            _ if name == "split" => {
                let list = self.b.iterate(result);
                let (array, is_list) = (self.b.array(list), self.b.primitive(Op::IsCollection, &[result]));
                return self.b.choice(is_list, array, result);
            }
            _ => methods::model(&mut self.b, name, receiver, &args),
        };
        if let Some(model) = model {
            self.b.add_model(site, model.result);
            self.b.graph[site].modelled_args = model.modelled_args;
            if let Some(write) = model.addition {
                self.b.graph[write].is_certain =
                    order::is_before_any_read(self.source, self.body, object, call.context);
            }
        }
        result
    }

    /// `list[atFront ? 'unshift' : 'push'](item)`. Under any other key, a method of a list may give one of its elements.
    fn computed_method(&mut self, site: SiteId, key: ExprId) {
        let (receiver, args) = (self.b.graph[site].receiver, self.b.graph[site].args.clone());
        let names = if let ExprKind::Operation(Operator::Choice, operands) = self.body.kind(key) {
            &operands[1..]
        } else {
            &[]
        };
        for name in names.iter().filter_map(|&name| self.body.text(name)) {
            if let Some(model) = methods::model(&mut self.b, name, receiver, &args) {
                self.b.add_model(site, model.result);
            }
        }
        self.b.graph.add_use(receiver, Use::Contents(self.b.graph[site].result));
    }

    /// Whether an expression is `Array.prototype`, `[]` or their like.
    fn is_builtin_owner(&self, expr: ExprId) -> bool {
        matches!(self.body.kind(expr), ExprKind::Array(_))
            || self.body.named_member(expr).is_some_and(|(class, key)| {
                key == "prototype" && ["Array", "Map", "Set"].iter().any(|name| self.body.is_name(class, name))
            })
    }

    pub(super) fn import(&mut self, id: ImportId) -> NodeId {
        let import = &self.body[id];
        self.b.context = import.context;
        if let Some((span, scope)) = import.call.filter(|_| import.is_require)
            && let Some(other) = self.variable("require", scope).filter(|&variable| !self.is_own_require(variable))
        {
            self.b.span = import.span;
            let specifier = self.b.constant(Term::text(&*import.specifier));
            self.b.span = span;
            return self.b.call_back(other, &[specifier]);
        }
        let targets = self.b.graph.view.plain_targets(self.file, &import.specifier, LoadMode::of(import.is_require));

        // Vitest replaces what is imported, and not what is required.
        let mocks = if import.is_require { &[][..] } else { &self.b.graph.slice.mocks };
        let value = |target: &Target| match target {
            Target::Harmless(name) if mocks.contains(target) && library::starts_processes(name) => UNKNOWN,
            _ => modules::module_value(&mut self.b, target, import.is_require),
        };
        let values: Vec<NodeId> = targets.iter().map(value).collect();
        self.b.graph[self.b.function].imports.push((id, targets));
        if values.is_empty() { UNKNOWN } else { self.b.union(&values) }
    }

    /// Whether a variable named `require` is declared as `createRequire(import.meta.url)`, and so is this file's own.
    fn is_own_require(&self, variable: NodeId) -> bool {
        let owner = &self.b.graph[self.b.graph[variable].function];
        let Some(body) = owner.body else { return false };
        let is_own_file = |expr: ExprId| {
            body.is_name(expr, "__filename")
                || body
                    .named_member(expr)
                    .is_some_and(|(object, key)| key == "url" && body.is_name(object, "import.meta"))
        };
        body.statements.iter().any(|statement| match *statement {
            Statement::Initialize(own, value) if owner.variables[own.0 as usize] == variable => {
                let &ExprKind::Call(call) = body.kind(value) else { return false };
                body.is_name(body[call].callee, "createRequire")
                    && matches!(body[call].args[..], [base] if is_own_file(base.value))
            }
            _ => false,
        })
    }
}
