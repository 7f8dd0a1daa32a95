//! The edges of `grunt`: the Gruntfile's code, and what its tasks and their plugins run.

mod gruntfile;

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::detect::modules::configs::find_config;
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::shell::{Process, is_among};
use crate::detect::syntax::Dialect;
use crate::detect::tools::configs;
use crate::detect::tools::configured::flattened;
use crate::detect::tools::edges::Edges;
use crate::detect::tools::node::ToolNode;
use crate::detect::values::library::GRUNT_TASKS;
use crate::detect::values::setting::Setting;
use crate::model::path;
use gruntfile::GruntCall;

/// The tasks of plugins that run none of the repo's code.
const READING: &str = "clean copy concat uglify terser cssmin htmlmin imagemin svgmin less sass stylus coffee handlebars jst \
    pug compress jshint jscs csslint jsonlint htmllint stylelint ts babel browserify requirejs postcss autoprefixer replace \
    string-replace usebanner compare_size connect symlink yuidoc jsdoc bump mkdir rename chmod sync filerev \
    usemin useminPrepare ngAnnotate ngtemplates wiredep bowercopy makepot";
const BROWSERS: &str =
    "karma qunit jasmine mocha mocha_phantomjs protractor webdriver nightwatch casper casperjs testem uncss";

/// The forms by which code defines or queues a task.
const QUEUING: [&str; 6] =
    ["registerTask", "registerMultiTask", "loadTasks", "task.run", "grunt.tasks", "= grunt.task"];

struct Run<'a> {
    /// Each call, with its file.
    calls: Vec<(String, GruntCall)>,
    config: Setting,
    process: &'a Process,
    pending: Vec<String>,
}

pub fn edges(edges: &mut Edges<'_>, named: Option<&str>, tasks: &[String], process: &Process) {
    let (index, here) = (&edges.project.index, edges.located(process, "."));
    let found = || path::ancestors(&here).find_map(|dir| find_config(index, dir, "Gruntfile gruntfile"));
    let Some(file) = named.map(|file| edges.located(process, file)).or_else(found) else {
        return edges.add(
            ToolNode::Unknown(Some("grunt".to_owned())),
            None,
            Some("finds no file for `grunt` to read".to_owned()),
        );
    };
    let process = &process.in_dir(&index.absolute(path::parent(&file)));
    let place = (edges.file.clone(), edges.line);
    let (files, calls) = read_calls(edges, &file, process);
    let pending = if tasks.is_empty() { vec!["default".to_owned()] } else { tasks.to_vec() };
    let mut run = Run { config: config(&calls), calls, process, pending };
    let (mut done, first) = (BTreeSet::new(), edges.found.len());
    while let Some(task) = run.pending.pop() {
        (edges.file, edges.line) = (file.clone(), 1);
        if done.insert(task.clone()) {
            run.task(edges, &task);
        }
    }
    let mut process = process.clone();
    if done.iter().all(|task| pattern::is_exact(task)) && has_only_known_runs(edges, &files, &run.calls) {
        process.set_variable(GRUNT_TASKS, &Vec::from_iter(done).join("\n"));
    }
    // The files run before their tasks do.
    let of_tasks = edges.found.split_off(first);
    (edges.file, edges.line) = place;
    files.iter().for_each(|file| _ = configs::run(edges, file, &process));
    edges.found.extend(of_tasks);
}

/// Whether `calls` has all the places that define or queue a task, so that no task runs but those that were found.
fn has_only_known_runs(edges: &Edges<'_>, files: &[String], calls: &[(String, GruntCall)]) -> bool {
    let modules = edges.modules;
    let all =
        modules.scanned_closure(files.iter().map(|file| modules.file_id(file)).collect(), &mut FxHashSet::default());
    let places = |file| {
        let text = edges.project.index.text(modules.path(file)).unwrap_or_default();
        QUEUING.iter().map(|form| text.matches(form).count()).sum::<usize>()
    };
    let is_known = |call: &GruntCall| {
        call.method == "loadTasks"
            || call.method.starts_with("register")
            || call.method == "task.run" && call.task.is_some()
    };
    all.into_iter().map(places).sum::<usize>() == calls.iter().filter(|(_, call)| is_known(call)).count()
}

