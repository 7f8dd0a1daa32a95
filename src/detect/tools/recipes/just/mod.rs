//! The commands that `just` may run for some recipes.

mod justfile;
mod parse;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::command::{ReadFile, RecipeCommand, RecipeLine, TOO_LARGE};
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::shell::{Process, is_among, quote};
use crate::model::{limits, path};
use justfile::{Justfile, NAMES};
use parse::{Expression, JustRecipe};

pub struct JustRequest<'a> {
    pub file: Option<&'a str>,
    pub working_dir: Option<&'a str>,
    /// Assignments such as `mode=ci`, and then recipes with their arguments.
    pub operands: &'a [String],
}

/// None where there is no justfile.
pub fn commands(
    request: &JustRequest<'_>,
    process: &Process,
    read: ReadFile<'_>,
) -> Option<Vec<(RecipeLine, RecipeCommand)>> {
    let mut above = path::ancestors(&process.cwd).flat_map(|dir| NAMES.map(|name| path::join(dir, name)));
    let file = request.file.map(|file| process.locate(file)).or_else(|| above.find(|file| read(file).is_some()))?;
    let overrides: Vec<(&str, &str)> = request.operands.iter().map_while(|word| word.split_once('=')).collect();
    let mut run = Run {
        read,
        caller: process,
        commands: Vec::new(),
        place: RecipeLine { file: file.clone(), line: 1 },
        done: FxHashSet::default(),
        depth: 0,
        expanded_bytes: 0,
    };
    read(&file)?;
    let dir = request.working_dir.map_or(path::parent(&file).to_owned(), |dir| process.locate(dir));
    if let Some(mut scope) = run.open(&file, &dir, &overrides) {
        let words = request.operands[overrides.len()..]
            .iter()
            .flat_map(|word| word.split("::").map(|part| vec![part.to_owned()]));
        let mut rest = &words.collect::<Vec<_>>()[..];
        loop {
            rest = run.invoke(&mut scope, rest);
            if rest.is_empty() {
                break;
            }
        }
    }
    Some(run.commands)
}

/// The texts that an expression may have.
type Values = Vec<String>;

#[derive(Clone)]
struct Scope {
    justfile: Rc<Justfile>,
    values: FxHashMap<String, Values>,
    process: Process,
}

struct Run<'a> {
    read: ReadFile<'a>,
    caller: &'a Process,
    commands: Vec<(RecipeLine, RecipeCommand)>,
    place: RecipeLine,
    /// A recipe runs once for each list of arguments.
    done: FxHashSet<(String, u32, Vec<Values>)>,
    depth: usize,
    expanded_bytes: usize,
}

fn any() -> Values {
    vec![ANY_TEXT.to_owned()]
}

fn single(values: &[String]) -> String {
    if let [value] = values { value.clone() } else { pattern::widen(values) }
}

