//! `import` and `export` statements, and calls that load a plain string.

use super::super::facts::*;
use super::nodes::{children, has_keyword};
use super::objects::lower_member;
use super::walker::Walker;
use crate::detect::tree::Node;

fn is_marked_type(node: Node<'_>) -> bool {
    has_keyword(node, "type") || has_keyword(node, "typeof")
}

fn add_import(walker: &mut Walker<'_, '_>, string: Node<'_>, is_require: bool, call: Option<Node<'_>>) -> ImportId {
    let import = Import {
        specifier: walker.string(string),
        span: walker.span(string),
        names: Vec::new(),
        is_require,
        call: call.map(|call| (walker.span(call), walker.place.scope)),
        context: if call.is_some() { walker.place.context } else { Context::default() },
        has_only_marked_types: false,
    };
    ImportId::add(&mut walker.out.body, import)
}

fn import_mut<'a>(walker: &'a mut Walker<'_, '_>, import: ImportId) -> &'a mut Import {
    &mut walker.out.body.imports[import.0 as usize]
}

/// `import('a')` or `require('a')`.
pub fn plain_load(
    walker: &mut Walker<'_, '_>,
    callee: Node<'_>,
    args: &[Node<'_>],
    call: Node<'_>,
) -> Option<ImportId> {
    let is_require = walker.text(callee) == "require";
    let string = *args.first().filter(|string| string.kind() == "string")?;
    (is_require && args.len() == 1 || callee.kind() == "import")
        .then(|| add_import(walker, string, is_require, Some(call)))
}

/// The import of `holder`'s source string, and what it gives. None for one of types alone.
fn lower_source(walker: &mut Walker<'_, '_>, holder: Node<'_>, is_type: bool) -> Option<(ImportId, ExprId)> {
    let string = holder.child_by_field_name("source").filter(|string| string.kind() == "string")?;
    walker.out.load_ends.push(string.end_byte());
    let import = (!is_type).then(|| add_import(walker, string, holder.kind() == "import_require_clause", None))?;
    Some((import, walker.add(ExprKind::Import(import), string)))
}

pub fn lower_import(walker: &mut Walker<'_, '_>, node: Node<'_>) {
    let clause = children(node).into_iter().find(|child| child.kind().ends_with("_clause"));
    let holder = clause.filter(|clause| clause.kind() == "import_require_clause").unwrap_or(node);
    let Some((import, namespace)) = lower_source(walker, holder, is_marked_type(node)) else { return };
    let mut has_types = false;
    for part in clause.map(children).unwrap_or_default() {
        match part.kind() {
            "identifier" if holder == node => {
                let default = walker.add(ExprKind::Member(namespace, Key::Named("default".into())), part);
                import_name(walker, import, "default".into(), part, default);
            }
            "identifier" => import_name(walker, import, "*".into(), part, namespace),
            "namespace_import" => {
                children(part).into_iter().for_each(|local| import_name(walker, import, "*".into(), local, namespace));
            }
            "named_imports" => {
                for specifier in children(part) {
                    has_types |= is_marked_type(specifier);
                    let Some((name, local)) = name_and_alias(specifier) else { continue };
                    let value = lower_member(walker, namespace, name, name);
                    import_name(walker, import, export_name(walker, name), local, value);
                }
            }
            _ => {}
        }
    }
    let import = import_mut(walker, import);
    import.has_only_marked_types = has_types && import.names.is_empty();
}

fn import_name(walker: &mut Walker<'_, '_>, import: ImportId, name: Name, local: Node<'_>, value: ExprId) {
    let variable = Some(walker.define(walker.text(local), local, ScopeId::default(), value));
    import_mut(walker, import).names.push(ImportedName { name, variable });
}

fn export_name(walker: &Walker<'_, '_>, node: Node<'_>) -> Name {
    if node.kind() == "string" { walker.string(node) } else { walker.text(node).into() }
}

pub fn lower_export(walker: &mut Walker<'_, '_>, node: Node<'_>) {
    let parts = children(node);
    let is_default = has_keyword(node, "default");
    // The grammar does not know `export type *`, and leaves the word in an error.
    let is_type = is_marked_type(node) || parts.first().is_some_and(|&part| walker.text(part) == "type");
    let source = lower_source(walker, node, is_type);
    if is_type {
        return;
    }
    let is_decorated = parts.iter().any(|part| part.kind() == "decorator");
    let mut has_clause = false;
    for &part in &parts {
        if Some(part) == node.child_by_field_name("declaration") {
            for variable in walker.statement(part) {
                let name = walker.out.body[variable].name.clone();
                let value = walker.name(&name, part);
                add_export(walker, Some(if is_default { "default".into() } else { name }), value);
                if is_decorated {
                    walker.escape(value);
                }
            }
            continue;
        }
        match (part.kind(), source) {
            ("export_clause", _) => {
                has_clause = true;
                export_clause(walker, part, source);
            }
            ("namespace_export", Some((import, namespace))) => {
                has_clause = true;
                import_mut(walker, import).names.push(ImportedName { name: "*".into(), variable: None });
                let name = children(part).first().map_or("default".into(), |&name| export_name(walker, name));
                add_export(walker, Some(name), namespace);
            }
            ("decorator" | "ERROR", _) => _ = walker.escaping(part),
            (_, Some(_)) => {}
            (_, None) if is_default => {
                let value = walker.expr(part);
                add_export(walker, Some("default".into()), value);
            }
            // TypeScript's `export = value`.
            (_, None) => {
                let (value, module) = (walker.expr(part), walker.name("module", node));
                let target = walker.add(ExprKind::Member(module, Key::Named("exports".into())), node);
                walker.emit(Statement::Assign { target, value, appends: false, context: Context::default() });
            }
        }
    }
    if let Some((import, namespace)) = source.filter(|_| !has_clause) {
        import_mut(walker, import).names.push(ImportedName { name: "*".into(), variable: None });
        add_export(walker, None, namespace);
    }
}

fn export_clause(walker: &mut Walker<'_, '_>, clause: Node<'_>, source: Option<(ImportId, ExprId)>) {
    let specifiers = children(clause);
    for (name, exported) in specifiers.iter().copied().filter_map(name_and_alias) {
        let value = match source {
            Some((import, namespace)) => {
                let imported = ImportedName { name: export_name(walker, name), variable: None };
                import_mut(walker, import).names.push(imported);
                lower_member(walker, namespace, name, name)
            }
            None => walker.expr(name),
        };
        add_export(walker, Some(export_name(walker, exported)), value);
    }
    if let Some((import, _)) = source {
        let import = import_mut(walker, import);
        import.has_only_marked_types = !specifiers.is_empty() && import.names.is_empty();
    }
}

fn add_export(walker: &mut Walker<'_, '_>, name: Option<Name>, value: ExprId) {
    // What a TypeScript namespace exports is not followed by name.
    if walker.place.is_nested || walker.place.scope != ScopeId::default() {
        return walker.escape(value);
    }
    walker.out.body.is_es_module = true;
    walker.emit(Statement::Export(name, value));
}

/// The two sides of `name as alias`, unless the specifier is marked as a type.
fn name_and_alias(specifier: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    let name = specifier.child_by_field_name("name").filter(|_| !is_marked_type(specifier))?;
    Some((name, specifier.child_by_field_name("alias").unwrap_or(name)))
}
