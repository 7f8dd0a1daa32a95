//! Fills in what only a process knows: its folder, its arguments and its variables.

use crate::detect::modules::{FileId, Role, View};
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::shell::{Process, ProcessNote};
use crate::detect::values::fold::substitute;
use crate::detect::values::lists;
use crate::detect::values::term::{Input, Kind, Term};

/// How a process came to run some code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Launch {
    pub role: Role,
    /// The file that may be the main module. Some test runners make each test file that. Under `Role::Main`, None is any file.
    pub main: Option<FileId>,
    /// Code that was not followed may have changed the folder or the preloads.
    pub may_have_changed: bool,
}

/// The program behind `process.execPath`.
pub fn runtime(process: &Process) -> &str {
    process.note(ProcessNote::Engine).unwrap_or("node")
}

/// A process without the arguments and variables that some terms do not read, so that more processes are alike to them.
pub fn as_seen_by(terms: impl IntoIterator<Item = Term>, process: &Process) -> Process {
    let mut seen = Process::new(process.cwd.clone());
    for input in terms.into_iter().flat_map(|term| term.inputs().cloned().collect::<Vec<_>>()) {
        match input {
            Input::Arguments => {
                seen.args.clone_from(&process.args);
                process
                    .note(ProcessNote::LooseArguments)
                    .into_iter()
                    .for_each(|mark| seen.set_note(ProcessNote::LooseArguments, mark));
            }
            Input::Variable(name) => {
                process.variable(&name).into_iter().for_each(|value| seen.set_variable(&name, value))
            }
            Input::Runtime => seen.set_note(ProcessNote::Engine, runtime(process)),
            Input::MainModule | Input::Folder | Input::Disk => {}
        }
    }
    seen
}

/// A process with any arguments, and only the variables that name code. A suite starts one program in hundreds of ways, and a search
/// that may overstate needs only this one.
pub fn blurred(process: &Process) -> Process {
    let mut process = process.with_args(&[ANY_TEXT.to_owned()]);
    process.doubt_variables(|_| true);
    process
}

/// A process's arguments. The shell may have put any number of files in place of `*.js` or `{a,b}.js`.
fn arguments(process: &Process) -> Term {
    let part = |word: &String| match word {
        _ if word.contains('*') || word.contains('{') && word.contains(',') => {
            lists::many(Term::of_texts([word.clone(), pattern::of_glob(word)]))
        }
        _ => lists::spread(lists::of_words(&[word])),
    };
    let words = lists::list(process.args.iter().map(part));
    if process.note(ProcessNote::LooseArguments).is_some() {
        lists::any_number_of(lists::elements(&words))
    } else {
        words
    }
}

/// The terms in a process. Only a main module is given the process's arguments.
pub fn fill(view: &View<'_>, terms: &[Term], process: &Process, launch: &Launch) -> Vec<Term> {
    fill_on_disk(view, terms, process, launch, &Kind::Bool(true).into())
}

/// A test in a process, where the file at an absolute path is not there.
pub fn fill_without(view: &View<'_>, test: &Term, process: &Process, launch: &Launch, file: &str) -> Term {
    fill_on_disk(view, std::slice::from_ref(test), process, launch, &Term::text(file)).remove(0)
}

fn fill_on_disk(view: &View<'_>, terms: &[Term], process: &Process, launch: &Launch, disk: &Term) -> Vec<Term> {
    let (modules, role) = (view.modules(), launch.role);
    let value = |input: &Input| match input {
        Input::Arguments if role == Role::Main => arguments(process),
        Input::Arguments => lists::of_words(&[ANY_TEXT]),
        Input::MainModule if role == Role::Main && launch.main.is_none() => Term::text(ANY_TEXT),
        Input::MainModule => {
            let own = launch.main.map(|main| modules.project.index.absolute(modules.path(main))).into_iter();
            let tool = modules.project.index.absolute(&format!("node_modules/{ANY_TEXT}"));

            Term::of_texts(own.chain((role != Role::Main).then_some(tool)))
        }
        Input::Folder => Term::text(process.cwd.as_str()),
        Input::Variable(name) => {
            process.variable(name).map_or_else(|| Term::unknown().or(Term::undefined()), Term::text)
        }
        Input::Runtime => Term::text(runtime(process)),
        Input::Disk => disk.clone(),
    };
    let filled = terms.iter().map(|term| {
        // Filling in one input can ask for another: a relative path waits for the folder, and then for the disk.
        let mut term = term.clone();
        for _ in 0..4 {
            let values: Vec<_> =
                term.inputs().map(|input| (Kind::Process(input.clone()).into(), value(input))).collect();
            if values.is_empty() {
                break;
            }
            term = substitute(&mut view.clone(), &term, &values);
        }
        term
    });
    filled.collect()
}
