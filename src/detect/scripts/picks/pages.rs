//! Libraries that hand a page to the desktop's own browser, as `vite --open` does.

use super::handed::{HandedReader, Receiver};
use crate::detect::modules::{FileId, Target, guarded};
use crate::detect::project::split_package;
use crate::detect::shell::is_among;
use crate::detect::syntax::Source;
use crate::detect::syntax::scan::{word_at, word_offsets};

/// Those that do so unless an option turns it off.
const OPEN_UNASKED: &str = "browser-sync browser-sync-webpack-plugin rollup-plugin-browsersync live-server \
    webpack-bundle-analyzer @next/bundle-analyzer vite-bundle-analyzer";
/// Parts of the names of the packages that do so when asked. To any other, `open` may be the state of a dialog.
const OPEN_ON_REQUEST: [&str; 6] = ["plugin", "serve", "sync", "analyz", "visualiz", "sonda"];
const KEYS: [&str; 3] = ["open", "openAnalyzer", "openBrowser"];

pub struct Opening {
    pub at: u32,
    pub package: String,
    /// The variable without which a config leaves its analyzer out.
    pub switch: Option<String>,
}

pub fn openings(reader: &HandedReader<'_, '_>, file: FileId, source: &Source) -> Vec<Opening> {
    let view = reader.view;
    // Every test imports Vitest's assertions, and those open nothing.
    let packages = view.links(file).plain.iter().filter_map(|link| match &link.targets[..] {
        [Target::Harmless(package)] if may_open(package) && package != "vitest" && source.may_be_code(link.at) => {
            Some((link.at, package))
        }
        _ => None,
    });
    let packages: Vec<(u32, &String)> = packages.collect();
    if packages.is_empty() {
        return Vec::new();
    }
    let (off, on): (Vec<_>, Vec<_>) =
        KEYS.iter().flat_map(|key| options(source, key)).partition(|(_, value)| value.starts_with("false"));
    let has_no_page = options(source, "analyzerMode").any(|(_, mode)| {
        ["json", "disabled"].iter().any(|quiet| mode.trim_start_matches(['\'', '"']).starts_with(quiet))
    });
    let unasked = packages.into_iter().filter(|(_, package)| off.is_empty() && is_among(package, OPEN_UNASKED));
    let mut found: Vec<(u32, String)> =
        unasked.filter(|_| !has_no_page).map(|(at, package)| (at, package.clone())).collect();
    for handover in on.into_iter().filter_map(|(at, _)| reader.follow_option(file, at)) {
        match handover.receiver {
            Receiver::Code(package) if may_open(&package) => found.push((handover.at, package)),
            _ => {}
        }
    }
    let opening = |(at, package): (u32, String)| {
        let is_analyzer = package.contains("analyz") || package.contains("visualiz");
        Opening { at, package, switch: is_analyzer.then(|| analyzer_switch(&source.text)).flatten() }
    };
    found.into_iter().map(opening).collect()
}

fn may_open(module: &str) -> bool {
    let package = split_package(module).0;
    guarded::is_tool(package) || OPEN_ON_REQUEST.iter().any(|part| package.contains(part))
}

/// The places at which `key` may be that of an option, each with the text from its value on.
fn options<'s>(source: &'s Source, key: &'s str) -> impl Iterator<Item = (u32, &'s str)> {
    source.mentions(key, source.whole()).filter_map(move |at| {
        let after = source.text[at as usize + key.len()..].trim_start_matches(['\'', '"', ' ']);
        let is_shorthand = after.starts_with([',', '}', '\n', '\r']);
        Some((at, after.strip_prefix(':').or(is_shorthand.then_some(key))?.trim_start()))
    })
}

/// `ANALYZE` in `process.env.ANALYZE`.
fn analyzer_switch(text: &str) -> Option<String> {
    let names = word_offsets(text, "env").map(|at| word_at(text.as_bytes(), at + "env.".len()));
    names.map(String::from_utf8_lossy).find(|name| name.contains("ANALYZ") || name.contains("ANALYS")).map(Into::into)
}
