//! What a call gives.

use super::heap::*;
use crate::detect::pattern::ANY_TEXT;
use crate::detect::syntax::{CallStyle, Convention};
use crate::detect::values::library::{self, Behaviour};
use crate::detect::values::lists::{self, spread};
use crate::detect::values::made;
use crate::detect::values::term::{FramePosition, Kind, LoaderKind, ObjectClass, Op, Shape, Term};

pub fn call<'a>(heap: &mut impl Heap<'a>, callee: &Term, frame: &Term, style: CallStyle, has_model: bool) -> Term {
    let with_data = |heap: &mut _, op: Op, start| {
        let args = data_frame(heap, frame, start);
        args.each(&mut |args| match args.operands() {
            parts
                if *args.kind() == Kind::List
                    && !parts.iter().any(|part| *part.kind() == Kind::Spread && part.has_symbols()) =>
            {
                fold(heap, op.clone(), parts)
            }
            _ => pending(
                &Op::Call { style, has_model },
                &[
                    callee.clone(),
                    lists::list((start > 0).then(Term::undefined).into_iter().chain([spread(args.clone())])),
                ],
            ),
        })
    };
    match callee.kind() {
        Kind::Object(..) => heap.call(callee, frame, style),
        Kind::Returns => callee.operands().first().cloned().unwrap_or_else(Term::unknown),
        Kind::Method(name) if has_model => {
            // Only a string's method is left, since the model has dealt with lists and promises.
            let text =
                argument(heap, frame, 0).keep(|receiver| !matches!(receiver.kind(), Kind::List | Kind::Object(..)));
            if text.is_never() || matches!(&**name, "then" | "catch" | "finally") {
                return Term::never();
            }
            let frame = lists::list([text, spread(unary(heap, Op::Argument(FramePosition::From(1)), frame))]);
            call(heap, callee, &frame, style, false)
        }
        Kind::Method(name) => with_data(heap, Op::Method(name.clone()), 0),
        Kind::Loader(LoaderKind::Resolve) => {
            let specifier = argument(heap, frame, 1);
            fold(heap, Op::Library("module:resolve".into()), &[callee.operand(0).clone(), specifier])
        }
        Kind::Loader(_) => {
            let specifier = argument(heap, frame, 1);
            fold(heap, Op::Load, &[callee.clone(), specifier])
        }
        Kind::Spawner(convention) => spawner_result(heap, callee, *convention, frame, style),
        // Bun's `output.text()` is a call, and esbuild's `output.text` is none.
        Kind::External(_) if callee.is_made() => callee.clone(),
        Kind::External(name) if let Some(method) = name.strip_prefix(":made.") => {
            let replacement = argument(heap, frame, 2);
            made::call_method(callee, method, &replacement)
        }
        // A script may give a function: `new vm.Script(wrapped).runInThisContext()(exports, require)`.
        Kind::External(name) if &**name == made::COMPILED && lists::element_at(frame.operands(), 1).is_nullish() => {
            callee.clone()
        }
        // The pattern of `new Bun.Glob(pattern).scan(folder)` goes along with the name.
        Kind::External(name) if &**name == "bun:Glob" => Term::new(callee.kind().clone(), [argument(heap, frame, 1)]),
        Kind::External(name) if &**name == "bun:Glob.scan" => {
            let options = argument(heap, frame, 1);
            let options = unary(heap, Op::Snapshot(Shape::Data(2)), &options);
            fold(heap, Op::Library(name.clone()), &[callee.operand(0).clone(), options])
        }
        Kind::External(name) if made::has_model(name) => with_data(heap, Op::Library(name.clone()), 1),
        Kind::External(name) => match (library::called(callee), library::behaviour(name)) {
            (other, _) if other != *callee => call(heap, &other, frame, style, has_model),
            _ if has_model
                && matches!(
                    library::split(name).1.rsplit('.').next(),
                    Some("then" | "catch" | "call" | "apply" | "bind")
                ) =>
            {
                Term::never()
            }
            (_, Behaviour::Pure | Behaviour::MakesData) => with_data(heap, Op::Library(name.clone()), 1),
            _ if has_model => Term::never(),
            _ if library::is_command_line(name) => {
                let first = argument(heap, frame, 1);
                Term::external(&format!("{name}({})", first.exact_text().unwrap_or_default().replace(['(', ')'], "")))
            }
            _ => Term::unknown(),
        },
        Kind::Unknown if !has_model => Term::unknown(),
        // It may be called with `?.`.
        Kind::Undefined | Kind::Null if !has_model => Term::undefined(),
        _ => Term::never(),
    }
}

/// `$({ cwd })` gives a spawner with those options. Of a command's output, only where the repo and programs lie is known.
fn spawner_result<'a>(
    heap: &mut impl Heap<'a>,
    spawner: &Term,
    convention: Convention,
    frame: &Term,
    style: CallStyle,
) -> Term {
    let first = argument(heap, frame, 1);
    if matches!(convention, Convention::Code | Convention::Function) {
        let args = unary(heap, Op::Argument(FramePosition::From(1)), frame);
        // Code that has the loader under another name could load anything.
        let names_require =
            args.operands().iter().rev().skip(1).any(|name| name.texts().iter().any(|it| it.contains("require")));
        let code = match convention {
            Convention::Code => first,
            _ if names_require => lists::element_at(args.operands(), -1),
            _ => return Term::unknown(),
        };
        return Term::new(Kind::External(made::COMPILED.into()), [code]);
    }
    let takes_options =
        style == CallStyle::Plain && matches!(convention, Convention::Template | Convention::Argv | Convention::Fork);
    if takes_options && first.any(&|options| matches!(options.kind(), Kind::Object(_, ObjectClass::Plain))) {
        // In `$({ cwd })({ quiet })` the earlier options still hold.
        let own = unary(heap, Op::Snapshot(Shape::Spawn(3)), &first);
        return Term::new(Kind::Spawner(convention), [spawner.operands().iter().cloned().chain([own]).collect()]);
    }
    let Some(program) = first
        .exact_text()
        .filter(|line| ["npm", "pnpm", "which", "command", "git"].iter().any(|name| line.starts_with(name)))
    else {
        return Term::unknown();
    };
    let args = argument(heap, frame, 2).keep(|args| matches!(args.kind(), Kind::Object(_, ObjectClass::Array)));
    let args = unary(heap, Op::Iterate, &args);
    let words: Vec<&str> =
        program.split(' ').chain(args.operands().iter().map(|word| word.exact_text().unwrap_or(ANY_TEXT))).collect();
    match words[..] {
        ["npm" | "pnpm", "root", ..] => Term::text(format!("{ANY_TEXT}/node_modules")),
        // It prints nothing where the program is not installed.
        ["which", program] | ["command", "-v", program] => {
            Term::of_texts([format!("{ANY_TEXT}/{program}"), String::new()])
        }
        ["git", "rev-parse", "--show-toplevel"] => Term::text(heap.view().modules().project.index.root.as_str()),
        _ => Term::unknown(),
    }
}
