//! The terms of variables, those of the environment too, from all that is written to them.

use std::sync::LazyLock;

use regex::Regex;

use super::nodes::Evaluator;
use crate::detect::modules::FileSpan;
use crate::detect::pattern;
use crate::detect::syntax::Operator;
use crate::detect::values::flow::graph::{Change, Definition, FlowKey, UNREAD, Write};
use crate::detect::values::fold::{self, Heap, fold, merge_picks};
use crate::detect::values::lists;
use crate::detect::values::objects::{TermReader, bindings, in_context};
use crate::detect::values::term::{Kind, Limit, NodeId, Op, Term};

impl<'a> Evaluator<'a> {
    /// Every value that is written to a variable, or in its own function only those `before` an offset.
    pub(super) fn variable(&mut self, node: NodeId, before: Option<u32>) -> Term {
        let owner = self.flow[node].function;
        if !self.is_in_test
            && self.flow[owner].parent.is_none()
            && matches!(self.flow[node].definition, Definition::Variable(_))
        {
            self.gaps.places.push(FileSpan { file: self.flow[owner].file, span: self.flow[node].span });
        }
        if !self.grow(self.flow[node].writes.len().saturating_sub(1)) && self.flow[node].writes.len() > 1 {
            return self.widened(node, Limit::Sources);
        }
        let mut writes: Vec<Write<'a>> = self.flow[node].writes.iter().map(|&write| self.flow[write]).collect();
        let is_earlier =
            |write: &Write<'_>| write.change == Change::Initialize || before.is_none_or(|at| write.span.end <= at);
        writes.retain(|write| write.function != owner || is_earlier(write));
        writes.sort_by_key(|write| (write.function != owner, write.change != Change::Initialize, write.span));
        if let [Write { change: Change::Initialize, value, .. }] = writes[..] {
            return self.term(value);
        }
        let (own_frames, mut all) = (bindings(self.flow, owner, Kind::Frame), Vec::new());
        for write in writes {
            if write.value == UNREAD {
                self.note_gap(write.function);
            }
            let mut value = self.term(write.value);
            if write.change == Change::Extend {
                let is_repeated = write.context.is_in_loop || write.function != owner;
                let so_far: Term =
                    if write.is_certain { std::mem::take(&mut all) } else { all.clone() }.into_iter().collect();
                // `line += ' ' + flag` in a loop goes on with further words.
                let adds_word = is_repeated && self.sketch(&value).texts().iter().all(|text| text.starts_with(' '));
                let gap = adds_word.then(|| Term::text(" "));
                let parts = [value].into_iter().chain(gap).chain(is_repeated.then(Term::unknown));
                value = parts.fold(so_far, |start, end| fold(self, Op::Js(Operator::Add), &[start, end]));
            }
            let value = Term::when(self.condition(write.function, write.context), value);
            let value = in_context(self, &value, &own_frames);
            all.push(merge_picks(self, value));
        }
        lists::bounded(fold::with_located_program(all.into_iter().collect()))
    }

    /// What the code in the slice stores under a key of something of the runtime: `process.env.NAME = value`.
    pub fn stored(&mut self, object: &Term, key: &str) -> Term {
        let writes =
            self.flow.library_writes.iter().filter(|&&(token, _)| self.flow.library_term(token) == Some(object));
        let writes: Vec<Write<'_>> = writes.map(|&(_, write)| self.flow[write]).collect();
        let values = writes.into_iter().map(|write| {
            let value = match write.change {
                Change::Store(FlowKey::Named(name)) if name == key => self.term(write.value),
                // In `process.env[name] = value`, a name from outside may be any but `NODE_OPTIONS`, which the code has to spell.
                Change::Store(FlowKey::Computed(name)) => {
                    let name = self.term(name);
                    let name = in_context(self, &name, &[]);
                    let names = self.sketch(&name);
                    match key {
                        _ if names.any(&|name| name.as_text() == Some(key)) => self.term(write.value),
                        "NODE_OPTIONS" => return Term::never(),
                        _ if names.texts().iter().any(|name| pattern::matches(name, key)) => Term::unknown(),
                        _ => return Term::never(),
                    }
                }
                Change::Delegate => {
                    let source = self.term(write.value);
                    let source =
                        in_context(self, &source, &[]).keep(|source| matches!(source.kind(), Kind::Object(..)));
                    fold::member(self, &source, key).defined()
                }
                _ => return Term::never(),
            };
            let value = in_context(self, &value, &[]);
            merge_picks(self, value)
        });
        values.collect::<Vec<_>>().into_iter().collect()
    }

    /// Whether code outside the slice may set a variable of the environment.
    pub(super) fn may_be_set_elsewhere(&self, name: &str) -> bool {
        // `env[name] = value`, `delete env[name]` and `Object.assign(env, values)` take the name from their caller.
        static ANY_NAME: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"env\[[^\]]*\] *[?|]*=[^=]|(?:delete |assign\()[A-Za-z.]*env[\[,]")
                .expect("the pattern is valid")
        });
        let may_set = |place: &FileSpan| {
            self.flow.view.source(place.file).is_ok_and(|source| {
                source.mentions(name, place.span).next().is_some()
                    || ANY_NAME.is_match(&source.text[place.span.range()])
            })
        };
        self.flow.slice.overrides_environment || self.flow.slice.unread_environment.iter().any(may_set)
    }
}
