//! What a call of a loader, a spawner or a function on files does.

use super::effect::{EffectKind, Spawn};
use super::folders;
use crate::detect::modules::FileSpan;
use crate::detect::pattern::ANY_TEXT;
use crate::detect::shell::is_among;
use crate::detect::syntax::{CallStyle, Convention};
use crate::detect::values::flow::graph::SiteId;
use crate::detect::values::fold::{self, unary};
use crate::detect::values::library::FileUse;
use crate::detect::values::term::{FramePosition, Kind, LoaderKind, Op, Shape, Term};
use crate::detect::values::{Evaluator, Question, frames, library, lists, made};
use crate::model::path;

pub fn of_library(eval: &mut Evaluator<'_>, callee: &Term, frame: &Term, site: SiteId) -> Vec<EffectKind> {
    let action = match *callee.kind() {
        Kind::Loader(kind) if eval.question != Question::Reads && loads_only_data(eval, kind, frame) => None,
        Kind::Spawner(convention) if only_compiles(eval, convention, site) => None,
        Kind::Loader(kind) => Some(load(eval, kind, callee, frame, site)),
        Kind::Spawner(convention) => {
            let args = unary(eval, Op::Argument(FramePosition::From(1)), frame);
            let args = unary(eval, Op::Snapshot(Shape::Spawn(4)), &args);
            let preset = folders::preset(eval, site).or(callee.operands().first().cloned().unwrap_or_else(Term::never));
            let spawn = Spawn {
                convention,
                style: eval.flow[site].style,
                args,
                preset,
                folders: Term::never(),
                has_moved: false,
            };
            Some(EffectKind::Spawn(folders::moved(eval, spawn, site)))
        }
        Kind::External(ref name) => return on_files(eval, callee, name, frame),
        _ => None,
    };
    Vec::from_iter(action)
}

fn on_files(eval: &mut Evaluator<'_>, callee: &Term, name: &str, frame: &Term) -> Vec<EffectKind> {
    let data = |eval: &mut Evaluator<'_>, number, depth| {
        let argument = fold::argument(eval, frame, number);
        unary(eval, Op::Snapshot(Shape::Data(depth)), &argument)
    };
    let Some(how) = library::file_use(name) else { return Vec::new() };
    let paths = data(eval, 1, if how == FileUse::Bundles { 5 } else { 1 });
    match how {
        // `open` may make the file too.
        FileUse::Reads if name.starts_with("fs:open") && !name.starts_with("fs:opendir") => {
            let made = EffectKind::Write { paths: paths.clone(), how: FileUse::Touches, source: Term::unknown() };
            vec![EffectKind::Read { paths, glob_options: None }, made]
        }
        FileUse::Reads => {
            vec![EffectKind::Read {
                paths,
                glob_options: name.to_lowercase().contains("glob").then(|| data(eval, 2, 1)),
            }]
        }
        FileUse::Touches => vec![EffectKind::Write { paths, how, source: Term::unknown() }],
        FileUse::Writes if name.to_lowercase().contains("json") => {
            let data = data(eval, 2, 5);
            vec![EffectKind::Write { paths, how, source: unary(eval, Op::Library(":JSON.stringify".into()), &data) }]
        }
        FileUse::Writes => vec![EffectKind::Write { paths, how, source: data(eval, 2, 1) }],
        FileUse::Copies => {
            let copy = EffectKind::Write { paths: data(eval, 2, 1), how, source: paths.clone() };
            vec![EffectKind::Read { paths, glob_options: None }, copy]
        }
        FileUse::Bundles => {
            let source = fold::fold(
                eval,
                Op::Call { style: CallStyle::Plain, has_model: false },
                &[callee.clone(), frame.clone()],
            );
            vec![EffectKind::Write { paths, how, source }]
        }
    }
}

/// `new Function(text)` and `new vm.Script(text)` run nothing. As a statement they only check the syntax.
fn only_compiles(eval: &Evaluator<'_>, convention: Convention, site: SiteId) -> bool {
    let site = &eval.flow[site];
    matches!(convention, Convention::Function | Convention::Code)
        && site.style == CallStyle::New
        && eval.flow[site.result].uses.is_empty()
}

