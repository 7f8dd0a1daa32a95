//! Whether a string gets to a function of a package about which nothing is known.
//!
//! It is followed forward through expressions, variables, fields, results and parameters, by name.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::parsed::{Holder, Parsed, Trees, Uses, ancestors, is_function, root};
use super::words::{folders, words};
use crate::detect::modules::{FileId, LoadMode, Target, View, guarded};
use crate::detect::project::split_package;
use crate::detect::shell::is_among;
use crate::detect::syntax::scan::word_offsets;
use crate::detect::tools::{is_only_read, named_file, programs};
use crate::detect::tree::Node;
use crate::detect::values::library::{self, Behaviour};
use crate::detect::values::term::Kind;
use crate::model::{Memo, path};

/// Packages that only read, match or print what they are given, besides those that the table of programs knows so.
const READERS: &str = "typescript ts-morph acorn @babel/parser @babel/core oxc-parser es-module-lexer magic-string minimatch \
    micromatch picomatch ignore chokidar chalk picocolors kleur ansis consola debug ora zod semver yaml js-yaml lodash \
    lodash-es dedent archiver tar adm-zip jszip simple-git memfs mock-fs msw nock react vue @opentelemetry/api swagger-jsdoc";
/// Parts of the keys whose values no package runs.
const EXCLUDING: [&str; 5] = ["exclude", "ignore", "external", "outfile", "outdir"];
/// Parts of the names of methods that run what they are given, on an object whose source is not known.
const RUNNING: [&str; 4] = ["loadmodule", "import", "require", "executefile"];

const CACHES: [&str; 2] = ["require.cache", "Module._cache"];

#[derive(Clone)]
pub struct Handover {
    /// The place in the string's own file at which it is handed on.
    pub at: u32,
    pub receiver: Receiver,
}

#[derive(Clone)]
pub enum Receiver {
    /// A package, or a method of an object whose source is not known.
    Code(String),
    /// The tool that takes this file for its config.
    Tool,
    /// A copy that replaces this file of the repo.
    Copy(String),
}

/// Where the value of a name comes from.
#[derive(Clone)]
enum Origin {
    /// A module, and the export that is taken from it.
    Module(Target, String),
    Function(Range<usize>),
}

/// The uses of the names that come to hold it.
#[derive(Default)]
struct Next {
    /// Where it is handed over at once.
    receiver: Option<Receiver>,
    variables: Vec<Holder>,
    parameters: Vec<Holder>,
}

/// What has been worked out for all strings. Many go the same way, as those of one table do.
#[derive(Default)]
pub struct HandedCache {
    uses: Uses,
    /// By file and name.
    origins: Memo<(FileId, String), Vec<Origin>>,
    /// By file, whether it is a class, the name of that or of a method, and position: the uses of that parameter.
    methods: Memo<(FileId, bool, String, usize), Vec<Holder>>,
    /// The next two have one for paths of code, and one for those of data.
    steps: [Memo<Holder, Next>; 2],
    /// The expressions that are known to get to no receiver.
    kept: [Mutex<FxHashSet<Holder>>; 2],
}

pub struct HandedReader<'r, 'a> {
    pub view: &'r View<'a>,
    known: &'a HandedCache,
    /// These are large, so they are not kept for the whole run.
    trees: Memo<FileId, Arc<Trees>>,
    /// The strings are paths of data files, so whatever a call makes of one may hold that file's own strings.
    follows_data: bool,
}

impl<'r, 'a> HandedReader<'r, 'a> {
    pub fn new(view: &'r View<'a>, known: &'a HandedCache) -> Self {
        Self { view, known, trees: Memo::default(), follows_data: false }
    }

    pub fn of_data(view: &'r View<'a>, known: &'a HandedCache) -> Self {
        Self { follows_data: true, ..Self::new(view, known) }
    }

    /// Where the object is handed over that has a key at an offset.
    pub fn follow_option(&self, file: FileId, at: u32) -> Option<Handover> {
        let own = self.parse(file)?;
        let key = own.node(&(at as usize..at as usize + 1))?;
        let object = ancestors(key).take(4).find(|node| node.kind() == "object")?;
        self.trace((file, object.byte_range()))
    }

