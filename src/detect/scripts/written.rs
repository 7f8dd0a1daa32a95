//! The files that a program makes. They are worked out only for one that goes on to run a file which is not there.

use std::collections::BTreeSet;

use super::code::borrowed;
use super::refine;
use super::suspects::Suspects;
use crate::detect::modules::{Entry, Modules, Role, View};
use crate::detect::pattern;
use crate::detect::shell::Process;
use crate::detect::summary::{EffectKind, started};
use crate::detect::syntax::Dialect;
use crate::detect::tools::{self, Absent, MadeContent, MadeFile, ToolContext};
use crate::detect::values::fold;
use crate::detect::values::library::FileUse;
use crate::detect::values::made::{self, Code};
use crate::detect::values::term::Term;
use crate::model::{limits, path};

/// All that an entry may make when it runs in `folder`. The `suspects` are those of the question `Writes`.
pub fn outputs(suspects: &Suspects<'_>, context: ToolContext<'_>, entry: &Entry, folder: &str) -> Vec<MadeFile> {
    let Some(program) = refine::program(suspects, entry, folder, &[]) else { return Vec::new() };
    let (mut view, process): (View<'_>, _) = (suspects.reach.view.clone(), Process::new(folder.to_owned()));
    let mut procedures = Vec::from_iter(&program.effects);
    procedures.sort_by_key(|&(procedure, _)| procedure);
    let mut outputs = Vec::new();
    let effects = procedures.into_iter().flat_map(|(_, effects)| effects);
    for effect in effects.filter(|effect| matches!(effect.action, EffectKind::Write { .. } | EffectKind::Spawn(_))) {
        for case in fold::split(&mut view, effect.terms(), &|_, _| true) {
            let case: Vec<Term> = case.iter().map(|term| fold::sketch(&mut view, term, folder)).collect();
            outputs.extend(of_action(context, &effect.with_terms(case).action, &process));
        }
    }
    outputs
}

/// The programs that may generate an absent module, each with its folder: those that a script of its package runs, and whose
/// text has its name.
pub fn generators(modules: &Modules, absent: &Absent) -> Vec<(Entry, String)> {
    let (index, packages) = (&modules.project.index, &modules.project.packages);
    let Absent::Module { path: file, .. } = absent else { return Vec::new() };
    let Some(package) = packages.nearest(index.relative(file)).filter(|_| pattern::is_exact(file)) else {
        return Vec::new();
    };
    let name = path::without_extension(path::file_name(file));
    let programs = modules.project.remember(&format!("generators of {name} in {}", package.dir), || {
        let words = package.scripts.iter().flat_map(|script| script.command.split(' '));
        let programs =
            words.filter(|word| Dialect::of_path(word).is_some()).map(|word| path::resolve(&package.dir, word));
        let names_it = |program: &String| {
            index.text(program).is_ok_and(|text| text.contains("write") && text.contains(&format!("{name}.")))
        };
        programs.filter(names_it).collect::<BTreeSet<String>>()
    });
    let entry = |program: &String| Entry {
        file: modules.file_id(program),
        role: Role::Main,
        resolution: Default::default(),
        same_process: Default::default(),
    };
    programs.iter().map(|program| (entry(program), index.absolute(&package.dir))).collect()
}

fn of_action(context: ToolContext<'_>, action: &EffectKind, process: &Process) -> Vec<MadeFile> {
    let located = |paths: &Term| paths.texts().iter().map(|path| process.locate(path)).collect::<Vec<_>>();
    let (paths, contents) = match action {
        EffectKind::Write { paths, how: FileUse::Writes, source } => {
            (located(paths), Code::of(source).into_iter().map(|code| MadeContent::Text(code.into())).collect())
        }
        EffectKind::Write { paths, how: FileUse::Copies, source } => {
            (located(paths), located(source).into_iter().map(MadeContent::Copy).collect::<Vec<_>>())
        }
        EffectKind::Write { paths: options, how: FileUse::Bundles, source } if !made::outputs(options).is_never() => {
            let paths =
                pattern::product(&made::folder(options).texts(), &made::outputs(options).texts(), path::resolve);
            let content = |code: Code| {
                if code.own_text().is_empty() { MadeContent::Bundle(code.files) } else { MadeContent::Unknown }
            };
            (located(&Term::of_texts(paths)), Code::of(source).into_iter().map(content).collect())
        }
        EffectKind::Spawn(spawn) => {
            let mut outputs = Vec::new();
            for child in started(spawn, "node") {
                for (dir, command) in
                    child.folders.iter().flat_map(|dir| child.commands.iter().map(move |it| (dir, it)))
                {
                    outputs.extend(tools::outputs_of(context, borrowed(command), &process.in_dir(dir)));
                }
            }
            return outputs;
        }
        _ => return Vec::new(),
    };
    // A copy of a whole tree would pair each of its files with every other.
    let contents =
        if paths.len() * contents.len() > limits::ALTERNATIVES { vec![MadeContent::Unknown] } else { contents };
    let pairs = paths.iter().flat_map(|path| contents.iter().map(move |content| (path.clone(), content.clone())));
    pairs.map(|(path, content)| MadeFile { path, content }).collect()
}
