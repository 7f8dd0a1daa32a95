//! The functions of `library` whose result follows from their arguments, the repo's files and the process.

use percent_encoding::percent_decode_str;

use super::paths::{self, basename, dirname, join_url, relative};
use super::term::{Input, Kind, Op, Term};
use super::{argv, disk, library, lists, made, operators};
use crate::detect::modules::Modules;
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::project::Index;
use crate::model::path;

/// A main module whose path has no word that code would look for.
pub const NAMELESS: &str = "node_modules/_/_";

/// A call that goes on once the process has filled in `input`, which becomes its last argument.
fn waiting(name: &str, args: &[Term], input: Input) -> Term {
    Term::new(Kind::Pending(Op::Library(name.into())), [args, &[Kind::Process(input).into()]].concat())
}

fn is_absolute(file: &str) -> bool {
    path::is_absolute(file) || file.starts_with(pattern::ANY)
}

/// Whether a path is that of a module outside the repo, which is not on this machine.
fn is_foreign_module(index: &Index, file: &str) -> bool {
    pattern::is_exact(file)
        && path::is_absolute(index.relative(file))
        && made::is_source_file(file)
        && !index.is_file(file)
}

/// `name(...args)`, where the arguments are plain data.
pub fn call(modules: &Modules, name: &str, args: &[Term]) -> Term {
    let arg = |at: usize| args.get(at).cloned().unwrap_or_else(Term::undefined);
    let map = |map: &dyn Fn(&str) -> String| Term::of_texts(arg(0).texts().iter().map(|text| map(text)));
    let pairs =
        |second: &Term, join: fn(&str, &str) -> String| pattern::product(&arg(0).texts(), &second.texts(), join);
    let index = &modules.project.index;
    match library::split(name) {
        _ if made::has_model(name) => made::call(name, args, |folder, files| {
            let files = Term::of_texts(pattern::product(&folder.texts(), &files.texts(), path::resolve));
            in_folder(modules, "absolute:code", &[files])
        }),
        ("made", "only") => arg(0).each(&mut |code| {
            if made::has_files(code) || code.exact_text().is_some() { code.clone() } else { Term::unknown() }
        }),
        ("absolute", "code") => made::of_files(&arg(0)),
        // `process.env.BUN_BIN ?? 'bun'` is Bun, unless the script itself sets that variable.
        ("variable", "program") => {
            if arg(0).any(&Term::is_nullish) {
                arg(1)
            } else {
                arg(0).or(arg(1))
            }
        }
        ("fs", "existsSync") if arg(0).texts().iter().all(|file| is_foreign_module(index, file)) => {
            waiting("absolute:exists", &[arg(0)], Input::Disk)
        }
        ("absolute", "exists") => Term::of_truth((arg(0).texts() == arg(1).texts()).then_some(false)),
        ("main", "nameless") => map(&|file| {
            if file.ends_with(&format!("/node_modules/{ANY_TEXT}")) {
                index.absolute(NAMELESS)
            } else {
                file.to_owned()
            }
        }),
        ("es-main", "") if args.len() == 1 => {
            waiting("main:is", &[library::member(&arg(0), "filename")], Input::MainModule)
        }
        ("main", "is") => operators::compare(&arg(0), &arg(1), operators::equals),
        ("", "Number") => arg(0).each(&mut |value| {
            value.exact_text().and_then(|text| text.parse().ok()).map_or_else(Term::unknown, Term::number)
        }),
        ("os", "tmpdir") => Term::text(pattern::TEMPORARY),
        ("fs", "mkdtempSync" | "mkdtemp") => map(&|start| pattern::concat(start, ANY_TEXT)),
        ("fs", "readFileSync" | "readFile") if arg(0).texts().iter().all(|file| made::is_source_file(file)) => {
            in_folder(modules, "absolute:code", &[arg(0)])
        }
        ("path", "join") => join_all(args, paths::join)
            .each(&mut |it| if it.as_text() == Some("") { Term::text(".") } else { it.clone() }),
        ("path", "resolve") => in_folder(modules, "path:normalize", &[join_all(args, path::resolve)]),
        ("path", "dirname") => map(&dirname),
        ("path", "normalize" | "toNamespacedPath") => map(&path::normalize),
        ("path", "isAbsolute") => arg(0).each(&mut |file| Term::of_truth(file.exact_text().map(path::is_absolute))),
        ("path", "extname") => map(&|file| match path::extension(file) {
            _ if !pattern::is_exact(file) => ANY_TEXT.to_owned(),
            "" => String::new(),
            extension => format!(".{extension}"),
        }),
        ("path", "basename") => {
            Term::of_texts(pairs(&if arg(1).is_nullish() { Term::text("") } else { arg(1) }, basename))
        }
        ("path", "relative") => Term::of_texts(pairs(&arg(1), relative)),
        ("url" | "mlly" | "bun", "fileURLToPath") => map(&|url| url.trim_start_matches("file://").to_owned()),
        ("url" | "mlly" | "bun", "pathToFileURL") => in_folder(modules, "absolute:url", &[arg(0)]),
        ("absolute", "url") => {
            arg(0).texts().iter().map(|file| Term::from(Kind::Url(format!("file://{file}").into()))).collect()
        }
        ("" | "url", "URL") => {
            pairs(&arg(1), join_url).into_iter().map(|url| Term::from(Kind::Url(url.into()))).collect()
        }
        ("process", "cwd") | ("", "Deno.cwd") => Kind::Process(Input::Folder).into(),
        ("json", "written") => disk::with_unknown_keys(&arg(0), &arg(1)),
        ("json", "import") => disk::read_json(modules, arg(0).as_text().unwrap_or_default()),
        ("module", "resolve") => {
            Term::of_texts(pattern::product(&arg(0).texts(), &arg(1).texts(), |base, specifier| {
                let base = base.trim_start_matches("file://");
                let base = if base.ends_with('/') { format!("{base}package.json") } else { base.to_owned() };
                modules.resolved_path(index.relative(&path::normalize(&base)), specifier)
            }))
        }
        ("process", "getBuiltinModule") => arg(0).each(&mut |name| match name.exact_text() {
            Some(name) => library::module(name.trim_start_matches("node:")),
            None => library::module("child_process").or(Term::unknown()),
        }),
        ("os", "platform") => library::platform(),
        ("", "Deno.execPath") => Term::text("deno"),
        ("fs", "readdirSync" | "readdir") => in_folder(modules, "absolute:readdir", &[arg(0), arg(1)]),
        ("absolute", "readdir") => disk::list_folder(modules, &arg(0), &arg(1)),
        ("glob", "" | "glob" | "globSync" | "globby" | "globbySync" | "sync" | "async" | "glob.sync")
        | ("fs", "glob" | "globSync") => {
            let cwd = Some(lists::option(&arg(1), "cwd")).filter(|cwd| !cwd.is_never());
            in_folder(modules, "absolute:glob", &[cwd.unwrap_or_else(|| Term::text(".")), arg(0), arg(1)])
        }
        ("bun", "Glob.scan") => {
            let folder = arg(1).each(&mut |given| match given.kind() {
                Kind::Record => lists::option(given, "cwd"),
                _ => given.defined(),
            });
            let folder = if folder.is_never() { Term::text(".") } else { folder };
            in_folder(
                modules,
                "absolute:glob",
                &[folder, arg(0), arg(1).keep(|given| given.as_text().is_none()).or(Term::undefined())],
            )
        }
        ("absolute", "glob") => disk::list_glob(modules, &arg(1), &arg(2), &arg(0)),
        ("fs", "realpathSync" | "realpath" | "realpathSync.native") => in_folder(modules, "path:normalize", &[arg(0)]),
        ("fs", _) if !arg(0).texts().iter().all(|file| file.ends_with(".json")) => Term::unknown(),
        ("fs", _) => in_folder(modules, "absolute:read", &[arg(0)]),
        ("absolute", "read") if args.len() == 1 => waiting(name, args, Input::Disk),
        ("absolute", "read") if arg(1).truth() == Some(true) => {
            arg(0).texts().iter().map(|file| disk::read_json(modules, index.relative(file))).collect()
        }
        ("folder", "resolve") if let [then, files, rest @ .., folders] = args => {
            let resolve = |folder: &str, file: &str| path::resolve(folder, file.trim_start_matches("file://"));
            let absolute = Term::of_texts(pattern::product(&folders.texts(), &files.texts(), resolve));
            call(modules, then.as_text().unwrap_or_default(), &[&[absolute], rest].concat())
        }
        // A reviver may put anything in place of a value.
        ("", "JSON.parse") if !arg(1).defined().is_never() => Term::unknown(),
        ("", "JSON.parse") => arg(0).each(&mut |data| match data.kind() {
            Kind::Record | Kind::List => data.clone(),
            _ => Term::unknown(),
        }),
        ("", "JSON.stringify") => arg(0).each(&mut |value| match value.kind() {
            Kind::Text(text) | Kind::Url(text) => Term::text(serde_json::Value::from(&**text).to_string()),
            Kind::Record => Term::made([value.clone()]),
            // As code, any JSON is as harmless as a string.
            _ => Term::made([Term::text(format!("\"{ANY_TEXT}\""))]),
        }),
        ("", "String") if arg(0).any(&Term::is_made) => arg(0),
        ("", "String") | ("vite" | "slash", "normalizePath" | "") => map(&str::to_owned),
        ("", "decodeURI" | "decodeURIComponent") => {
            map(&|text| percent_decode_str(text).decode_utf8_lossy().into_owned())
        }
        ("", "String.raw") => {
            let texts = arg(0)
                .operands()
                .iter()
                .enumerate()
                .flat_map(|(at, text)| [Some(text.clone()), args.get(at + 1).cloned()])
                .flatten()
                .collect::<Vec<_>>();
            if *arg(0).kind() == Kind::List { operators::concat(&texts) } else { Term::unknown() }
        }
        ("util", "parseArgs") if args.len() < 2 => waiting(name, &[arg(0)], Input::Arguments),
        ("util", "parseArgs") => argv::parse_args(&arg(0), &arg(1)),
        ("meow", "") => waiting("argv:meow", &[if args.len() > 1 { arg(1) } else { arg(0) }], Input::Arguments),
        ("argv", "meow") => argv::meow(&arg(0), &arg(1)),
        ("argv", "task") => argv::has_task(&arg(0), &arg(1)),
        ("argv", "selects") => {
            argv::selects(&arg(0), arg(1).as_text().unwrap_or_default(), &arg(2), arg(3).truth() == Some(true))
        }
        ("argv", "targets") => argv::make_targets(&arg(0)),
        ("argv", "option") => {
            let is_on = |at: usize| arg(at).truth() == Some(true);
            argv::option(&arg(0), arg(1).as_text().unwrap_or_default(), is_on(2), &arg(3), is_on(4))
        }
        ("minimist" | "mri", "") => argv::minimist(&arg(0), &arg(1)),
        ("yargs/helpers", "hideBin") => arg(0).each(&mut |list| match list.kind() {
            Kind::List => lists::slice(list.operands(), Some(2), Some(i64::MAX)),
            _ => Term::unknown(),
        }),
        _ => Term::unknown(),
    }
}