    /// Where the string at an offset is handed over. None where it is not, or where the offset lies in no string.
    pub fn follow(&self, file: FileId, at: u32) -> Option<Handover> {
        let own = self.parse(file).filter(|own| !own.source.is_in_comment(at))?;
        let start = own.node(&(at as usize..at as usize + 1))?;
        let string = ancestors(start).take(3).find(|node| is_among(node.kind(), "string template_string"))?;
        self.trace((file, string.byte_range()))
    }

    /// The same for each use of a name that holds a string, as an imported constant does.
    pub fn follow_name(&self, file: FileId, name: &str) -> Vec<Handover> {
        let Some(own) = self.parse(file) else { return Vec::new() };
        let is_name = |range: &Range<usize>| own.node(range).is_some_and(|node| node.kind().ends_with("identifier"));
        let uses = own
            .source
            .mentions(name, own.source.whole())
            .map(|at| at as usize..at as usize + name.len())
            .filter(is_name);
        uses.filter_map(|range| self.trace((file, range))).collect()
    }

    fn trace(&self, start: Holder) -> Option<Handover> {
        let kind = usize::from(self.follows_data);
        let kept = || self.known.kept[kind].lock().unwrap_or_else(PoisonError::into_inner);
        // Once the string is an argument of one of the repo's functions, the place of that call is kept.
        let (mut pending, mut seen) = (vec![(&start, None)], FxHashSet::default());
        while let Some((holder, call)) = pending.pop() {
            if !seen.insert(holder) || kept().contains(holder) {
                continue;
            }
            let next = self.known.steps[kind].get(holder.clone(), || {
                let mut next = Next::default();
                next.receiver = self.parse(holder.0).and_then(|own| self.climb(&own, own.node(&holder.1)?, &mut next));
                next
            });
            let at = call.unwrap_or(holder.1.start as u32);
            if let Some(receiver) = next.receiver.clone() {
                return Some(Handover { at, receiver });
            }
            pending.extend(next.variables.iter().map(|holder| (holder, call)));
            pending.extend(next.parameters.iter().map(|holder| (holder, Some(at))));
        }
        kept().extend(seen.into_iter().cloned());
        None
    }

