//! The modules that a style sheet, a template or a page loads when a tool builds it.

use std::sync::LazyLock;

use regex::Regex;

use super::pick::Pick;
use super::reaching::Picks;
use crate::detect::modules::Target;
use crate::detect::shell::is_among;
use crate::detect::syntax::scan::{self, HitKind};
use crate::model::path;

/// Tools and libraries that build only style sheets.
pub const STYLE_COMPILERS: &str = "less lessc stylus postcss";
/// It evaluates the JavaScript front matter of any page that it is given.
pub const PAGE_READER: &str = "gray-matter";
/// Only these execute the code in a page. For any other tool, Markdown is prose.
const SITE_GENERATORS: &str = "eleventy vitepress vuepress docusaurus rspress astro next nuxt nuxi gatsby";

const STYLES: &str = "css pcss scss less styl";
const TEMPLATES: &str = "ejs eta pug webc";
const PAGES: &str = "md mdx html njk liquid hbs";

impl<'a> Picks<'a> {
    /// The files of the package in `dir` whose embedded code can start a browser, if `tool` may build them.
    pub(super) fn embedded(self, tool: &str, dir: &str) -> Vec<Pick> {
        if tool == PAGE_READER {
            return self.embedded_in(PAGES, dir).to_vec();
        }
        let kinds =
            [(STYLES, true), (TEMPLATES, !is_among(tool, STYLE_COMPILERS)), (PAGES, is_among(tool, SITE_GENERATORS))];
        let wanted = kinds.into_iter().filter(|(_, is_wanted)| *is_wanted);
        wanted.flat_map(|(extensions, _)| self.embedded_in(extensions, dir)).cloned().collect()
    }

    fn embedded_in(self, extensions: &'static str, dir: &str) -> &'a [Pick] {
        let modules = &self.graph.linker.modules;
        let (index, packages) = (&modules.project.index, &modules.project.packages);
        let own = packages.nearest(dir).map_or("", |package| &package.dir);
        let is_own = |file: &&String| {
            is_among(path::extension(file), extensions)
                && packages.nearest(path::parent(file)).map_or("", |package| &package.dir) == own
        };
        let is_browser = |target| match target {
            Target::File(file) => self.reaches_browser(modules.path(file)),
            target => matches!(target, Target::Guarded(_) | Target::Driver(_)),
        };
        let pick = |file: &String| {
            let loaded = specifiers(path::extension(file), &index.text_in_passing(file).ok()?);
            let leads_there =
                |name: &&String| [path::parent(file), own].iter().any(|dir| is_browser(modules.tool_target(dir, name)));
            let name = loaded.iter().find(leads_there)?;
            Some(Pick::of_whole_file(file, &format!("loads {name} when it is built, and that can start a browser")))
        };
        let find = || index.under(own).iter().filter(is_own).filter_map(pick).collect();
        self.known.embedded.get_unlocked((extensions, own.to_owned()), find)
    }
}

fn specifiers(extension: &str, text: &str) -> Vec<String> {
    static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
        [
            r#"(?:@plugin|@config|(?-u:\b)use\()[ \t]*(?:\([^)]*\)[ \t]*)?["']([^"'\n]+)"#,
            r"(?s)\A\u{feff}?---[ \t]*(?i-u:js|javascript|node)[ \t]*\r?\n(.*?)\n---",
            r#"(?s)<%(.*?)%>|<script[^>]*webc:(.*?)</script>|\n[ \t]*[-=] ([^\n]*)"#,
            r"(?s)<script[^>]* setup(.*?)</script>|\n((?:import|export) .*?)(?:\n\r?\n|\z)",
            r"(?ms)^[ \t]*(?:```.*?^[ \t]*```|~~~.*?^[ \t]*~~~)",
        ]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [directive, front_matter, in_template, in_markdown, example] = &*PATTERNS;
    let parts = |pattern: &Regex, text: &str| -> Vec<String> {
        let found = pattern.captures_iter(text);
        found.filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str().to_owned())).collect()
    };
    let in_body = match extension {
        _ if is_among(extension, STYLES) => return parts(directive, text),
        _ if !text.contains("import") && !text.contains("require") => return Vec::new(),
        _ if is_among(extension, TEMPLATES) => parts(in_template, &format!("\n{text}")),
        "md" | "mdx" => parts(in_markdown, &format!("\n{}", example.replace_all(text, ""))),
        _ => Vec::new(),
    };
    let code = [parts(front_matter, text), in_body].concat().join("\n");
    let literal = |hit: scan::Hit| if let HitKind::Literal(span) = hit.kind { Some(span.range()) } else { None };
    scan::loads(&code).into_iter().filter_map(literal).map(|range| code[range].to_owned()).collect()
}