impl Run<'_> {
    fn unreadable(&mut self, reason: &str) {
        self.commands.push((self.place.clone(), RecipeCommand::Unreadable(reason.to_owned())));
    }

    /// Reads a justfile, and evaluates its assignments. Their backticks run whatever the recipe.
    fn open(&mut self, file: &str, dir: &str, overrides: &[(&str, &str)]) -> Option<Scope> {
        let justfile = Justfile::read(file, self.read)
            .map_err(|(place, reason)| self.commands.push((place, RecipeCommand::Unreadable(reason))));
        let justfile = Rc::new(justfile.ok()?);
        let values = overrides.iter().map(|&(name, value)| (name.to_owned(), vec![value.to_owned()])).collect();
        let mut scope = Scope { justfile: justfile.clone(), values, process: self.caller.with_args(&[]).in_dir(dir) };
        if let Some([dir]) = justfile.setting("working-directory") {
            let dir = single(&self.evaluate(dir, &mut scope));
            scope.process = scope.process.in_dir(&dir);
        }
        scope.process.doubt_variables(|name| {
            justfile.is_on("dotenv-override") || justfile.unexported.iter().any(|own| own == name)
        });
        for assignment in &justfile.assignments {
            self.place = assignment.place.clone();
            let value = single(&self.variable(&assignment.name, &mut scope));
            if assignment.is_exported || justfile.is_on("export") {
                scope.process.set_variable(&assignment.name, &value);
            }
        }
        Some(scope)
    }

    /// Runs the recipe that the first words name, and gives the words that it leaves.
    fn invoke<'w>(&mut self, scope: &mut Scope, words: &'w [Values]) -> &'w [Values] {
        let justfile = scope.justfile.clone();
        let (name, args) =
            words.split_first().map_or((justfile.default.clone(), words), |(name, args)| (single(name), args));
        let name = justfile.aliases.get(&name).unwrap_or(&name);
        if self.depth >= limits::RECIPE_DEPTH || self.expanded_bytes > limits::RECIPE_BYTES {
            self.unreadable(TOO_LARGE);
            return &[];
        }
        self.depth += 1;
        let recipes: Vec<_> = justfile.recipes.iter().filter(|(_, recipe)| recipe.name == *name).collect();
        let mut left = &args[args.len()..];
        for (place, recipe) in &recipes {
            let is_variadic = recipe.parameters.iter().any(|parameter| parameter.is_variadic);
            let own;
            (own, left) = args.split_at(if is_variadic { args.len() } else { recipe.parameters.len().min(args.len()) });
            if self.done.insert((place.file.clone(), place.line, own.to_vec())) {
                self.place = place.clone();
                self.recipe(recipe, own, scope);
            }
        }
        match justfile.modules.get(name) {
            _ if !recipes.is_empty() => {}
            Some(file) => {
                left = self.open(file, path::parent(file), &[]).map_or(left, |mut inner| self.invoke(&mut inner, args))
            }
            None => self.unreadable(&format!("has no recipe `{}`", pattern::show(name))),
        }
        self.depth -= 1;
        left
    }

    fn recipe(&mut self, recipe: &JustRecipe, args: &[Values], outer: &mut Scope) {
        let (justfile, place, scope) = (outer.justfile.clone(), self.place.clone(), &mut outer.clone());
        let attribute =
            |name: &str| recipe.attributes.iter().find(|(own, _)| own == name).map(|(_, values)| &values[..]);
        if attribute("arg").is_some() {
            self.unreadable("takes options, which guardlint does not read");
        }
        for (at, parameter) in recipe.parameters.iter().enumerate() {
            let values = match (args.get(at), &parameter.default) {
                (Some(first), _) if parameter.is_variadic => {
                    args[at + 1..].iter().fold(first.clone(), |all, next| self.joined(&all, " ", next))
                }
                (Some(values), _) => values.clone(),
                (None, Some(default)) => self.evaluate(default, scope),
                (None, None) => vec![String::new()],
            };
            if parameter.is_exported || justfile.is_on("export") {
                scope.process.set_variable(&parameter.name, &single(&values));
            }
            scope.values.insert(parameter.name.clone(), values);
        }
        for (name, arguments) in &recipe.dependencies {
            self.place = place.clone();
            let mut words: Vec<Values> = name.split("::").map(|part| vec![part.to_owned()]).collect();
            words.extend(arguments.iter().map(|argument| self.evaluate(argument, scope)));
            self.invoke(outer, &words);
        }
        self.place = place.clone();
        let mut texts = |expressions: &[Expression]| -> Vec<String> {
            expressions.iter().map(|expression| single(&self.evaluate(expression, scope))).collect()
        };
        let dir = attribute("no-cd").map(|_| vec![String::new()]).or(attribute("working-directory").map(&mut texts));
        let script = attribute("script")
            .map(|own| if own.is_empty() { justfile.setting("script-interpreter").unwrap_or_default() } else { own });
        let (script, shell) = (script.map(&mut texts), justfile.setting("shell").map(&mut texts));
        let variables: Vec<_> =
            recipe.attributes.iter().filter(|(name, _)| name == "env").map(|(_, pair)| texts(pair)).collect();
        let mut process = match dir.as_deref() {
            Some([dir]) if dir.is_empty() => scope.process.in_dir(&self.caller.cwd),
            Some([dir]) => scope.process.in_dir(dir),
            _ => scope.process.clone(),
        };
        for pair in variables.iter().filter(|pair| pair.len() == 2) {
            process.set_variable(&pair[0], &pair[1]);
        }
        if attribute("positional-arguments").is_some() || justfile.is_on("positional-arguments") {
            let defaults = recipe.parameters.iter().skip(args.len()).map(|parameter| &scope.values[&parameter.name]);
            let words = args.iter().chain(defaults).map(|values| single(values)).filter(|word| !word.is_empty());
            process = process.with_args(&words.collect::<Vec<_>>());
        }
        let lines: Vec<(u32, Values)> =
            recipe.body.iter().map(|(number, line)| (*number, self.evaluate(line, scope))).collect();
        let shebang = lines.first().and_then(|(_, first)| Some(single(first).strip_prefix("#!")?.to_owned()));
        let shebang =
            shebang.map(|line| line.split_whitespace().filter(|word| *word != "-S").map(str::to_owned).collect());
        match shebang.or(script) {
            Some(interpreter) => self.script(interpreter, &lines, &process),
            None if shell
                .is_some_and(|words| !words.iter().any(|word| is_among(path::file_name(word), "sh bash zsh dash"))) =>
            {
                self.unreadable("runs in a shell that guardlint cannot read");
            }
            None => self.lines(&lines, &process),
        }
    }

    /// A body that is one program.
    fn script(&mut self, interpreter: Vec<String>, lines: &[(u32, Values)], process: &Process) {
        let is_shell = interpreter.iter().any(|word| is_among(path::file_name(word), "sh bash zsh dash"));
        for text in lines.iter().fold(vec![String::new()], |all, (_, line)| self.joined(&all, "\n", line)) {
            let text = text.trim_start().to_owned();
            let command = match is_shell || interpreter.is_empty() {
                true => RecipeCommand::Shell(text, process.clone()),
                false => RecipeCommand::Script(interpreter.clone(), text, process.clone()),
            };
            self.commands.push((self.place.clone(), command));
        }
    }

    /// A body in which each line has a shell of its own.
    fn lines(&mut self, lines: &[(u32, Values)], process: &Process) {
        for group in lines.chunk_by(|(_, first), _| first.iter().any(|text| text.ends_with('\\'))) {
            self.place.line = group[0].0;
            for text in group.iter().fold(vec![String::new()], |all, (_, line)| self.joined(&all, "\n", line)) {
                let text = text.trim_start_matches(['\n', '@', '-', '?']).to_owned();
                self.commands.push((self.place.clone(), RecipeCommand::Shell(text, process.clone())));
            }
        }
    }

    fn joined(&mut self, left: &[String], joint: &str, right: &[String]) -> Values {
        let texts: Values = left.iter().flat_map(|a| right.iter().map(move |b| [a, joint, b].concat())).collect();
        self.expanded_bytes += texts.iter().map(|text| text.len() + 16).sum::<usize>();
        if texts.len() > limits::COMBINATIONS || self.expanded_bytes > limits::RECIPE_BYTES {
            self.unreadable(TOO_LARGE);
            return any();
        }
        texts
    }

    fn variable(&mut self, name: &str, scope: &mut Scope) -> Values {
        if let Some(values) = scope.values.get(name) {
            return values.clone();
        }
        // It is a wildcard while it is being evaluated, so that a cycle ends.
        scope.values.insert(name.to_owned(), any());
        let justfile = scope.justfile.clone();
        let Some(assignment) = justfile.assignments.iter().rfind(|assignment| assignment.name == name) else {
            return any();
        };
        let values = self.evaluate(&assignment.value, scope);
        scope.values.insert(name.to_owned(), values.clone());
        values
    }

    fn evaluate(&mut self, expression: &Expression, scope: &mut Scope) -> Values {
        if self.depth >= limits::RECIPE_DEPTH {
            self.unreadable(TOO_LARGE);
            return any();
        }
        self.depth += 1;
        let values = match expression {
            Expression::Text(text) => vec![text.clone()],
            Expression::Backticks(text) => self.substitute(text, &[], scope),
            Expression::Name(name) => self.variable(name, scope),
            Expression::Call(function, args) => {
                let args: Vec<String> = args.iter().map(|arg| single(&self.evaluate(arg, scope))).collect();
                self.call(function, &args, scope)
            }
            Expression::Joined(parts) => parts.iter().fold(vec![String::new()], |all, (joint, part)| {
                let values = self.evaluate(part, scope);
                self.joined(&all, joint, &values)
            }),
            Expression::Either { tested, branches } => {
                tested.iter().for_each(|value| drop(self.evaluate(value, scope)));
                branches.iter().flat_map(|branch| self.evaluate(branch, scope)).collect()
            }
        };
        self.depth -= 1;
        values
    }

    fn substitute(&mut self, text: &str, args: &[String], scope: &Scope) -> Values {
        self.commands.push((self.place.clone(), RecipeCommand::Shell(text.to_owned(), scope.process.with_args(args))));
        any()
    }

    fn call(&mut self, function: &str, args: &[String], scope: &Scope) -> Values {
        vec![match (function.replace("_directory", "_dir").as_str(), args) {
            ("shell", [text, args @ ..]) => return self.substitute(text, args, scope),
            ("env" | "env_var" | "env_var_or_default", [name, default @ ..]) => {
                self.caller.variable(name).or(default.first().map(String::as_str)).unwrap_or(ANY_TEXT).to_owned()
            }
            ("justfile_dir" | "source_dir", []) => path::parent(&self.place.file).to_owned(),
            ("justfile", []) => scope.justfile.file.clone(),
            ("invocation_dir", []) => self.caller.cwd.clone(),
            ("just_executable", []) => "just".to_owned(),
            ("require" | "which" | "trim" | "clean", [text]) => text.clone(),
            ("quote", [text]) => quote(text),
            ("join", parts) => parts.join("/"),
            _ => ANY_TEXT.to_owned(),
        }]
    }
}