/// Calls `name` with its first argument made absolute. Only a relative one has to wait for the process's folder.
fn in_folder(modules: &Modules, name: &str, args: &[Term]) -> Term {
    let files: Vec<String> = args[0].texts().iter().map(|file| file.trim_start_matches("file://").to_owned()).collect();
    if files.iter().all(|file| is_absolute(file)) {
        call(modules, name, &[&[Term::of_texts(files)], &args[1..]].concat())
    } else {
        waiting("folder:resolve", &[&[Term::text(name)], args].concat(), Input::Folder)
    }
}

fn join_all(args: &[Term], join: fn(&str, &str) -> String) -> Term {
    // An unknown name after a known folder is taken to lie in that folder.
    let add = |base: String, segment: &String| match base.is_empty() || !segment.starts_with(pattern::ANY) {
        true => join(&base, segment),
        false => path::join(&base, segment),
    };
    let mut paths = lists::word_lists(&lists::list(args.iter().cloned()));
    // A list that a loop has filled may hold each of its names many times.
    if let Some(at) = args.iter().rposition(lists::has_repeated_words) {
        let mut args = args.to_vec();
        args[at] = paths::repeated(&lists::elements_of_part(&args[at]));
        paths.extend(lists::word_lists(&lists::list(args)));
    }
    Term::of_texts(paths.into_iter().map(|segments| segments.iter().fold(String::new(), add)))
}
