//! The edges of a command line: the files, scripts and programs that it runs.

use std::cell::RefCell;
use std::sync::Arc;

use super::action::Action;
use super::edges::{Edges, Runtime};
use super::entries::{entry, existing};
use super::node::{MadeContent, MadeFile, Picker, ToolNode};
use super::{databases, environment, outputs, programs, reads, substitutes};
use crate::config::FILE_NAME;
use crate::detect::modules::{Entry, Role};
use crate::detect::pattern;
use crate::detect::project::{Index, Project, package_of_path};
use crate::detect::shell::{Args, Invocation, Process, Reading, Surroundings, is_among};
use crate::detect::syntax::{Dialect, shebang_words};
use crate::detect::values::made::Code;
use crate::model::{Needs, path};

/// Whether there is a flag that only a browser takes.
pub fn has_browser_flags(args: &[String]) -> bool {
    args.iter()
        .any(|arg| ["--remote-debugging-", "--dump-dom", "--print-to-pdf"].iter().any(|flag| arg.starts_with(flag)))
}

pub fn shell_file(edges: &mut Edges<'_>, file: &str, process: &Process) {
    edges.file = file.to_owned();
    match edges.project.index.text(file) {
        Ok(text) => shell(edges, &text, process, Some(file)),
        Err(error) => edges.unknown(format!("cannot be read: {error}")),
    }
}

/// A script's commands, and the files that it has opened.
struct Known {
    reading: Reading,
    opened: Vec<String>,
}

fn read(index: &Index, text: &str, process: &Process, own_file: Option<&str>) -> Arc<Known> {
    let opened = RefCell::new(Vec::new());
    let sourced = |file: &str| {
        opened.borrow_mut().push(file.to_owned());
        Some(index.relative(file)).filter(|file| !path::is_absolute(file)).and_then(|file| index.read(file).ok())
    };
    let own_path = own_file.map_or("sh".to_owned(), |file| index.absolute(file));
    let reading =
        Reading::new(text, process, Surroundings { own_path: &own_path, root: &index.root, sourced: &sourced });
    Arc::new(Known { reading, opened: opened.take() })
}

/// Test suites start the same file again and again, and mostly differ only in variables that it never reads.
fn read_file(project: &Project, file: &str, text: &str, process: &Process) -> Arc<Known> {
    let key = format!("{:?}", (file, &process.cwd, &process.args));
    let readings = project.remember(&key, boxcar::Vec::<Arc<Known>>::new);
    let earlier = readings.iter().find(|(_, known)| known.reading.fits(process)).map(|(at, _)| at);
    readings[earlier.unwrap_or_else(|| readings.push(read(&project.index, text, process, Some(file))))].clone()
}

pub fn shell(edges: &mut Edges<'_>, text: &str, process: &Process, own_file: Option<&str>) {
    let (project, index) = (edges.project, &edges.project.index);
    let known =
        own_file.map_or_else(|| read(index, text, process, None), |file| read_file(project, file, text, process));
    let place = (edges.file.clone(), edges.line);
    for statement in known.reading.statements(process) {
        (edges.file, edges.line) = match (&statement.file, own_file) {
            (Some(file), _) => (index.relative(file).to_owned(), statement.line),
            (None, Some(file)) => (file.to_owned(), statement.line),
            (None, None) => place.clone(),
        };
        match statement.invocation {
            // Where the function is not defined, a name such as `log` is no program either.
            Some(Invocation { words, .. })
                if statement.may_be_function && programs::actions(&words[0], &words[1..]).is_none() => {}
            Some(Invocation { words, process, input }) => {
                program(edges, &words, &environment::for_new_program(&process), input.as_deref())
            }
            None => edges.unknown("has shell syntax that cannot be read".to_owned()),
        }
    }
    (edges.file, edges.line) = place;
    substitutes::in_redirects(edges, &known.reading, process);
    if known.reading.sets_unknown_variables {
        environment::may_load_env_files(edges, process);
    }
    if edges.context.notes_reads {
        known.opened.iter().for_each(|file| edges.reads(file, format!("reads {}", edges.modules.shown(file))));
        reads::of_shell(edges, &known.reading);
    }
    edges.outputs.extend(known.reading.redirected.iter().map(|(file, text)| MadeFile {
        path: file.clone(),
        content: MadeContent::Text(Code { text: text.clone(), files: Vec::new() }.into()),
    }));
}