    fn parse(&self, file: FileId) -> Option<Parsed<'a>> {
        let source = self.view.source(file).ok()?;
        let trees = self.trees.get(file, || Trees::new(source).into()).clone();
        Some(Parsed { file, source, trees, uses: &self.known.uses })
    }

    /// Goes from a value up to its statement. Gives its receiver, or adds the other places that come to hold it to `next`.
    fn climb(&self, parsed: &Parsed<'a>, mut node: Node<'_>, next: &mut Next) -> Option<Receiver> {
        let mut keys: Vec<&str> = Vec::new();
        let is_config = self.view.modules().path(parsed.file).contains(".config.");
        loop {
            let parent = node.parent()?;
            let field = |name| parent.child_by_field_name(name);
            let is_exported = parent.kind() == "export_statement"
                || field("left").is_some_and(|left| parsed.text_of(left) == "module.exports");
            match parent.kind() {
                _ if is_config && keys.last().is_some_and(|key| is_only_read(key)) => return None,
                _ if is_exported => return (is_config || keys.contains(&"migrations")).then_some(Receiver::Tool),
                _ if field("left")
                    .is_some_and(|left| CACHES.iter().any(|cache| parsed.text_of(left).starts_with(cache))) =>
                {
                    return Some(Receiver::Code("whichever module loads it from Node's cache".to_owned()));
                }
                // `['a.ts'].map((file) => …)`
                "member_expression"
                    if field("property").is_some_and(|name| is_among(parsed.text_of(name), "map flatMap forEach")) =>
                {
                    let callback =
                        parent.parent()?.child_by_field_name("arguments").and_then(|list| list.named_child(0));
                    // Tests go over tables of paths all the time, so only a callback that may load one is worth reading.
                    let callback = callback.filter(|&it| {
                        self.follows_data
                            || ["load", "Load", ".import("].iter().any(|word| parsed.text_of(it).contains(word))
                    });
                    next.variables
                        .extend(callback.into_iter().flat_map(|it| parsed.parameter_uses(&it.byte_range(), 0)));
                }
                "import_statement" if self.follows_data => {
                    next.variables.extend(parsed.uses(parent.named_child(0).filter(|clause| *clause != node)?));
                    return None;
                }
                "pair" => keys.extend(field("key").map(|key| parsed.text_of(key).trim_matches(['\'', '"']))),
                "variable_declarator"
                | "assignment_expression"
                | "assignment_pattern"
                | "for_in_statement"
                | "required_parameter" => {
                    let target =
                        field("name").or(field("left")).or(field("pattern")).filter(|target| *target != node)?;
                    next.variables.extend(parsed.uses(target));
                    if let Some(name) = target.child_by_field_name("property").filter(|_| root(target).kind() == "this")
                    {
                        next.variables.extend(parsed.member_uses(name));
                    }
                    return None;
                }
                "field_definition" | "public_field_definition" => {
                    next.variables.extend(parsed.member_uses(field("name").or(field("property"))?));
                    return None;
                }
                "return_statement" | "arrow_function" => {
                    let function = ancestors(parent).find(|node| is_function(*node))?;
                    next.variables
                        .extend(function.child_by_field_name("name").map(|name| parsed.uses(name)).unwrap_or_default());
                    if function.kind() == "method_definition" {
                        next.variables.extend(parsed.member_uses(function.child_by_field_name("name")?));
                    }
                    // `const locate = () => 'a.js'` holds it, and so does `names.map(() => 'a.js')`. A test's callback does not.
                    node = Some(function).filter(|it| it.parent().is_some_and(|above| above.kind() != "arguments"))?;
                    continue;
                }
                "arguments" => {
                    let call = parent.parent()?;
                    let callee = call.child_by_field_name("function").or(call.child_by_field_name("constructor"))?;
                    let position = parent.named_children().position(|it| it == node)?;
                    let (base, method) = (root(callee), callee.child_by_field_name("property"));
                    let name = parsed.text_of(method.unwrap_or(callee));
                    if is_among(
                        name,
                        "join resolve normalize relative URL fileURLToPath pathToFileURL String freeze concat entries values",
                    ) || name.starts_with("define")
                        || self.follows_data && (name == "parse" || name.starts_with("read"))
                    {
                        node = call;
                        continue;
                    } else if is_among(name, "push unshift add set") {
                        next.variables.extend(parsed.uses(base));
                    } else if is_among(name.trim_end_matches("Sync"), "copyFile cp copy rename symlink") {
                        let target = parsed.text_of(parent.named_child(1)?).trim_matches(['\'', '"', '`']);
                        let index = &self.view.modules().project.index;
                        let replaces_code = index.position(target).is_some()
                            || index
                                .under(target)
                                .iter()
                                .any(|file| crate::detect::syntax::Dialect::of_path(file).is_some());
                        return (position == 0 && replaces_code).then(|| Receiver::Copy(target.to_owned()));
                    } else if name.starts_with("readFile") {
                        return self.overwritten(parsed).map(Receiver::Copy);
                    }
                    let receiver = self.receiver(parsed, callee, position, &keys, next);
                    // A validator or a parser opens none of the files that its data names.
                    if self.follows_data && receiver.as_deref().is_none_or(library::has_traced_reads) {
                        node = call;
                        continue;
                    }
                    return receiver.map(Receiver::Code);
                }
                kind if kind.ends_with("statement") || kind.ends_with("declaration") => return None,
                _ => {}
            }
            node = parent;
        }
    }

    /// A source file of the repo that the code writes over. Any text that the code has read may end up there.
    fn overwritten(&self, parsed: &Parsed<'a>) -> Option<String> {
        let (modules, text) = (self.view.modules(), &*parsed.source.text);
        let dirs = folders(modules, modules.path(parsed.file));
        text.match_indices("writeFile").find_map(|(at, _)| {
            let target = parsed
                .node(&(at..at + 1))
                .and_then(|name| ancestors(name).find_map(|it| it.child_by_field_name("arguments")))?
                .named_child(0)?;
            let named = words(parsed.text_of(target)).find_map(|(_, word)| named_file(modules, &dirs, word));
            named.filter(|file| modules.project.index.position(file).is_some())
        })
    }

    /// The package that a call hands its argument to. A function of the repo adds the uses of its parameter to `next`.
    fn receiver(
        &self,
        parsed: &Parsed<'a>,
        callee: Node<'_>,
        position: usize,
        keys: &[&str],
        next: &mut Next,
    ) -> Option<String> {
        let method = callee.child_by_field_name("property").map(|name| parsed.text_of(name));
        let (mut is_known, followed) = (false, next.parameters.len());
        for origin in self.known_origins(parsed, root(callee)) {
            match origin {
                Origin::Function(function) if method.is_none() => {
                    next.parameters.extend(parsed.parameter_uses(&function, position))
                }
                Origin::Function(_) => {}
                // Data is mostly handed to the repo's own packages to be read, and their source shows where it goes.
                Origin::Module(Target::File(file), _)
                    if !self.follows_data
                        && let Some(name) = self.library(parsed.file, file).filter(|name| may_run(name, keys)) =>
                {
                    return Some(name.to_owned());
                }
                Origin::Module(Target::File(file), export) => {
                    let Some(other) = self.parse(file) else { continue };
                    let name = method.unwrap_or(&export);
                    for function in other.definitions(name).into_iter().filter(|node| is_function(*node)) {
                        next.parameters.extend(other.parameter_uses(&function.byte_range(), position));
                    }
                }
                Origin::Module(Target::Harmless(module), _)
                    if may_run(&module, keys) || module.starts_with("tsx/") && method == Some("import") =>
                {
                    return Some(module);
                }
                Origin::Module(..) => is_known = true,
            }
        }
        let is_new = callee.parent().is_some_and(|call| call.kind() == "new_expression");
        let member =
            if is_new { Some(("constructor", parsed.text_of(callee))) } else { method.map(|name| (name, name)) };
        if let Some((name, word)) = member.filter(|_| !is_known) {
            let find = || self.method_parameters(parsed.file, name, word, position);
            next.parameters
                .extend_from_slice(self.known.methods.get((parsed.file, is_new, word.to_owned(), position), find));
        }
        let name = method.unwrap_or(parsed.text_of(callee));
        let runs = method.is_some() && RUNNING.iter().any(|part| name.to_lowercase().ends_with(part));
        // A helper hands its caller a function that cannot be found from here: `withVite((load) => load('/a.ts'))`.
        let may_load = name.starts_with("load") && next.parameters.len() == followed;
        ((runs || may_load) && !is_known).then(|| format!("`{name}`"))
    }

    /// The name of the published package that holds `file`, if the file `user` lies in another. It counts as it would once installed.
    fn library(&self, user: FileId, file: FileId) -> Option<&'a str> {
        let modules = self.view.modules();
        let [user, library] =
            [user, file].map(|file| modules.project.packages.nearest(path::parent(modules.path(file))));
        library.filter(|library| library.is_published() && user.is_some_and(|user| user.dir != library.dir))?.name()
    }

    fn known_origins(&self, parsed: &Parsed<'a>, node: Node<'_>) -> Vec<Origin> {
        let find = || self.origins(parsed, node, &mut FxHashSet::default());
        match parsed.text_of(node) {
            "require" | "import" => find(),
            name => self.known.origins.get((parsed.file, name.to_owned()), find).clone(),
        }
    }

    /// The uses of a parameter in each method of this name, in the files near `file` that have `word`. The object's class is
    /// not known, so all count.
    fn method_parameters(&self, file: FileId, name: &str, word: &str, position: usize) -> Vec<Holder> {
        let (view, mut found) = (self.view, Vec::new());
        let imported = |file: FileId| view.links(file).files.iter().copied();
        let (near, mut seen) =
            (imported(file).flat_map(|it| imported(it).chain([it])).chain([file]), FxHashSet::default());
        for other in near.filter(|&other| seen.insert(other)) {
            let Ok(source) = view.source(other) else { continue };
            let is_defined = |&at: &usize| {
                let after = source.text[at + name.len()..].trim_start();
                let value = after.strip_prefix([':', '=']).map(str::trim_start);
                let is_function = |value: &str| ["(", "async", "function"].iter().any(|start| value.starts_with(start));
                !source.text[..at].ends_with('.') && value.map_or(after.starts_with(['(', '<']), is_function)
            };
            let places: Vec<usize> = word_offsets(&source.text, name).filter(is_defined).collect();
            let is_wanted = !places.is_empty() && word_offsets(&source.text, word).next().is_some();
            let Some(parsed) = is_wanted.then(|| self.parse(other)).flatten() else { continue };
            for member in places.into_iter().filter_map(|at| parsed.node(&(at..at + name.len()))?.parent()) {
                let is_member =
                    is_among(member.kind(), "method_definition pair field_definition public_field_definition");
                let function = Some(member.child_by_field_name("value").unwrap_or(member)).filter(|_| is_member);
                let parameters = function.and_then(|function| parsed.parameter(&function.byte_range(), position));
                found.extend(parameters.into_iter().flat_map(|it| parsed.uses_of_parameter(it)));
            }
        }
        found
    }

    /// The origins of a name, or of the module that a call such as `require('a')` gives.
    fn origins(&self, parsed: &Parsed<'a>, node: Node<'_>, seen: &mut FxHashSet<&'a str>) -> Vec<Origin> {
        let modules = |specifier: Option<Node<'_>>, export: &str| -> Vec<Origin> {
            let specifier = specifier.filter(|it| it.kind() == "string").map(|it| parsed.text_of(it));
            let targets = specifier
                .map(|text| self.view.plain_targets(parsed.file, text.trim_matches(['\'', '"']), LoadMode::Import));
            targets.into_iter().flatten().map(|target| Origin::Module(target, export.to_owned())).collect()
        };
        let loaded = |node: Node<'_>, export: &str| {
            let arguments = node.parent().and_then(|call| call.child_by_field_name("arguments"));
            modules(arguments.and_then(|arguments| arguments.named_child(0)), export)
        };
        let name = parsed.text_of(node);
        if is_among(name, "require import") {
            return loaded(node, "");
        } else if node.kind() != "identifier" || !seen.insert(name) {
            return Vec::new();
        }
        let of_definition = |value: Node<'_>| match value.kind() {
            _ if is_function(value) => vec![Origin::Function(value.byte_range())],
            "import_statement" => modules(value.child_by_field_name("source"), name),
            _ if is_among(parsed.text_of(root(value)), "require import") => loaded(root(value), name),
            _ => self.origins(parsed, root(value), seen),
        };
        parsed.definitions(name).into_iter().flat_map(of_definition).collect()
    }
}

