//! The files that a command makes, as far as they may be run later: bundles, compiled code, copies and manifests.

use super::node::{MadeContent, MadeFile};
use super::programs::program_name;
use crate::detect::pattern::{self, TEMPORARY};
use crate::detect::shell::{Args, Process, is_among};
use crate::detect::syntax::Dialect;
use crate::detect::values::made::Code;
use crate::model::path;

const BUNDLERS: &str = "esbuild rollup rolldown tsup tsup-node tsdown ncc swc babel";
const OUTPUT_FLAGS: &str = "-o --outfile --out-file --file -d --outdir --out-dir --dir --out";
/// These fill a file or a folder with what cannot be told.
const UNPACKERS: &str = "tar unzip rsync curl wget sed tee patch";

pub fn of_command(words: &[String], process: &Process) -> Vec<MadeFile> {
    let Some((program, rest)) = words.split_first() else { return Vec::new() };
    let (name, subcommand) = (program_name(program), rest.first().map_or("", String::as_str));
    let output = |place: &str, content| MadeFile { path: process.locate(place), content };
    let is_temporary = |place: &String| place.starts_with(TEMPORARY);
    match name {
        _ if is_among(name, BUNDLERS) || (name, subcommand) == ("bun", "build") => {
            let args = Args::parse(rest, &format!("{OUTPUT_FLAGS} -c --config"));
            let named = args.operands.iter().copied().chain(args.values("--input --entry"));
            let entries = named.filter(|word| Dialect::of_path(word).is_some() || !pattern::is_exact(word));
            let entries: Vec<String> = entries.map(|entry| process.locate(&pattern::of_glob(entry))).collect();
            // A config may add entries, and the preloads of `--inject:a.js` are no operands.
            let has_more = args.has("-c --config") || rest.iter().any(|word| word.starts_with("--inject"));
            let content =
                if entries.is_empty() || has_more { MadeContent::Unknown } else { MadeContent::Bundle(entries) };
            args.values(OUTPUT_FLAGS).into_iter().map(|place| output(place, content.clone())).collect()
        }
        "tsc" | "tsgo" => {
            let args = Args::parse(rest, "--outDir");
            Vec::from_iter(args.value("--outDir").map(|dir| output(dir, MadeContent::Compiled(process.cwd.clone()))))
        }
        "shx" => of_command(rest, process),
        _ if is_among(name, "cp mv ln cpy cpr ncp")
            || name == "rsync" && !rest.iter().chain([&process.cwd]).any(is_temporary) =>
        {
            let args = Args::parse(rest, "");
            let Some((target, sources)) = args.operands.split_last() else { return Vec::new() };
            // The target may be the copy, or the folder that gets it.
            let copies = sources.iter().flat_map(|source| {
                [(*target).to_owned(), path::join(target, path::file_name(source))]
                    .map(|place| output(&place, MadeContent::Copy(process.locate(&pattern::of_glob(source)))))
            });
            copies.collect()
        }
        "npm" | "pnpm" | "yarn" if subcommand == "init" && rest[1..].iter().all(|word| word.starts_with('-')) => {
            vec![output("package.json", MadeContent::Text(Code { text: "{}".to_owned(), files: Vec::new() }.into()))]
        }
        "npm" | "pnpm" if subcommand == "pkg" && rest.iter().any(|word| word.starts_with("scripts")) => {
            vec![output("package.json", MadeContent::Unknown)]
        }
        _ if is_among(name, UNPACKERS) || (name, subcommand) == ("git", "clone") => {
            let places = rest.iter().chain([&process.cwd]).filter(|place| is_temporary(place));
            places.map(|place| output(place, MadeContent::Unknown)).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether a script's text may name an output in a flag. It spares reading most scripts.
pub fn may_name_output(command: &str) -> bool {
    command.split([' ', '=']).any(|word| is_among(word, OUTPUT_FLAGS) || word == "--outDir")
}
