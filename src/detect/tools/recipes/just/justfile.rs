//! A justfile with all that it imports.

use rustc_hash::FxHashMap;

use super::super::command::{ReadFile, RecipeLine, with_plain_line_ends};
use super::parse::{Expression, JustItem, JustRecipe, parse};
use crate::model::path;

pub const NAMES: [&str; 4] = ["justfile", "Justfile", ".justfile", "JUSTFILE"];

pub struct JustAssignment {
    pub name: String,
    pub value: Expression,
    pub is_exported: bool,
    pub place: RecipeLine,
}

#[derive(Default)]
pub struct Justfile {
    pub file: String,
    pub assignments: Vec<JustAssignment>,
    pub unexported: Vec<String>,
    /// Several may have one name, for different systems.
    pub recipes: Vec<(RecipeLine, JustRecipe)>,
    /// The recipe that runs when none is named.
    pub default: String,
    pub aliases: FxHashMap<String, String>,
    /// The file of each module that is there.
    pub modules: FxHashMap<String, String>,
    settings: FxHashMap<String, Vec<Expression>>,
}

impl Justfile {
    /// The error is a line that cannot be read, and why.
    pub fn read(file: &str, read: ReadFile<'_>) -> Result<Self, (RecipeLine, String)> {
        let (mut justfile, mut files) = (Self { file: file.to_owned(), ..Self::default() }, vec![file.to_owned()]);
        let mut next = 0;
        while let Some(file) = files.get(next).cloned() {
            let (place, dir) = (|line| RecipeLine { file: file.clone(), line }, path::parent(&file));
            let items = parse(&with_plain_line_ends(&read(&file).unwrap_or_default()))
                .map_err(|line| (place(line), "has syntax of `just` that guardlint does not read".to_owned()))?;
            for (line, item) in items {
                match item {
                    JustItem::Setting(name, values) => drop(justfile.settings.insert(name, values)),
                    JustItem::Assignment { name, value, is_exported } => {
                        justfile.assignments.push(JustAssignment { name, value, is_exported, place: place(line) });
                    }
                    JustItem::Unexport(name) => justfile.unexported.push(name),
                    JustItem::Alias(name, target) => drop(justfile.aliases.insert(name, target)),
                    JustItem::Recipe(recipe) => justfile.recipes.push((place(line), recipe)),
                    JustItem::Module(name, named) => {
                        let start = path::resolve(dir, named.as_ref().unwrap_or(&name));
                        let inside = ["mod.just"].iter().chain(&NAMES).map(|name| path::join(&start, name));
                        let own = if named.is_some() { start.clone() } else { format!("{start}.just") };
                        let found = [own].into_iter().chain(inside).find(|file| read(file).is_some());
                        justfile.modules.extend(found.map(|file| (name, file)));
                    }
                    JustItem::Import { path: name, is_optional } => match path::resolve(dir, &name) {
                        file if files.contains(&file) => {}
                        file if read(&file).is_some() => files.push(file),
                        _ if is_optional => {}
                        _ => return Err((place(line), format!("imports {name}, which cannot be found"))),
                    },
                }
            }
            next += 1;
        }
        let mut recipes = justfile.recipes.iter().map(|(_, recipe)| recipe);
        let marked = recipes.clone().find(|recipe| recipe.attributes.iter().any(|(name, _)| name == "default"));
        justfile.default = marked.or(recipes.next()).map(|recipe| recipe.name.clone()).unwrap_or_default();
        Ok(justfile)
    }

    pub fn setting(&self, name: &str) -> Option<&[Expression]> {
        self.settings.get(name).map(Vec::as_slice)
    }

    /// A setting that passes values on. To take `:= false` for true only passes more.
    pub fn is_on(&self, name: &str) -> bool {
        self.settings.contains_key(name)
    }
}
