//! What may run in place of the code that a command seems to run: a program on its `PATH`, the command in a variable or a flag, a copy or an edit.

use super::edges::Edges;
use super::node::{MadeContent, MadeFile, Picker, ToolNode};
use super::programs;
use crate::detect::pattern;
use crate::detect::shell::{Process, Reading, is_among};
use crate::detect::syntax::Dialect;
use crate::model::path;

/// The endings of the variables from which any program may take a command, as git does from `GIT_SSH_COMMAND`.
const COMMAND_VARIABLES: [&str; 6] = ["BASH_ENV", "_COMMAND", "EDITOR", "PAGER", "SHELL", "ASKPASS"];
/// These have rules of their own, or name what is only read.
const OTHER_VARIABLES: &str = "PATH NODE_PATH NODE_OPTIONS BUN_OPTIONS";

/// The repo's file that a program's name means, where the command has put its folder on `PATH`.
pub fn on_path(edges: &Edges<'_>, program: &str, process: &Process) -> Option<String> {
    let folders = process.variable("PATH").filter(|_| !program.contains('/'))?.split(':');
    let mut files = folders.map(|dir| edges.located(process, &path::join(dir, program)));
    files.find(|file| edges.project.index.position(file).is_some())
}

/// Notes the variables that may name code. A tool may run any of them, and another program those of the usual names.
pub fn in_variables(edges: &mut Edges<'_>, words: &[String], is_tool: bool, process: &Process) {
    for (name, value) in
        process.variables().filter(|(name, value)| pattern::is_exact(value) && !is_among(name, OTHER_VARIABLES))
    {
        if may_be_command(value) && (is_tool || takes_command(name)) {
            edges.picks(Picker::Variable { name: name.to_owned(), value: value.to_owned() }, words, process);
        }
    }
}

/// Notes the flags whose value is a command line or a shell file, as in `rsync -e ./tunnel.sh`. No row knows every flag.
pub fn in_flags(edges: &mut Edges<'_>, words: &[String], process: &Process) {
    if edges.context.notes_reads || programs::takes_only_data(programs::program_name(&words[0])) {
        return;
    }
    for pair in words.windows(2) {
        let (flag, value) =
            pair[1].split_once('=').filter(|(flag, _)| flag.starts_with('-')).unwrap_or((&pair[0], &pair[1]));
        let is_line = value.split_once(' ').is_some_and(|(first, _)| programs::starts_commands(first));
        if flag.starts_with('-') && (is_line || path::extension(value) == "sh") {
            // This edge is there in any folder, so that a spawn with such a flag does not count as harmless.
            let picker = Picker::Variable { name: flag.to_owned(), value: value.to_owned() };
            edges.add(
                ToolNode::Picks(picker),
                Some(&Process::new(process.cwd.clone())),
                Some(format!("runs {}", edges.quoted(words))),
            );
        }
    }
}

/// Whether a variable can make any program run the code of the repo at `root`.
pub fn may_substitute(root: &str, name: &str, value: &str) -> bool {
    let is_own = |dir: &str| {
        pattern::is_exact(dir) && !dir.contains("node_modules") && (!path::is_absolute(dir) || dir.starts_with(root))
    };
    name == "PATH" && value.split(':').any(is_own) || holds_command(name, value)
}

/// Whether any program may run what a variable holds.
pub fn holds_command(name: &str, value: &str) -> bool {
    takes_command(name) && may_be_command(value)
}

fn takes_command(variable: &str) -> bool {
    COMMAND_VARIABLES.iter().any(|ending| variable.to_uppercase().ends_with(ending))
}

fn may_be_command(value: &str) -> bool {
    let first = value.split(' ').next().unwrap_or_default();
    programs::starts_commands(first) && first != value || first.contains('/') || is_code(first)
}

/// Notes the copies among a command's outputs that replace a source file of the repo.
pub fn in_copies(edges: &mut Edges<'_>, words: &[String], outputs: &[MadeFile], process: &Process) {
    let index = &edges.project.index;
    for MadeFile { path, content } in outputs {
        let MadeContent::Copy(source) = content else { continue };
        let [source, target] = [source, path].map(|file| index.relative(file));
        // A folder or a glob replaces the namesakes of its files.
        let base = if pattern::is_exact(source) { source } else { path::parent(pattern::prefix(source)) };
        let inside = index.under(base).iter().filter(|_| !base.is_empty() && !index.under(target).is_empty());
        let inside = inside.filter_map(|file| Some((file.clone(), path::join(target, path::strip_dir(file, base)?))));
        for (source, target) in inside.chain([(source.to_owned(), target.to_owned())]) {
            let is_source = |file: &str| is_code(file) && index.position(file).is_some();
            if source != target && is_source(&target) {
                let edit = Picker::Edit { target: index.absolute(&target) };
                edges.picks(if is_source(&source) { Picker::Copy { source, target } } else { edit }, words, process);
            }
        }
    }
}

