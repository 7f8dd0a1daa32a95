//! What a guard exports, which a fix has to know.

use std::collections::BTreeSet;

use crate::detect::modules::{Linker, Target};
use crate::detect::pattern::ANY_TEXT;
use crate::detect::reach::Slice;
use crate::detect::syntax::{Body, ExprKind, Statement};
use crate::detect::values::flow::Flow;
use crate::detect::values::fold::{self, Heap, Keys};
use crate::detect::values::term::{Kind, Term};
use crate::detect::values::{Evaluator, Events, Question};

/// What a module, or its default export, is known to hold.
#[derive(Clone, Debug, Default)]
pub struct Offered {
    pub names: BTreeSet<String>,
    /// Guarded packages whose every export it hands on.
    pub packages: BTreeSet<String>,
}

#[derive(Debug)]
pub struct GuardInterface {
    pub named: Offered,
    pub default: Option<Offered>,
    /// The names that Node shows an ES module, should the guard be CommonJS: those that it finds without running it.
    pub plain_names: BTreeSet<String>,
    /// The guard and every file that it may load.
    pub files: Vec<String>,
    /// The guarded packages that those load by name.
    pub wraps: BTreeSet<String>,
}

/// None where the file cannot be read.
pub fn guard_interface(linker: &Linker, guard: &str) -> Option<GuardInterface> {
    let (view, modules) = (linker.view(Default::default()), &linker.modules);
    let file = modules.file_id(guard);
    let body = view.source(file).ok()?.top_level().ok()?;
    let files = view.import_closure(file);
    let (slice, events) = (Slice::whole(&files), Events::default());
    let flow = Flow::new(view.clone(), &slice, file);
    let mut eval = Evaluator::new(&flow, &events, Question::Loads, ANY_TEXT);
    let (mut named, exports) = (Offered::default(), eval.module(&Target::File(file), true));
    add_offered(&mut eval, &exports, &mut Vec::new(), &mut named);
    let plain_names = plain_names(body);
    let default = plain_names.contains("default").then(|| {
        let (mut default, value) = (Offered::default(), fold::member(&mut eval, &exports, "default"));
        add_offered(&mut eval, &value, &mut Vec::new(), &mut default);
        default
    });

    let targets = files.iter().flat_map(|&file| &view.links(file).plain).flat_map(|link| &link.targets);
    let wraps = targets.filter_map(|target| modules.guarded_name(target.clone())).collect();
    Some(GuardInterface {
        named,
        default,
        plain_names,
        files: files.iter().map(|&file| modules.path(file).to_owned()).collect(),
        wraps,
    })
}

fn add_offered(eval: &mut Evaluator<'_>, value: &Term, seen: &mut Vec<Term>, offered: &mut Offered) {
    let guarded = &eval.view().modules().guarded;
    for value in value.alternatives() {
        match value.kind() {
            Kind::External(name) => {
                let package = name
                    .strip_suffix(':')
                    .filter(|package| guarded.is_guarded(package) || guarded.is_test_package(package));
                offered.packages.extend(package.map(str::to_owned));
            }
            Kind::Object(..) if !seen.iter().any(|known| known.kind() == value.kind()) => {
                seen.push(value.clone());
                for keys in eval.keys(value) {
                    match keys {
                        Keys::Own(key) => {
                            offered.names.extend(key.operands().first().unwrap_or(&key).exact_text().map(str::to_owned))
                        }
                        Keys::Without(_) => {}
                        Keys::Of(other) => add_offered(eval, &other, seen, offered),
                    }
                }
            }
            _ => {}
        }
    }
}

/// The names of `export`, of `exports.name = …`, and of `module.exports = { name }` up to its first other property.
fn plain_names(body: &Body) -> BTreeSet<String> {
    let is_exports = |expr| {
        body.is_name(expr, "exports")
            || body.named_member(expr).is_some_and(|(object, key)| key == "exports" && body.is_name(object, "module"))
    };
    let names = body.statements.iter().flat_map(|statement| match statement {
        Statement::Export(name, _) => Vec::from_iter(name.as_deref()),
        Statement::Assign { target, value, .. } => match (body.named_member(*target), body.kind(*value)) {
            (Some((object, name)), _) if is_exports(object) => vec![name],
            (_, ExprKind::Object(properties)) if is_exports(*target) => {
                let plain =
                    properties.iter().take_while(|property| matches!(body.kind(property.value), ExprKind::Name(..)));
                plain.filter_map(|property| property.key.as_ref()?.name()).collect()
            }
            _ => Vec::new(),
        },
        _ => Vec::new(),
    });
    names.map(str::to_owned).collect()
}
