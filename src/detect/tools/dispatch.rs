//! Reads queued commands, by handing each of their actions to the file that knows it.

use super::action::Action;
use super::action::TestRunner;
use super::edges::{Edges, Found, Queued, Runtime};
use super::node::{MadeFile, ToolEdge, ToolNode};
use super::plugins::{self, Host};
use super::{
    commands, configs, configured, containers, entries, environment, git_hooks, packages, programs, python, runners,
    tasks, variables,
};
use crate::model::limits;

/// The edges, with those of each queued command in its place, and the files that those commands make.
pub fn finish(edges: Edges<'_>) -> (Vec<ToolEdge>, Vec<MadeFile>) {
    let (mut list, mut outputs) = (Vec::new(), edges.outputs);
    let mut pending: Vec<(Found, usize)> = edges.found.into_iter().rev().map(|found| (found, 0)).collect();
    while let Some((found, depth)) = pending.pop() {
        match found {
            Found::Edge(edge) => list.push(edge),
            Found::Queued(queued) => {
                let mut inner = Edges::new(edges.context, &queued.file, queued.line);
                if depth < limits::COMMAND_DEPTH || queued.words.is_empty() && depth < 2 * limits::COMMAND_DEPTH {
                    perform(&mut inner, queued);
                    variables::doubt_changed(&mut inner);
                } else {
                    inner.unknown(format!("runs {}, which is nested too deeply", inner.quoted(&queued.words)));
                }
                outputs.append(&mut inner.outputs);
                pending.extend(inner.found.into_iter().rev().map(|found| (found, depth + 1)));
            }
        }
    }
    (list, outputs)
}

fn perform(edges: &mut Edges<'_>, Queued { actions, words, process, input, .. }: Queued) {
    let (mut runtime, input) = (Runtime::new(&process), input.as_deref());
    for action in actions {
        let process = &runtime.process;
        match action {
            Action::Browser => edges.browser(format!("runs {}, which starts a browser", edges.quoted(&words))),
            Action::Opaque(reason) => {
                let program = words.first().map(|program| programs::program_name(program).to_owned());
                let step = format!("runs {}, which {reason}", edges.quoted(&words));
                edges.add(ToolNode::Unknown(program), None, Some(step));
            }
            Action::ChangeDir(dir) => runtime.process = process.in_dir(&dir),
            Action::SetVariable(name, value) => runtime.process.set_variable(&name, &value),
            Action::Unset(names) => {
                runtime.process.retain_variables(|name| !crate::detect::pattern::matches(&names, name))
            }
            Action::DoubtVariables => runtime.process.doubt_variables(|_| true),
            Action::LaunchingPlugin { is_build } => {
                configured::launching_plugin(edges, is_build, &words, &mut runtime.process)
            }
            Action::SetNote(note, value) => runtime.process.set_note(note, &value),
            Action::Command(words) => commands::program(edges, &words, &environment::for_new_program(process), input),
            Action::Line(text, args) => commands::shell(edges, &text, &process.with_args(&args), None),
            Action::ShellFile(file, args) => commands::run_shell_file(edges, &file, &process.with_args(&args)),
            Action::Input { is_shell } => match input {
                Some(text) if is_shell => edges.shell_text(text, process),
                Some(code) => entries::inline(edges, code, &runtime),
                None => {
                    let command = edges.quoted(&words);
                    edges.unknown(format!("runs {command}, which reads its program from standard input"));
                }
            },

            Action::Entry(file, args) => {
                entries::entry(edges, &file, &environment::with_type_stripping(&words, &runtime).with_args(&args))
            }
            Action::Inline(code, args) => entries::inline(edges, &code, &runtime.with_args(&args)),
            Action::Load(module) => environment::load(edges, &module, "loads", &runtime.inside_tool()),
            Action::Nodemon { config, args } => entries::nodemon(edges, config.as_deref(), &args, process),
            Action::Start => _ = environment::start(edges, &runtime.inside_tool()),
            Action::EnvFile(file) => {
                edges.reads(&process.locate(&file), format!("takes variables from {file}"));
                environment::read_env_file(edges, &file, &mut runtime.process);
            }
            Action::WithVite(named) => {
                runtime = environment::with_vite(edges, named.as_deref(), &runtime.inside_tool())
            }
            Action::WithBabel(named) => {
                let named = named.map(|file| edges.located(process, &file));
                runtime = environment::with_babel(
                    edges,
                    named.as_deref(),
                    &edges.located(process, "."),
                    &runtime.inside_tool(),
                )
            }
            Action::TsNodePreloads(named) => environment::ts_node_preloads(edges, named.as_deref(), &runtime),
            Action::Config(names) => {
                let runtime = environment::start(edges, &runtime.inside_tool());
                configs::run_first(edges, names, &runtime);
            }
            Action::Files(names) => configs::run_files(edges, names, &runtime.inside_tool()),

            Action::PrismaGenerators => configured::prisma_generators(edges, process),
            Action::ConfigsIn(names, places) => configs::run_in(edges, names, &places, &runtime.inside_tool()),
            Action::NamedConfig(names, file) => {
                let runtime = environment::start(edges, &runtime.inside_tool());
                configs::run_named(edges, names, &file, &runtime);
            }
            Action::Plugin { tool, flag, value } => {
                let dir = &edges.located(process, ".");
                let own = words.first().map_or("", |program| programs::program_name(program));
                let tool = if tool.is_empty() { own } else { tool };
                plugins::flag(
                    edges,
                    Host { tool: plugins::tool_of(tool), dir, runtime: &runtime.inside_tool() },
                    &flag,
                    &value,
                );
            }
            Action::Tests(runner, args) => {
                let mut runtime = environment::with_type_stripping(&words, &runtime.inside_tool());
                if runner == TestRunner::Vitest {
                    runtime.process.set_variable("VITEST", "true");
                }
                let runtime = environment::start(edges, &runtime);
                runners::tests(edges, runner, &args, &runtime);
            }

            Action::CommandsInConfig(config) => configured::commands_in_config(edges, &config, process),
            Action::ModulesInConfig(config) => configured::modules_in_config(edges, &config, &runtime),
            Action::Package(run) => packages::package_run(edges, &run, &words, process),
            Action::Scripts { pattern, by_segment, args } => {
                packages::matching_scripts(edges, &pattern, by_segment, &process.with_args(&args));
            }
            Action::ScriptOrLine(text) => packages::script_or_line(edges, &text, process),
            Action::Tasks(tasks) => tasks::tasks(edges, &tasks, process),
            Action::Recipes(run) => {
                let step = format!("runs {}", edges.quoted(&words));
                edges.add(ToolNode::Recipes(run), Some(&process.with_args(&[])), Some(step));
            }
            Action::StagedFiles(named) => git_hooks::lint_staged(edges, named.as_deref(), process),
            Action::GitHook(name) => git_hooks::lefthook(edges, &name, process),
            Action::Python(run) => python::edges(edges, &run, &words, process, input),
            Action::Compose(files) => containers::compose(edges, &files, &words, process),
            Action::If(condition, then, otherwise) => {
                let actions = match configured::holds(edges, condition, &words, process) {
                    Some(true) => then,
                    Some(false) => otherwise,
                    None => [then, otherwise].concat(),
                };
                edges.queue(actions, &words, process, input);
            }
            Action::Gates(selectors) => packages::gates(edges, &selectors, process),
        }
    }
}