/// The Gruntfile and the files in the folders of tasks that it loads, with their calls.
fn read_calls(edges: &mut Edges<'_>, gruntfile: &str, process: &Process) -> (Vec<String>, Vec<(String, GruntCall)>) {
    let index = &edges.project.index;
    let (mut files, mut calls, mut next) = (vec![gruntfile.to_owned()], Vec::new(), 0);
    while let Some(file) = files.get(next).cloned() {
        let grammar = if let Some(Dialect::Script(grammar)) = Dialect::of_path(&file) { Some(grammar) } else { None };
        let own = grammar.and_then(|grammar| gruntfile::calls(&index.read(&file).ok()?, grammar));
        if own.as_ref().is_none_or(|own| own.iter().any(|call| call.method == "renameTask")) {
            edges.unknown(format!("needs {file}, which guardlint cannot read in full"));
        }
        for call in own.into_iter().flatten() {
            for dir in call.args.iter().filter(|_| call.method == "loadTasks").flat_map(Setting::strings) {
                let more = index.glob(&edges.located(process, &dir), "*.{js,cjs,coffee}");
                files.extend(
                    more.into_iter().map(str::to_owned).filter(|file| !files.contains(file)).collect::<Vec<_>>(),
                );
            }
            calls.push((file.clone(), call));
        }
        next += 1;
    }
    (files, calls)
}

/// All that `initConfig`, `config.merge` and `config.set` are given.
fn config(calls: &[(String, GruntCall)]) -> Setting {
    let layers = calls.iter().filter_map(|(_, call)| match (call.method.as_str(), &call.args[..]) {
        ("initConfig" | "config.init" | "config.merge", [config]) => Some(config.clone()),
        ("config" | "config.set", [key, value]) => {
            let keys = key.exact_text().unwrap_or(ANY_TEXT).rsplit('.');
            Some(keys.fold(value.clone(), |inner, key| Setting::Table(vec![(key.to_owned(), inner)])))
        }
        _ => None,
    });
    Setting::either(layers)
}

/// The strings of a setting, with a wildcard for each `<%= … %>`.
fn texts(setting: &Setting) -> Vec<String> {
    let filled = |text: String| {
        let mut parts = text.split("<%");
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |text, part| text + ANY_TEXT + part.split_once("%>").map_or(part, |(_, rest)| rest))
    };
    flattened(setting).into_iter().flat_map(Setting::strings).map(filled).collect()
}