/// Notes the files that a command edits in place.
pub fn in_edits(edges: &mut Edges<'_>, words: &[String], input: Option<&str>, process: &Process) {
    let is_in_place = |word: &String| {
        let letters = word.strip_prefix('-').filter(|rest| !rest.starts_with('-'));
        word.starts_with("--in-place") || letters.is_some_and(|letters| letters.contains('i'))
    };
    let (name, args) = (programs::program_name(&words[0]), &words[1..]);
    let edits_in_place =
        |name: &str, args: &[String]| is_among(name, "sed gsed perl awk gawk") && args.iter().any(is_in_place);
    let mut targets: Vec<String> = Vec::new();
    match name {
        _ if edges.context.notes_reads => return,
        "shx" if !args.is_empty() => return in_edits(edges, args, input, process),
        // Such a pattern may fit code, whatever its end is.
        _ if edits_in_place(name, args) => {
            targets.extend(args.iter().filter(|word| word.ends_with(['*', pattern::ANY])).cloned());
        }
        "xargs" => {
            // The editor may stand in the text of `sh -c`.
            let parts: Vec<String> = args.iter().flat_map(|word| word.split(' ')).map(Into::into).collect();
            if !(0..parts.len()).any(|at| edits_in_place(&parts[at], &parts[at..])) {
                return;
            }
            let listed = input.filter(|_| !args.iter().any(|word| word.starts_with("-a") || word.starts_with("--arg")));
            targets.extend(listed.unwrap_or("./*").split_whitespace().map(Into::into));
        }
        "tee" | "replace-in-file" | "curl" | "wget" => {}
        _ if name == "patch" || name == "git" && args.iter().any(|word| word == "apply") => {
            let given = args.iter().filter_map(|file| edges.project.index.read(&edges.located(process, file)).ok());
            for patch in given.chain(input.map(str::to_owned)) {
                let files = patch.lines().filter_map(|line| line.strip_prefix("+++ ")?.split('\t').next());
                targets
                    .extend(files.flat_map(|file| [file, file.split_once('/').unwrap_or_default().1]).map(Into::into));
            }
        }
        _ => return,
    }
    targets.retain(|target| is_code(target) || target.ends_with(['*', pattern::ANY]));
    let named = args.iter().filter(|word| is_code(word));
    for target in named.chain(&targets).filter(|word| !word.starts_with(pattern::ANY)) {
        let edit = Picker::Edit { target: process.locate(&pattern::of_glob(target)) };
        // This edge is there in any folder, so that such a spawn does not count as harmless.
        let step = format!("runs {}", edges.quoted(words));
        edges.add(ToolNode::Picks(edit), Some(&Process::new(process.cwd.clone())), Some(step));
    }
}

/// Notes what shell code may put in a source file by redirecting output to it: a text, or a file that `cat` and its like read.
pub fn in_redirects(edges: &mut Edges<'_>, reading: &Reading, process: &Process) {
    let index = &edges.project.index;
    for (target, text) in &reading.redirected {
        let target = index.relative(target);
        if !is_code(target) || index.position(target).is_none() {
            continue;
        }
        edges.picks(Picker::Text { text: text.clone(), target: target.to_owned() }, &[], process);
        if !pattern::is_exact(text) {
            edges.picks(Picker::Edit { target: index.absolute(target) }, &[], process);
        }
        for command in reading.statements(process).filter_map(|statement| statement.invocation) {
            let operands = command.words[1..].iter().filter(|word| is_code(word)).map(|word| MadeFile {
                path: index.absolute(target),
                content: MadeContent::Copy(command.process.locate(word)),
            });
            in_copies(edges, &command.words, &operands.collect::<Vec<_>>(), process);
        }
    }
}

/// Whether a file is JavaScript, TypeScript or a shell script by its name.
pub fn is_code(file: &str) -> bool {
    Dialect::of_path(file).is_some() || is_among(path::extension(file), "sh bash")
}