/// Whether a file, or one that it imports, loads a package that may run what some data names.
pub fn has_receiver_of_data(view: &View<'_>, file: FileId) -> bool {
    let mut links = view.import_closure(file).into_iter().flat_map(|file| &view.links(file).plain);
    let takes_it = |target: &Target| matches!(target, Target::Harmless(name) if !library::has_traced_reads(name) && may_run(name, &[]));
    links.any(|link| link.targets.iter().any(takes_it))
}

/// Whether a module may run a file that it is handed under these keys.
pub fn may_run(module: &str, keys: &[&str]) -> bool {
    let term = library::module(module);
    let Kind::External(name) = term.kind() else { return false };
    let (member, package) = (format!("{name}member"), split_package(module).0);
    // A plugin's `include` only says which modules it transforms.
    let is_read = |key: &&str| {
        EXCLUDING.iter().any(|part| key.to_lowercase().contains(part))
            || guarded::is_tool(package) && is_only_read(key)
            || package.contains("plugin") && *key == "include"
    };
    library::is_of_package(&member)
        && library::behaviour(&member) == Behaviour::Opaque
        && !is_among(package, READERS)
        && !package.starts_with("@typescript/")
        && !["eslint", "prettier", "stylelint"].iter().any(|linter| package.contains(linter))
        && !programs::only_reads(&programs::bin_of_package(package))
        && !keys.iter().any(is_read)
}