/// Whether a loader's options have it give data, or the text or the address of a module, and run nothing.
fn loads_only_data(eval: &mut Evaluator<'_>, kind: LoaderKind, frame: &Term) -> bool {
    let options = fold::argument(eval, frame, 2);
    let mut at = |path: &str| path.split('.').fold(options.clone(), |object, key| fold::member(eval, &object, key));
    let is_any = |value: Term, names| {
        value.exact_text().is_some_and(|text| text.split(['?', '&']).any(|it| is_among(it, names)))
    };
    match kind {
        LoaderKind::Import => is_any(at("with.type"), "json text bytes"),
        LoaderKind::Glob => {
            is_any(at("query"), "raw url")
                || is_any(at("as"), "raw url")
                || ["query.raw", "query.url"].into_iter().any(|path| at(path).truth() == Some(true))
        }
        _ => false,
    }
}

fn load(eval: &mut Evaluator<'_>, kind: LoaderKind, loader: &Term, frame: &Term, site: SiteId) -> EffectKind {
    let [specifier, parent] = [1, 2].map(|number| fold::argument(eval, frame, number));
    let mut specifier = match kind {
        LoaderKind::Glob | LoaderKind::Plugin => unary(eval, Op::Snapshot(Shape::Data(4)), &specifier),
        _ => specifier,
    };
    // A loader that was imported has no file of its own: `register('./hooks.mjs', import.meta.url)`.
    let mut base = loader.operand(0).clone();
    if base.as_text() == Some("") {
        let modules = eval.flow.view.modules();
        base = Term::text(modules.project.index.absolute(modules.path(eval.flow[eval.flow[site].function].file)));
        let is_url = |parent: &Term| !parent.is_nullish() && !matches!(parent.kind(), Kind::Object(..) | Kind::Unknown);
        base =
            Some(parent.keep(is_url)).filter(|parent| kind == LoaderKind::Plugin && !parent.is_never()).unwrap_or(base);
    }
    if *loader == library::folder_loader() {
        let own = Term::of_texts(base.texts().iter().map(|file| path::parent(file)));
        let folder = if specifier.is_nullish() { Term::text(".") } else { specifier };
        let folder = fold::fold(eval, Op::Library("path:resolve".into()), &[own, folder]);
        specifier = fold::fold(eval, Op::Library("path:join".into()), &[folder, Term::text(ANY_TEXT)]);
    }
    // `import.meta.glob('./*.js', { base: './pages' })`
    if kind == LoaderKind::Glob
        && let Some(dir) = fold::member(eval, &parent, "base").exact_text()
    {
        base = Term::of_texts(base.texts().iter().map(|file| path::join(&path::resolve(path::parent(file), dir), "_")));
    }
    let place = FileSpan { file: eval.flow[eval.flow[site].function].file, span: eval.flow[site].span };
    EffectKind::Load { loader: Term::new(Kind::Loader(kind), [base]), specifier, place }
}

/// Whether an action stands for any use of `require`: of itself, or of a wrapper such as `(id) => stubs[id] ?? require(id)`.
pub fn is_any_require(action: &EffectKind) -> bool {
    let is_require = |loader: &Term| *loader.kind() == Kind::Loader(LoaderKind::Require);
    match action {
        EffectKind::Lose(loader) => is_require(loader),
        EffectKind::Load { loader, specifier, .. } => is_require(loader) && specifier.defined() == Term::unknown(),
        _ => false,
    }
}

/// The run of the code that a call hands a loader to: `new Function('require', code)(require)` and
/// `vm.runInNewContext(code, { require })`. None for any other call.
pub fn of_code_with_loader(eval: &mut Evaluator<'_>, callee: &Term, site: SiteId) -> Option<EffectKind> {
    let Kind::External(name) = callee.kind() else { return None };
    let frame = frames::frame(eval, site);
    let code = match &**name {
        made::COMPILED => callee.operand(0).clone(),
        "vm:runInContext" | "vm:runInNewContext" => {
            let context = fold::argument(eval, &frame, 2);
            (!fold::member(eval, &context, "require").defined().is_never()).then(|| fold::argument(eval, &frame, 1))?
        }
        _ => return None,
    };
    // Text that is not made from files stays unknown, since a wildcard in it may be a load.
    let code = fold::fold(eval, Op::Library("made:only".into()), &[code]);
    let (args, preset, folders) = (lists::list([code]), Term::never(), Term::never());
    Some(EffectKind::Spawn(Spawn {
        convention: Convention::Code,
        style: CallStyle::Plain,
        args,
        preset,
        folders,
        has_moved: false,
    }))
}