pub fn program(edges: &mut Edges<'_>, words: &[String], process: &Process, input: Option<&str>) {
    let Some((program, args)) = words.split_first() else { return };
    let (project, name) = (edges.project, programs::program_name(program));
    if let Some((key, needs)) =
        [program, name].iter().find_map(|key| project.config.commands.get_key_value(key.trim_start_matches("./")))
    {
        let to = match needs {
            Needs::Browser => ToolNode::Browser,
            Needs::Headless => ToolNode::Overridden,
            Needs::Unknown => ToolNode::Unknown(None),
        };
        let place = format!("{FILE_NAME}:{}", project.config.line_of(&["commands", key]));
        edges.works_on_package(words, process);
        return edges.add(
            to,
            None,
            Some(format!("runs `{key}`, which is {needs} by the override in [commands] ({place})")),
        );
    }
    if program.contains(['/', '\\']) && package_of_path(program).is_none() {
        let files = existing(edges, &process.locate(program));
        if !files.is_empty() {
            return files.iter().for_each(|file| executable(edges, file, &process.with_args(args)));
        }
    }
    let shadow = substitutes::on_path(edges, program, process);
    shadow.iter().for_each(|file| executable(edges, file, &process.with_args(args)));
    let known = programs::actions(&name.to_lowercase().replace(' ', "-"), args);
    // A workspace's own bin comes before a namesake that only reads. A tool with rules of its own keeps them.
    let own_bins = project.packages.bins(project.index.relative(&process.cwd), name);
    let has_own = !own_bins.is_empty() && (known.is_none() || programs::only_reads(name));
    match known {
        _ if has_own => own_bins.iter().for_each(|file| bin(edges, file, &process.with_args(args))),
        Some(mut actions) => {
            if process.variable("NODE_OPTIONS").is_some() && programs::may_run_on_node(name) {
                actions.insert(0, Action::Start);
            }
            edges.queue(actions.clone(), words, process, input);
            let picks = programs::picks(name, args, &actions);
            if picks.is_some() || actions.is_empty() {
                substitutes::in_flags(edges, words, process);
            }
            substitutes::in_variables(edges, words, picks == Some(true) || name == "git", process);
            if let Some(executes_code) = picks {
                edges.picks(Picker::Tool { words: words.to_vec(), executes_code }, words, process);
            }
            reads::of_program(edges, words, &actions, process);
            let outputs = outputs::of_command(words, process);
            substitutes::in_copies(edges, words, &outputs, process);
            substitutes::in_edits(edges, words, input, process);
            databases::shell_escapes(edges, words, input, process);
            edges.outputs.extend(outputs);
        }
        None if shadow.is_some() => {}
        None if let ("source" | ".", [file, ..]) = (program.as_str(), args) => {
            edges.unknown(format!("sources {}, which cannot be found", edges.modules.shown(file)))
        }
        None if args == ["--version"] && Dialect::of_path(program).is_none() => edges.works_on_package(words, process),
        None if has_browser_flags(args) => {
            edges.works_on_package(words, process);
            edges.browser(format!("runs {}, which has a browser's flags", edges.quoted(words)));
        }
        None if !pattern::is_exact(name) => {
            edges.unknown("runs a command that cannot be determined".to_owned());
            // It may be a wrapper, with the real command behind it.
            let rest = Args::leading(args, "").rest;
            // Several lines are code of some language, and no program's name.
            if !rest.first().is_some_and(|word| word.contains('\n')) {
                edges.command(rest, process, input);
            }
        }
        None if program.contains('/') && Dialect::of_path(program).is_some() => {
            entry(edges, program, &Runtime::new(&process.with_args(args)))
        }
        None => {
            let step = format!("runs `{}`, a program that guardlint cannot read", edges.modules.shown(name));
            edges.add(ToolNode::Unknown(Some(name.to_owned())), None, Some(step));
        }
    }
}

pub fn run_shell_file(edges: &mut Edges<'_>, file: &str, process: &Process) {
    let files = existing(edges, &process.locate(file));
    if files.is_empty() {
        edges.unknown(format!("runs the shell file {}, which is not there", edges.modules.shown(file)));
    }
    for file in files {
        edges.add(ToolNode::ShellFile(file.clone()), Some(process), Some(format!("runs {file}")));
    }
}

/// A module, both as it is loaded with all that it exports and as it is run. Any other file is a program.
pub fn loaded_or_run(edges: &mut Edges<'_>, file: &str, process: &Process) {
    match Dialect::of_path(file) {
        Some(_) if edges.modules.is_guard(file) => edges.browser("is the guard".to_owned()),
        Some(_) => {
            for role in [Role::Library, Role::Main] {
                let file = edges.modules.file_id(file);
                let entry = Entry { file, role, resolution: Arc::default(), same_process: Arc::default() };
                edges.add(ToolNode::Code(entry), Some(process), None);
            }
        }
        None => executable(edges, file, process),
    }
}

/// A file that is run as a program, by its `#!` line.
pub fn executable(edges: &mut Edges<'_>, file: &str, process: &Process) {
    let index = &edges.project.index;
    let (absolute, start) = (index.absolute(file), index.read_first_line(file).unwrap_or_default());
    edges.reads(&absolute, format!("runs {file}"));
    match shebang_words(&start) {
        Some(words) => {
            let words = words
                .filter(|word| *word != "-S")
                .map(str::to_owned)
                .chain([absolute])
                .chain(process.args.iter().cloned());
            edges.command(&words.collect::<Vec<_>>(), process, None);
        }
        None if Dialect::of_path(file).is_some() => entry(edges, &absolute, &Runtime::new(process)),
        None if is_among(path::extension(file), "sh bash")
            || path::extension(file).is_empty() && !start.contains('\0') =>
        {
            run_shell_file(edges, &absolute, process);
        }
        None => edges.add(
            ToolNode::Unknown(Some(file.to_owned())),
            None,
            Some(format!("runs {file}, which guardlint cannot read")),
        ),
    }
}

/// A workspace package's bin, which may not be built yet.
fn bin(edges: &mut Edges<'_>, file: &str, process: &Process) {
    let index = &edges.project.index;
    if index.is_file(file) {
        executable(edges, &index.real(file), process)
    } else {
        entry(edges, &index.absolute(file), &Runtime::new(process))
    }
}