impl Run<'_> {
    fn task(&mut self, edges: &mut Edges<'_>, task: &str) {
        let defines = |call: &GruntCall, name: &str| {
            call.method.starts_with("register")
                && call
                    .args
                    .first()
                    .is_some_and(|own| own.strings().iter().any(|own| pattern::matches(own, name) && own != ANY_TEXT))
        };
        // `test:node:fast` is the longest start of it that is a task, with the rest as arguments.
        let mut starts = std::iter::successors(Some(task), |name| Some(name.rsplit_once(':')?.0));
        let Some(name) = starts.find(|name| self.calls.iter().any(|(_, call)| defines(call, name))) else {
            return self.plugin(edges, task);
        };
        let mut has_function = false;
        for (_, call) in self.calls.iter().filter(|(_, call)| defines(call, name)) {
            let body = call.args.last().unwrap_or(&Setting::Unknown);
            has_function |= matches!(body, Setting::Function(_));
            self.pending.extend(texts(body).into_iter().filter(|_| !matches!(body, Setting::Function(_))));
        }
        // A call outside every task may stand in a helper that this one uses.
        let is_inside = |call: &GruntCall| call.task.as_ref().is_none_or(|own| pattern::matches(own, name));
        for (file, call) in self.calls.iter().filter(|(_, call)| has_function && is_inside(call)) {
            (edges.file, edges.line) = (file.clone(), call.line);
            match (call.method.as_str(), call.args.first()) {
                ("task.run", _) => self.pending.extend(call.args.iter().flat_map(texts)),
                ("util.spawn", Some(options)) if options.get("grunt").truth() == Some(true) => {
                    self.pending.extend(texts(&options.get("args")).into_iter().filter(|word| !word.starts_with('-')));
                }
                ("util.spawn", Some(options)) => self.spawn(edges, options, &options.at("opts.cwd")),
                _ => {}
            }
        }
    }

    /// `{ cmd: 'node', args: ['a.js'] }`
    fn spawn(&self, edges: &mut Edges<'_>, options: &Setting, dir: &Setting) {
        let program =
            Some(texts(&options.get("cmd"))).filter(|program| !program.is_empty()).unwrap_or(vec!["node".to_owned()]);
        for program in program {
            edges.command(&[vec![program], texts(&options.get("args"))].concat(), &self.in_dir(dir), None);
        }
    }

    fn in_dir(&self, dir: &Setting) -> Process {
        match &texts(dir)[..] {
            [] => self.process.clone(),
            [dir] => self.process.in_dir(dir),
            _ => self.process.in_dir(ANY_TEXT),
        }
    }

    fn plugin(&mut self, edges: &mut Edges<'_>, task: &str) {
        let mut parts = task.split(':');
        let (name, wanted) = (parts.next().unwrap_or_default(), parts.next().filter(|target| !target.is_empty()));
        let section = self.config.get(name);
        let is_chosen = |key: &str| {
            key != "options"
                && wanted.is_none_or(|wanted| pattern::matches(key, wanted) || pattern::matches(wanted, key))
        };
        let targets: Vec<&Setting> =
            section.entries().into_iter().filter(|(key, _)| is_chosen(key)).map(|(_, target)| target).collect();
        let is_table = |target: &Setting| matches!(target, Setting::Table(_));
        let field = |target: &Setting, keys: &[&str]| {
            if is_table(target) { Setting::either(keys.iter().map(|key| target.get(key))) } else { target.clone() }
        };
        match name {
            _ if is_among(name, READING) => {}
            _ if is_among(name, BROWSERS) => {
                edges.browser(format!("runs the Grunt task `{task}`, which starts a browser"))
            }
            "eslint" => edges.shell_text("eslint .", self.process),
            "newer" => self.pending.extend(task.split_once(':').map(|(_, inner)| inner.to_owned())),
            "watch" if !targets.is_empty() => {
                self.pending.extend(
                    targets
                        .into_iter()
                        .flat_map(|target| texts(&target.get("tasks")))
                        .chain(texts(&section.get("tasks"))),
                );
            }
            "concurrent" if !targets.is_empty() => {
                self.pending.extend(targets.into_iter().flat_map(|target| texts(&field(target, &["tasks"]))))
            }
            "mochaTest" | "simplemocha" if !targets.is_empty() => {
                let preloads = |options: &Setting| {
                    texts(&options.at("options.require"))
                        .into_iter()
                        .flat_map(|module| ["--require".to_owned(), module])
                };
                for target in targets {
                    let words = ["mocha".to_owned()]
                        .into_iter()
                        .chain(preloads(&section))
                        .chain(preloads(target))
                        .chain(texts(&field(target, &["src"])));
                    edges.command(&words.collect::<Vec<_>>(), self.process, None);
                }
            }
            "shell" | "exec" | "run" if !targets.is_empty() => {
                for target in targets {
                    let dirs = ["cwd", "options.cwd", "options.execOptions.cwd"]
                        .iter()
                        .flat_map(|key| [target.at(key), section.at(key)]);
                    let dir = dirs.into_iter().find(|dir| !dir.is_unset()).unwrap_or_default();
                    match name == "run" && target.get("exec").is_unset() {
                        true => self.spawn(edges, target, &dir),
                        false => texts(&field(target, &["command", "cmd", "exec"]))
                            .iter()
                            .for_each(|line| edges.shell_text(line, &self.in_dir(&dir))),
                    }
                }
            }
            _ => edges
                .unknown(format!("runs the Grunt task `{}`, which guardlint cannot read", edges.modules.shown(task))),
        }
    }
}
