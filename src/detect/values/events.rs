//! Which calls and imports of a solved flow may have an effect. Only those are evaluated.
//!
//! A loader or a spawner is *effectful*. So is a function with an event, an object that holds something effectful, and a
//! function that returns such a thing. An *event* is a call of something effectful, or one that hands it to unknown code.

use super::flow::Flow;
use super::flow::graph::{Definition, GLOBAL, SiteId, TokenKind, Use};
use super::library;
use super::question::Question;
use super::term::{FunctionId, Kind, NodeId, TokenId};
use crate::detect::modules::{FileId, FileSpan, Target};
use crate::detect::syntax::ImportId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FlowEvent {
    Call(SiteId),
    Import(ImportId),
    /// This `Member` node reads from a package of which some exports start a browser.
    Export(NodeId, TokenId),
    /// The function makes something effectful that the flow had no room to follow.
    Overflow(TokenId),
    /// The file has another one run, with no import that says so.
    Implies(FileId, u32),
    Unreadable(String, Option<u32>),
}

/// The default has none, which suits a question about values alone.
#[derive(Default)]
pub struct Events {
    of_functions: Vec<Vec<FlowEvent>>,
    tokens: Vec<bool>,
    nodes: Vec<bool>,
}

impl Events {
    /// The calls at the places `harmless` are known to come to nothing, whoever calls their function.
    pub fn new(flow: &Flow<'_>, question: Question, harmless: &[FileSpan]) -> Self {
        let mut search = Search::new(flow, question);
        let mut acting = Vec::new();
        for (id, token) in (0..).map(TokenId).zip(&flow.tokens) {
            if let TokenKind::Library(value) = &token.kind
                && question.is_effectful(value)
            {
                search.pending.push(id);
                let called = library::called(value);
                acting.extend(
                    (!matches!(called.kind(), Kind::External(_)) || library::is_user_of_files(&called)).then_some(id),
                );
            }
        }
        for (id, site) in (0..).map(SiteId).zip(&flow.sites) {
            let acts = flow[site.callee].tokens.iter().any(|token| acting.contains(token));
            if acts && !harmless.contains(&FileSpan { file: flow[site.function].file, span: site.span }) {
                search.add_call(id);
            }
        }
        for &(node, package) in &flow.launcher_reads {
            if flow.library_term(package).is_some_and(|value| question.follows(&flow.view, value)) {
                search.add(flow[node].function, FlowEvent::Export(node, package));
            }
        }
        (0..flow.functions.len() as u32).for_each(|function| search.add_own_events(FunctionId(function)));
        search.spread();
        search.events
    }

    pub fn of(&self, function: FunctionId) -> &[FlowEvent] {
        self.of_functions.get(function.0 as usize).map_or(&[], |events| events)
    }

    pub fn has_effects(&self, function: FunctionId) -> bool {
        !self.of(function).is_empty()
    }

    /// The functions that have any.
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        (0..self.of_functions.len() as u32).map(FunctionId).filter(|&function| self.has_effects(function))
    }

    pub fn is_effectful(&self, token: TokenId) -> bool {
        self.tokens.get(token.0 as usize) == Some(&true)
    }

    pub fn holds_effectful(&self, node: NodeId) -> bool {
        self.nodes.get(node.0 as usize) == Some(&true)
    }
}

struct Search<'f, 'a> {
    flow: &'f Flow<'a>,
    question: Question,
    events: Events,
    /// For each token, the nodes that hold it.
    holders: Vec<Vec<NodeId>>,
    /// For the top level of each module, the imports of it.
    importers: Vec<Vec<(FunctionId, ImportId)>>,
    is_event: Vec<bool>,
    /// The tokens that have turned out to be effectful, and the functions that have got their first event.
    pending: Vec<TokenId>,
    eventful: Vec<FunctionId>,
}

impl<'f, 'a> Search<'f, 'a> {
    fn new(flow: &'f Flow<'a>, question: Question) -> Self {
        let mut holders = vec![Vec::new(); flow.tokens.len()];
        for (id, node) in (0..).map(NodeId).zip(&flow.nodes) {
            let followed = node
                .tokens
                .iter()
                .filter(|&&token| !matches!(flow[token].kind, TokenKind::Opaque | TokenKind::Primitive));
            followed.for_each(|token| holders[token.0 as usize].push(id));
        }
        let events = Events {
            of_functions: vec![Vec::new(); flow.functions.len()],
            tokens: vec![false; flow.tokens.len()],
            nodes: vec![false; flow.nodes.len()],
        };
        let (importers, is_event) = (vec![Vec::new(); flow.functions.len()], vec![false; flow.sites.len()]);
        Self { flow, question, events, holders, importers, is_event, pending: Vec::new(), eventful: Vec::new() }
    }

