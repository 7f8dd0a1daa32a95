//! The terms of tests, of which only the truth matters.

use super::nodes::Evaluator;
use crate::detect::syntax::{Context, Operator};
use crate::detect::values::flow::graph::{Change, Definition, Write};
use crate::detect::values::fold::{self, both, unary};
use crate::detect::values::objects::TermReader;
use crate::detect::values::pure;
use crate::detect::values::term::{FunctionId, Input, Kind, NodeId, Op, Term};
use crate::model::limits;

impl<'a> Evaluator<'a> {
    /// What must hold for the code at a context to run. `test` gives the term of each test, or none to pass it over.
    pub fn tests(
        &mut self,
        function: FunctionId,
        context: Context,
        test: impl Fn(&mut Self, NodeId) -> Option<Term>,
    ) -> Term {
        let mut all = Term::from(Kind::Bool(true));
        let Some(body) = self.flow[function].body else { return all };
        for id in std::iter::successors(context.condition, |&inner| body[inner].outer.condition) {
            let outer = std::mem::replace(&mut self.is_in_test, true);
            let test = test(self, self.flow[function].exprs[body[id].test.0 as usize]);
            self.is_in_test = outer;
            if let Some(mut test) = test {
                // A program that refuses to run without arguments is given some whenever it is used.
                if body[id].is_required && test.inputs().any(|input| *input == Input::Arguments) {
                    test = both(&test, &fold::member(self, &Kind::Process(Input::Arguments).into(), "length"));
                }
                let test = if body[id].holds { test } else { unary(self, Op::Js(Operator::Not), &test) };
                all = both(&all, &test);
            }
        }
        all
    }

    /// A value of which only the truth matters. A large one may go either way, so that it does not hold a term open.
    pub fn test(&mut self, node: NodeId) -> Term {
        if let Some(known) = self.truths.get(&node) {
            return known.clone();
        }
        // A test that depends on itself may go either way.
        self.truths.insert(node, Term::unknown());
        let truth = self.work_out_test(node);
        self.truths.insert(node, truth.clone());
        truth
    }

    fn work_out_test(&mut self, node: NodeId) -> Term {
        let not = |this: &mut Self, test: Term| unary(this, Op::Js(Operator::Not), &test);
        // `isCi() && mode === 'full'` is false with the second part, though nothing is known of the first.
        let value = match &self.flow[node].definition {
            Definition::Fold(Op::Js(operator @ (Operator::And | Operator::Or)), parts)
                if self.depth < limits::TERM_DEPTH =>
            {
                self.depth += 1;
                let [left, right] = [parts[0], parts[1]].map(|part| self.test(part));
                self.depth -= 1;
                if *operator == Operator::And {
                    both(&left, &right)
                } else {
                    let neither = both(&not(self, left), &not(self, right));
                    not(self, neither)
                }
            }
            Definition::Variable(_)
                if let [write] = self.flow[node].writes[..]
                    && self.is_logical(self.flow[write]) =>
            {
                self.test(self.flow[write].value)
            }
            _ => {
                let value = self.term(node);
                self.as_main_guard(node, value)
            }
        };
        let is_worth_more = !value.is_open() || value.inputs().any(|input| *input == Input::Arguments);
        let is_small = value.size() <= if is_worth_more { limits::TERM_SIZE } else { limits::CONTEXT_SIZE };
        if value.truth().is_none() && (value.is_known() || !is_small) { Term::unknown() } else { value }
    }

    /// A test of `process.argv[1]` that tells its own file from a nameless program is a main guard, however it is spelled, so
    /// every tool counts as that program. `argv[1].includes('storybook')` tells neither, and may go either way.
    fn as_main_guard(&mut self, node: NodeId, test: Term) -> Term {
        if !test.inputs().any(|input| *input == Input::MainModule) {
            return test;
        }
        let main = Term::from(Kind::Process(Input::MainModule));
        let modules = self.flow.view.modules();
        let own = Term::text(modules.project.index.absolute(modules.path(self.flow[self.flow[node].function].file)));
        let nameless = unary(self, Op::Library("main:nameless".into()), &main);
        let other = Term::text(modules.project.index.absolute(pure::NAMELESS));
        let [own, other] = [own, other].map(|file| fold::substitute(self, &test, &[(main.clone(), file)]).truth());
        if own.zip(other).is_some_and(|(own, other)| own != other) {
            fold::substitute(self, &test, &[(main, nameless)])
        } else {
            test
        }
    }

    /// Whether a write is `const isFull = a && b`.
    fn is_logical(&self, write: Write<'_>) -> bool {
        write.change == Change::Initialize
            && matches!(self.flow[write.value].definition, Definition::Fold(Op::Js(Operator::And | Operator::Or), _))
    }
}