#[cfg(test)]
mod tests {
    use super::super::command::shown;
    use super::*;

    fn run(text: &str, words: &str) -> Vec<String> {
        let read = |file: &str| match file {
            "/r/justfile" => Some(text.to_owned()),
            "/r/more.just" => Some("shared:\n  shared".to_owned()),
            "/r/web/mod.just" => Some("first:\n  first\nshots n:\n  shots {{n}}".to_owned()),
            _ => None,
        };
        let operands: Vec<String> = words.split_whitespace().map(str::to_owned).collect();
        let request = JustRequest { file: None, working_dir: None, operands: &operands };
        shown(commands(&request, &Process::new("/r/below".into()), &read).unwrap())
    }

    #[test]
    fn recipes_take_their_arguments_and_run_their_dependencies() {
        let text = "alias t := test\r\n# a note\r\nall: (test 'a') && set\r\n\r\n  @all \\\r\n    on\r\n\
                    [private]\n@test kind='unit' *flags:\n\t-run {{kind}} {{ flags }}\nset:\n  set";
        assert_eq!(run(text, ""), ["run a", "set", "all \\\n  on"]);
        assert_eq!(run(text, "set t"), ["set", "run unit"]);
        assert_eq!(run(text, "test e2e -x set"), ["run e2e -x set"]);
    }

