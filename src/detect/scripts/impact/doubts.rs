//! What in a module keeps guardlint from telling which files it reads. Whatever is not known to be traced is a doubt.

use std::sync::LazyLock;

use regex::Regex;

use crate::detect::modules::{FileId, Link, Target, View};
use crate::detect::project::split_package;
use crate::detect::shell::is_among;
use crate::detect::values::library;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// A page or a server, which loads files of its own. A gate's `inputs` say which.
    Page,
    /// A file that git ignores. A gate's `after` or `made-from` says what it is built from.
    BuildOutput,
    /// A path that may lead out of the gate's own packages with no text that names its goal.
    Anywhere,
    Other,
}

const NETWORK: &str = "http https http2 net tls dns dgram";

/// The doubt about a module that is loaded, with words that follow "imports".
pub fn of_target(view: &View<'_>, target: &Target, specifier: &str) -> Option<(Doubt, String)> {
    let (doubt, reason) = match target {
        Target::File(file) if !view.is_guard(*file) => return None,
        Target::Data(_) => return None,
        Target::Harmless(name) if library::has_traced_reads(name) => return None,
        Target::Harmless(name) if is_among(split_package(name).0, NETWORK) => (Doubt::Page, "may talk to a server"),
        Target::Partial(name, _) if !view.modules().guarded.is_test_package(name) => {
            (Doubt::Other, "may read any file")
        }
        Target::File(_) | Target::Guarded(_) | Target::Driver(_) | Target::Partial(..) => {
            (Doubt::Page, "opens pages that may load any file")
        }
        Target::Harmless(_) => (Doubt::Other, "may read any file"),
        Target::Unknown(_) | Target::Missing(_) | Target::Unbounded => (Doubt::Other, "cannot be looked at"),
    };
    Some((doubt, format!("{specifier}, which {reason}")))
}

/// The words of a module that reach files or servers with no import, each with its offset.
pub fn of_text(view: &View<'_>, file: FileId) -> Vec<(Doubt, usize, String)> {
    static UNTRACED: LazyLock<Regex> = LazyLock::new(|| {
        let network = r"fetch\(|WebSocket\(|EventSource\(";
        let files =
            r"loadEnvFile|getBuiltinModule|dlopen|findPackageJSON|(?:require|req|meta|url\))\.resolve|Bun\.|Deno\.";
        let moved_url = r"(?:pathname|href) *\+?= *[^=> ]";
        // Options with which a package whose reads are traced goes to other files.
        let options = r"matter\.read|inputFile:|std(?:in|out|err): *\{|gitignore:|ignoreFiles:|matchBase|baseNameMatch|nocase|caseSensitiveMatch";
        // `node -e` has `fs` with no import.
        let others = format!(r"{files}|{options}|\.{moved_url}|fs(?-u:\b)");
        Regex::new(&format!(r"(?-u:\b)(?:(?<network>{network})|(?<folder>chdir|INIT_CWD)|{others})"))
            .expect("the pattern is valid")
    });
    // The unknown part of a path is otherwise taken to stay in its folder.
    static CLIMBS: LazyLock<Regex> = LazyLock::new(|| {
        let up = r#"['"`]/?\.\./?['"`]"#;
        Regex::new(&format!(r"(?:(?:fill|push|unshift)\(|(?:=>|\+=) ?){up}|{up}\.repeat\("))
            .expect("the pattern is valid")
    });
    let Ok(source) = view.source(file) else { return vec![(Doubt::Other, 0, "cannot be read".to_owned())] };
    let is_fs = |link: &Link| is_among(link.specifier.trim_start_matches("node:"), "fs fs/promises fs-extra");
    let has_global_fs = view.modules().is_inline(file) && !view.links(file).plain.iter().any(is_fs);
    let doubts = UNTRACED.captures_iter(&source.text).filter_map(|found| {
        let kinds = [("network", Doubt::Page), ("folder", Doubt::Anywhere)];
        let doubt = kinds.iter().find(|(group, _)| found.name(group).is_some()).map_or(Doubt::Other, |kind| kind.1);
        let word = found.get_match();
        let counts = (has_global_fs || word.as_str() != "fs") && source.may_be_code(word.start() as u32);
        let name = word.as_str().split('=').next()?.trim_end_matches(['(', '.', ':', ' ', '{', '+']);
        counts.then(|| (doubt, word.start(), format!("uses `{name}`, which is not traced to files")))
    });
    let climbs = CLIMBS.find_iter(&source.text).filter(|found| source.may_be_code(found.start() as u32));
    let text = "repeats `..`, so a path may lead to any folder";
    doubts.chain(climbs.map(|found| (Doubt::Anywhere, found.start(), text.to_owned()))).collect()
}
