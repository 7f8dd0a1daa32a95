//! A resolve hook of the repo's own, as in `node --loader ./hooks.mjs`, may send any specifier anywhere.
//!
//! Its code is not evaluated. Any string that it can get at may be an alias for any path or driver among them, and a name
//! that nothing installs is unknown.

use std::sync::LazyLock;

use regex::Regex;

use super::edges::Edges;
use crate::detect::modules::{Alias, Aliased, LoadMode, Resolution, Target};
use crate::detect::pattern::regex::{JsRegex, escape};
use crate::detect::syntax::{DeclarationKind, Dialect, Source};
use crate::model::{limits, path};

/// The strings of a text that could be specifiers, or the start of one.
fn strings(text: &str) -> Vec<&str> {
    static STRING: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"['"`]([\w@#~$./:-]+?)(?:['"`]|\$\{)"#).unwrap());
    let mut strings: Vec<&str> = STRING.captures_iter(text).map(|found| found.extract::<1>().1[0]).collect();
    strings.sort_unstable();
    strings.dedup();
    strings
}

/// Whether code changes how its own process resolves specifiers.
pub fn changes_resolution(text: &str) -> bool {
    const WORDS: [&str; 6] =
        ["registerHooks", "_resolveFilename", "_initPaths", "module.paths.", "globalPaths.", "app-module-path"];
    WORDS.iter().any(|word| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some())
}

fn has_resolve_hook(text: &str) -> bool {
    static HOOK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"export\s+(async\s+)?(function|const)\s+resolve\b|\bonResolve\b").unwrap());
    changes_resolution(text) || HOOK.is_match(text)
}

/// The declarations of a file that have a hook, and those that share a name with them. A test that installs a hook has many
/// other strings.
fn code_of_hooks(file: &str, text: &str) -> String {
    let Some(dialect) = Dialect::of(file, text) else { return text.to_owned() };
    let source = Source::new(text.into(), dialect, false);
    let is_code = |kind: &DeclarationKind| matches!(kind, DeclarationKind::Statement | DeclarationKind::Definition);
    let all = (0..).zip(&source.declarations().all).filter(|(_, own)| is_code(&own.kind));
    let (mut kept, mut others): (Vec<_>, Vec<_>) = all.partition(|(_, own)| has_resolve_hook(&text[own.span.range()]));
    let (mentions, mut next) = (|from: u32, to: u32| source.mentions_of(from).declarations.contains(&to), 0);
    while let Some(&(own, _)) = kept.get(next) {
        next += 1;
        kept.extend(others.extract_if(.., |&mut (other, _)| mentions(own, other) || mentions(other, own)));
    }
    if kept.is_empty() { text.to_owned() } else { kept.iter().map(|(_, own)| &text[own.span.range()]).collect() }
}

/// Adds the aliases of the hooks in `module`, a preload or the main file, and in the files that it registers.
pub fn add(edges: &mut Edges<'_>, resolution: &mut Resolution, dir: &str, module: &str) {
    let (modules, index) = (edges.modules, &edges.project.index);
    let Target::File(preload) = modules.tool_target(dir, module) else { return };
    let preload = modules.path(preload);
    let text = index.read(preload).unwrap_or_default();
    let named = strings(&text).into_iter().filter(|name| path::is_relative(name) && text.contains("register("));
    // `register` takes a path from the file or from the current folder, by its second argument.
    let named =
        named.flat_map(|name| [modules.target(preload, name, LoadMode::Import), modules.tool_target(dir, name)]);
    let mut files = vec![preload];
    files.extend(
        named.filter_map(|target| if let Target::File(file) = target { Some(modules.path(file)) } else { None }),
    );
    files.dedup();
    for file in files {
        let Some(text) = index.read(file).ok().filter(|text| has_resolve_hook(text)) else { continue };
        let code = code_of_hooks(file, &text);
        let names = strings(&code);
        let places = names.iter().flat_map(|&name| match path::is_relative(name) {
            true => {
                let end = if name.ends_with('/') { "/" } else { "" };
                [path::parent(file), dir].map(|base| index.absolute(&path::join(base, name)) + end).to_vec()
            }
            false => Vec::from_iter(modules.guarded.can_launch(name).then(|| name.to_owned())),
        });
        let mut places: Vec<String> = places.collect();
        places.dedup();
        resolution.has_unknown_aliases = true;
        // A protocol or `./` would fit nearly every specifier.
        let names: Vec<&str> = names
            .into_iter()
            .filter(|name| !name.ends_with(':') && !name.trim_matches(['.', '/']).is_empty())
            .collect();
        if names.len() * places.len() > limits::ALIASES {
            return edges.unknown(format!("resolves through {file}, which has more paths than guardlint reads"));
        }
        for name in names {
            let start = if Dialect::of_path(name).is_some() { "^.*" } else { "^" };
            let Some(from) = JsRegex::new(&format!("{start}{}", escape(name.trim_start_matches("./")))) else {
                continue;
            };
            let aliases = places.iter().map(|to| Alias {
                from: Aliased::Regex(from.clone()),
                to: to.clone(),
                dir: dir.to_owned(),
            });
            resolution.aliases.extend(aliases);
        }
    }
}
