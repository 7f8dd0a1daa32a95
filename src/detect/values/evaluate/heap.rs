//! What `fold` asks of the evaluator: members, calls and loads.

use super::nodes::Evaluator;
use crate::detect::modules::{Target, View};
use crate::detect::pattern;
use crate::detect::syntax::CallStyle;
use crate::detect::values::flow::graph::{ARGV, PRIMITIVE, UNDEFINED};
use crate::detect::values::fold::{self, Heap, Keys, fold, unary};
use crate::detect::values::lists;
use crate::detect::values::objects::{self, TermReader, in_context};
use crate::detect::values::term::{FramePosition, FunctionId, Input, Kind, Limit, LoaderKind, ObjectClass, Op, Term};
use crate::detect::values::{command_line, frames, library};
use crate::model::limits;

impl<'a> Heap<'a> for Evaluator<'a> {
    fn view(&self) -> &View<'a> {
        &self.flow.view
    }

    fn fold(&mut self, op: Op, operands: &[Term]) -> Term {
        let has_moved = matches!(&op, Op::Library(name) if &**name == "process:cwd") && self.may_change_folder();
        let result = fold::apply(self, op, operands);
        if has_moved {
            result.or(Term::text(self.view().modules().project.index.absolute(pattern::ANY_TEXT)))
        } else {
            result
        }
    }

    fn remember(&mut self, operation: Term, compute: fn(&mut Self, &Term) -> Term) -> Term {
        let token = if let Kind::Object(token, _) = *operation.operand(0).kind() { token } else { PRIMITIVE };
        let is_reentry = token != PRIMITIVE && self.entered.get(&token).is_some_and(|&count| count > 0);
        match self.operations.get(&operation) {
            Some(Some(known)) => return known.clone(),
            Some(None) => return fold::widened(&operation, Limit::Recursion),
            None if is_reentry && self.reentries >= limits::RECURSION => {
                return fold::widened(&operation, Limit::Recursion);
            }
            None if self.depth > limits::TERM_DEPTH => return fold::widened(&operation, Limit::Depth),
            None if self.has_too_many_sources() => return fold::widened(&operation, Limit::Sources),
            None => {}
        }
        self.operations.insert(operation.clone(), None);
        let outer = (self.depth, self.reentries);
        (self.depth, self.reentries, self.sources) = (outer.0 + 1, outer.1 + usize::from(is_reentry), self.sources + 1);
        *self.entered.entry(token).or_default() += 1;
        let result = compute(self, &operation);
        (self.depth, self.reentries) = outer;
        self.entered.entry(token).and_modify(|count| *count -= 1);
        self.operations.insert(operation, Some(result.clone()));
        result
    }

    fn folder(&self) -> Option<&str> {
        Some(&*self.folder).filter(|folder| pattern::is_exact(folder))
    }

    fn grow(&mut self, parts: usize) -> bool {
        self.sources += parts as u64;
        self.all_sources += parts as u64;
        !self.has_too_many_sources()
    }

    fn member(&mut self, object: &Term, key: &Term) -> Term {
        objects::member(self, object, key)
    }

    fn look_up(&mut self, map: &Term, key: &Term) -> Term {
        objects::look_up(self, map, key)
    }

    fn keys(&mut self, object: &Term) -> Vec<Keys> {
        objects::keys(self, object)
    }

    fn iterate(&mut self, object: &Term) -> Term {
        objects::iterate(self, object)
    }

    fn call(&mut self, callee: &Term, frame: &Term, style: CallStyle) -> Term {
        let Some(function) = self.flow.function_of(callee) else { return Term::never() };
        let frame = if style == CallStyle::New { frames::constructing(self, callee, frame) } else { frame.clone() };
        let bindings: Vec<Term> = [Term::new(Kind::Binding(function), [frame.clone()])]
            .into_iter()
            .chain(callee.operands().iter().cloned())
            .collect();
        let result = self.term(self.flow[function].result);
        let result = in_context(self, &result, &bindings);
        match style {
            CallStyle::New => {
                let replacement = result.keep(|value| matches!(value.kind(), Kind::Object(..)));
                fold::argument(self, &frame, 0).or(replacement)
            }
            // A parent that is not read gives the object that it was called on.
            CallStyle::Super => result.keep(|value| matches!(value.kind(), Kind::Object(..))).or(Term::undefined()),
            _ => result,
        }
    }

    fn force(&mut self, thunk: &Term) -> Term {
        let &Kind::Thunk(node) = thunk.kind() else { return thunk.clone() };
        let term = self.term(node);
        in_context(self, &term, thunk.operands())
    }

    fn any_argument(&mut self, function: FunctionId, position: FramePosition) -> Term {
        match self.arguments.get(&(function, position)) {
            Some(Some(known)) => return known.clone(),
            Some(None) => {
                let parameter = self.flow[function].parameters.iter().find(|(own, _)| *own == position);
                return self.by_tokens(parameter.map_or(UNDEFINED, |&(_, node)| node), Limit::Recursion);
            }
            None => {}
        }
        if self.has_too_many_sources() {
            return unary(self, Op::Argument(position), &lists::any_number_of(Term::widened(Limit::Sources)));
        }
        self.arguments.insert((function, position), None);
        let all = lists::bounded(frames::passed(self, function, position));
        self.arguments.insert((function, position), Some(all.clone()));
        all
    }

    fn library_member(&mut self, object: &Term, key: &str) -> Term {
        if library::is_argv(object, key) {
            return Term::new(Kind::Object(ARGV, ObjectClass::Array), []);
        }
        if let Kind::External(name) = object.kind()
            && library::is_command_line(name)
        {
            let asked = (object.clone(), key.to_owned());
            let option = self.options.get(&asked).cloned().unwrap_or_else(|| command_line::option(self, name, key));
            if let Some(option) = self.options.entry(asked).or_insert(option) {
                return option.clone();
            }
        }
        let member = library::member(object, key);
        let is_variable = matches!(member.kind(), Kind::Process(Input::Variable(_)));
        let elsewhere = if is_variable && self.may_be_set_elsewhere(key) { Term::unknown() } else { Term::never() };
        member.or(self.stored(object, key)).or(elsewhere)
    }

    fn load(&mut self, loader: &Term, specifier: &Term) -> Term {
        let &Kind::Loader(kind) = loader.kind() else { return Term::unknown() };
        if matches!(kind, LoaderKind::Glob | LoaderKind::Plugin) {
            return Term::unknown();
        }
        let [any_loader, any_specifier] = [loader, specifier].map(|term| self.sketch(term));
        let targets = fold::load_targets(self.view(), &any_loader, &any_specifier);
        let is_by_process = specifier.inputs().next().is_some() && targets.len() > 1;
        let modules = targets.iter().map(|target| {
            let module = kind.requires().iter().map(|&is_require| self.module(target, is_require)).collect();
            match *target {
                Target::File(file) if is_by_process => {
                    Term::when(fold(self, Op::Loads(file), &[loader.clone(), specifier.clone()]), module)
                }
                _ => module,
            }
        });
        let modules: Term = modules.collect();
        if modules.is_never() { Term::unknown() } else { modules }
    }
}