    #[test]
    fn expressions_have_every_value_that_they_may() {
        let text = "set dotenv-load\nbin := justfile_directory() / \"bin\"\nrev := `git log`\n\
                    tool := if os() == 'linux' {\n 'a' } else if rev != '' { env('T', 'b') } else { x'~' }\nx:\n  {{bin}}/{{tool}} {{{{";
        assert_eq!(run(text, "x"), ["git log", "/r/bin/a {{", "/r/bin/b {{", "/r/bin/* {{"]);
        assert_eq!(run(text, "tool=c rev=1 x"), ["/r/bin/c {{"]);
    }

    #[test]
    fn imports_modules_and_other_languages() {
        let text =
            "import 'more.just'\nimport? 'none'\nmod web\nx: shared (web::shots '1')\n  #!/usr/bin/env node\n  go()";
        assert_eq!(run(text, ""), ["shared", "shots 1", "/usr/bin/env node <<< #!/usr/bin/env node\ngo()"]);
        assert_eq!(run(text, "web"), ["first"]);
        assert_eq!(run(text, "web::shots 2 shared"), ["shots 2", "shared"]);
    }

    #[test]
    fn what_is_not_understood_is_never_empty() {
        let nested = format!("a := {}'a'{}\nx:", "(".repeat(5000), ")".repeat(5000));
        let texts = [
            "y:",
            "x:\n  {{ a",
            "import 'gone'\nx:",
            "set shell := ['nu', '-c']\nx:\n  y",
            "x a='': (x a + 'a')",
            "x:\n?",
            &nested,
        ];
        for text in texts {
            assert!(run(text, "x").contains(&"unreadable".to_owned()), "{text}");
        }
    }
}