    fn add(&mut self, function: FunctionId, event: FlowEvent) {
        let events = &mut self.events.of_functions[function.0 as usize];
        self.eventful.extend(events.is_empty().then_some(function));
        if matches!(event, FlowEvent::Call(_)) || !events.contains(&event) {
            events.push(event);
        }
    }

    fn add_call(&mut self, site: SiteId) {
        if !std::mem::replace(&mut self.is_event[site.0 as usize], true) {
            self.add(self.flow[site].function, FlowEvent::Call(site));
        }
    }

    /// The events that a function has whatever other functions do.
    fn add_own_events(&mut self, id: FunctionId) {
        let (flow, question) = (self.flow, self.question);
        let function = &flow[id];
        for (import, targets) in &function.imports {
            for target in targets {
                match target {
                    _ if question.is_effect(&flow.view, target) => self.add(id, FlowEvent::Import(*import)),
                    Target::File(file) if question != Question::Loads => {
                        self.importers[flow.modules[file].top.0 as usize].push((id, *import));
                    }
                    _ => {}
                }
            }
        }
        // The lint needs only the statements around the loads of a file that is too large.
        let reason = function.parse_error.clone().filter(|_| function.body.is_none() || question != Question::Loads);
        reason.into_iter().for_each(|reason| self.add(id, FlowEvent::Unreadable(reason, None)));
        if function.parent.is_none() && function.body.is_some() && question != Question::Loads {
            for unread in &flow.view.links(function.file).unread {
                let unreadable = || FlowEvent::Unreadable(unread.why.to_owned(), Some(unread.at));
                self.add(id, unread.file.map_or_else(unreadable, |file| FlowEvent::Implies(file, unread.at)));
            }
        }
    }

    fn spread(&mut self) {
        let flow = self.flow;
        loop {
            if let Some(function) = self.eventful.pop() {
                self.pending.push(flow[function].token);
                flow[function].callers.iter().for_each(|&site| self.add_call(site));
                for (importer, import) in std::mem::take(&mut self.importers[function.0 as usize]) {
                    self.add(importer, FlowEvent::Import(import));
                }
                continue;
            }
            let Some(token) = self.pending.pop() else { return };
            if !std::mem::replace(&mut self.events.tokens[token.0 as usize], true) {
                if flow[token].has_overflowed {
                    self.add(flow[flow[token].node].function, FlowEvent::Overflow(token));
                }
                std::mem::take(&mut self.holders[token.0 as usize]).into_iter().for_each(|node| self.mark(node));
            }
        }
    }

    /// Notes that a node holds something effectful.
    fn mark(&mut self, node: NodeId) {
        let flow = self.flow;
        if std::mem::replace(&mut self.events.nodes[node.0 as usize], true) {
            return;
        }
        match flow[node].definition {
            Definition::Result(function) => self.pending.push(flow[function].token),
            // Holding an instance is no way to call all that its class can do, and what is stored in a global has escaped already.
            Definition::Cell(_, "constructor") | Definition::Cell(GLOBAL, _) => {}
            Definition::Cell(owner, _) => self.pending.push(owner),
            _ => {}
        }
        for &used in &flow[node].uses {
            match used {
                Use::Delegate(heir) => self.pending.push(heir),
                Use::Argument(site) | Use::Receiver(site)
                    if flow[site].is_opaque && flow[site].escaping().any(|own| own == node) =>
                {
                    self.add_call(site);
                }
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::modules::Linker;
    use crate::detect::reach::Slice;

    /// The names of the functions that have events.
    fn eventful(text: &str) -> Vec<String> {
        let text = format!("import {{ exec }} from 'node:child_process'\n{text}");
        let (_folder, linker) = Linker::of_files(&[("main.mjs", &text)]);
        let file = linker.modules.file_id("main.mjs");
        let slice = Slice::whole(&[file]);
        let flow = Flow::new(linker.view(Default::default()), &slice, file);
        let events = Events::new(&flow, Question::Runs, &[]);
        events.functions().filter_map(|function| Some(flow[function].syntax?.name.to_string())).collect()
    }

    #[test]
    fn the_callers_of_a_function_with_an_event_have_one_too() {
        let text =
            "function run(line) { exec(line) }\nfunction start() { run('a') }\nfunction count() { return 1 + 2 }";
        assert_eq!(eventful(text), ["run", "start"]);
    }

    #[test]
    fn a_function_that_is_given_a_spawner_has_an_event_only_if_it_calls_it_or_hands_it_on() {
        let text = "function calls(it) { it('a') }\nfunction keeps(it) { return 1 }\nfunction gives(it) { unknown({ it }) }\n\
                    calls(exec); keeps(exec); gives(exec)";
        assert_eq!(eventful(text), ["calls", "gives"]);
    }
}
