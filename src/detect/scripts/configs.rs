//! What a tool's JavaScript config exports, as plain data.

use super::process::fill;
use crate::detect::modules::{FileId, Linker, Memo, Target};
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::shell::Process;
use crate::detect::tools::Context;
use crate::detect::values::flow::{Flow, Question, Scope};
use crate::detect::values::fold::{self, merge_picks, unary};
use crate::detect::values::setting::{Part, Setting};
use crate::detect::values::term::{Kind, Op, Shape, Term};
use crate::detect::values::{Evaluator, lists};

#[derive(Default)]
pub struct Configs(Memo<FileId, Term>);

impl Configs {
    /// Gives `find` what `tools` needs in order to read configs.
    pub fn with_context<T>(&self, linker: &Linker, notes_reads: bool, find: impl FnOnce(Context<'_>) -> T) -> T {
        let configs = |file: &str, process: &Process| self.read(linker, file, process);
        find(Context { modules: &linker.modules, configs: &configs, notes_reads })
    }

    /// The default export of `file`, as a process sees it.
    pub fn read(&self, linker: &Linker, file: &str, process: &Process) -> Setting {
        let (mut view, file) = (linker.view(Default::default()), linker.modules.file_id(file));
        let exported = self.0.get(file, || {
            let flow = Flow::new(Scope::new(view.clone(), Question::Exports, None), &[file]);
            let mut eval = Evaluator::new(flow, ANY_TEXT.to_owned(), true);
            let module = eval.module(&Target::File(file), false);
            let config = fold::member(&mut eval, &module, "default");
            unary(&mut eval, Op::Snapshot(Shape::Config(9)), &config)
        });
        let filled = fill(&view, std::slice::from_ref(exported), process, &[]).remove(0);
        setting(&mut view, &filled)
    }
}

fn setting<'a>(heap: &mut impl fold::Heap<'a>, value: &Term) -> Setting {
    let parts = value.operands();
    match value.kind() {
        Kind::Undefined | Kind::Null => Setting::Unset,
        Kind::Bool(value) => Setting::Bool(*value),
        Kind::Number(number) => Setting::Number(*number),
        Kind::Text(text) | Kind::Url(text) => Setting::Text(text.to_string()),
        Kind::Regex(literal) => Setting::Regex(literal.to_string()),
        Kind::External(name) => Setting::ThirdParty(name.to_string()),
        Kind::Returns => {
            Setting::Function(parts.first().map_or(Setting::Unknown, |result| setting(heap, result)).into())
        }
        Kind::Merged => Setting::Merged(parts.iter().map(|layer| setting(heap, layer)).collect()),
        Kind::Union => {
            let values = parts.iter().filter(|value| !matches!(value.kind(), Kind::Widened(_)));
            Setting::either(values.map(|value| setting(heap, value)).collect::<Vec<_>>())
        }
        Kind::List => {
            let part = |part: &Term| match part.kind() {
                Kind::Spread => Part::Spread(setting(heap, part.operand(0))),
                Kind::Many => Part::Many(setting(heap, part.operand(0))),
                _ => Part::One(setting(heap, part)),
            };
            Setting::List(parts.iter().map(part).collect())
        }
        Kind::Record => table(heap, value),
        _ if value.has_picks() => {
            let merged = merge_picks(heap, value.clone());
            setting(heap, &merged)
        }
        _ => Setting::Unknown,
    }
}

/// Each key once, with what reading it gives. The keys with wildcards come first.
fn table<'a>(heap: &mut impl fold::Heap<'a>, record: &Term) -> Setting {
    let pairs = merge_picks(heap, lists::elements(record.operand(0)));
    let mut entries: Vec<(String, Term)> = Vec::new();
    for pair in pairs.alternatives() {
        let (keys, value) = match pair.operands() {
            [key, value] => (key.texts(), value.clone()),
            _ => (vec![ANY_TEXT.into()], Term::unknown()),
        };
        for key in keys.iter().filter(|key| entries.iter().all(|(known, _)| known != &***key)).collect::<Vec<_>>() {
            let is_exact = pattern::is_exact(key);
            entries.push((key.to_string(), if is_exact { fold::member(heap, record, key) } else { value.clone() }));
        }
    }
    entries.sort_by_key(|(key, _)| pattern::is_exact(key));
    Setting::Table(entries.into_iter().map(|(key, value)| (key, setting(heap, &value))).collect())
}
