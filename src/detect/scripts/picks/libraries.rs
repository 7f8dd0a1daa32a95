//! What the packages that a file imports may pick, with no string that says so.

use super::embedded::{PAGE_READER, STYLE_COMPILERS};
use super::handed::HandedReader;
use super::pages;
use super::pick::{Condition, Held, Pick};
use super::reaching::Picks;

use crate::detect::modules::{FileId, Target, guarded};
use crate::detect::project::split_package;
use crate::detect::shell::is_among;
use crate::detect::syntax::DeclarationKind;
use crate::detect::tools::{self, Picker};
use crate::model::path;

/// Packages that find a config by a name, and execute it.
const CONFIG_LOADERS: &str =
    "cosmiconfig lilconfig c12 unconfig @antfu/load-config bunfig rc-config-loader rechoir liftoff";
/// Libraries that find migrations, routes or commands in a folder by convention, and execute them.
const FOLDER_LOADERS: &str = "knex umzug @mikro-orm/migrations node-pg-migrate db-migrate migrate-mongo egg sails \
    @strapi/strapi @adonisjs/core @oclif/core hexo hexo-cli nitropack actionhero express-file-routing @nuxt/test-utils @nuxt/kit \
    moleculer @loopback/boot loopback-boot @midwayjs/bootstrap thinkjs @sapphire/framework";
/// Tools whose rows know all that they pick, or whose functions run only what they are handed.
const MODELLED: &str = "vitest jest jest-cli mocha ava tsx ts-node jiti rollup rolldown";
/// Parts of the names of the functions with which a tool's package starts its work.
const VERBS: &str = "build serve run load start dev preview lint generate compile transform resolveconfig";

/// A library, a call of it, and the command that picks the same code.
const PROGRAM_CALLS: [(&str, &str, [&str; 2]); 3] = [
    ("simple-git", ".commit(", ["git", "commit"]),
    ("simple-git", "git.push(", ["git", "push"]),
    ("Bun.", "Bun.build(", ["bun", "build"]),
];

impl<'a> Picks<'a> {
    /// A tool's functions pick what its command does: its config, and the unclaimed files.
    pub(super) fn imported_tools(self, file: FileId) -> Vec<Held> {
        let view = self.view();
        let (Ok(source), project) = (view.source(file), &view.modules().project) else { return Vec::new() };
        let dir = project.packages.nearest(path::parent(view.modules().path(file))).map_or("", |package| &package.dir);
        let mut held = Vec::new();
        for link in &view.links(file).plain {
            let [Target::Harmless(package)] = &link.targets[..] else { continue };
            let is_loader = is_among(package, CONFIG_LOADERS) || is_among(split_package(package).0, FOLDER_LOADERS);
            if is_among(package, STYLE_COMPILERS) || package == PAGE_READER {
                held.extend(
                    self.embedded(package, dir).into_iter().filter_map(|pick| self.held_at(file, link.at, pick)),
                );
            }
            let (is_tool, config) = (is_loader || guarded::is_tool(package), self.config_of(package, file, dir));
            if !is_tool && config.is_none() || is_among(package, MODELLED) {
                continue;
            }
            let declarations = source.declarations();
            let users = declarations.at(link.at).filter(|&index| match &declarations.all[index as usize].kind {
                DeclarationKind::Import => false,
                DeclarationKind::Binding(Some(name)) => is_loader || starts_work(name),
                _ => true,
            });
            for index in users {
                let tool = tools::programs::bin_of_package(split_package(package).0);
                let of_config = config.map(|config| {
                    let text = format!("uses {package}, which may execute {config}, and that can start a browser");
                    Pick::new([self.step(file, link.at, text)])
                });
                let others = is_tool.then(|| self.picked_by(&tool, dir)).into_iter().flatten().map(|mut pick| {
                    pick.steps.insert(0, self.step(file, link.at, format!("uses {package}, which picks files to run")));
                    pick
                });
                held.extend(of_config.into_iter().chain(others).map(|pick| (index..index + 1, pick)));
            }
        }
        held
    }

    /// An example that installs a release of one of the repo's packages gets much the same code as the repo has.
    pub(super) fn own_releases(self, file: FileId) -> Vec<Held> {
        let view = self.view();
        let (modules, mut held) = (view.modules(), Vec::new());
        let packages = &modules.project.packages;
        for link in &view.links(file).plain {
            let [Target::Harmless(module)] = &link.targets[..] else { continue };
            let (name, subpath) = split_package(module);
            let own = packages.named(name).iter().map(|&at| &packages.all[at]);
            for package in own.filter(|package| package.is_published() && !guarded::is_tool(name)) {
                // A package can import itself by name only if it has `exports`.
                let source = [module.clone(), format!("./{subpath}")].into_iter().find_map(|specifier| {
                    match modules.target(&package.file(), &specifier, link.mode) {
                        Target::File(source) => Some(modules.path(source)),
                        _ => None,
                    }
                });
                if let Some(source) = source.filter(|source| self.reaches_browser(source)) {
                    let text = format!("uses a release of {module}, whose source {source} can start a browser");
                    held.extend(self.held_at(file, link.at, Pick::new([self.step(file, link.at, text)])));
                }
            }
        }
        held
    }

    pub(super) fn opened_pages(self, file: FileId) -> Vec<Held> {
        let view = self.view();
        let reader = HandedReader::new(&view, &self.known.handed);
        let openings = view.source(file).map(|source| pages::openings(&reader, file, source)).unwrap_or_default();
        let held = |pages::Opening { at, package, switch }| {
            let text = format!("uses {package}, which may hand a page to the desktop's own browser");
            self.held_at(
                file,
                at,
                Pick { condition: switch.map(Condition::Sets), ..Pick::new([self.step(file, at, text)]) },
            )
        };
        let mut plugins = view.links(file).plain.iter().filter(|link| guarded::is_launching_plugin(&link.specifier));
        let of_plugin = plugins.find_map(|link| {
            let text = format!("uses {}, which starts a browser if Vite serves or watches", link.specifier);
            let pick = Pick { condition: Some(Condition::MayServe), ..Pick::new([self.step(file, link.at, text)]) };
            self.held_at(file, link.at, pick)
        });
        openings.into_iter().filter_map(held).chain(of_plugin).collect()
    }

    /// A pick with the declarations at an offset. None in a comment, or in prose.
    fn held_at(self, file: FileId, at: u32, pick: Pick) -> Option<Held> {
        let source = self.view().source(file).ok().filter(|source| source.may_be_code(at))?;
        Some((source.declarations().at(at), pick))
    }

    /// What the `PROGRAM_CALLS` in a file pick.
    pub(super) fn called_programs(self, file: FileId) -> Vec<Held> {
        let view = self.view();
        let Ok(source) = view.source(file) else { return Vec::new() };
        let mut held = Vec::new();
        for (_, call, command) in PROGRAM_CALLS.iter().filter(|(library, ..)| source.text.contains(library)) {
            let picker =
                Picker::Tool { words: command.map(str::to_owned).to_vec(), executes_code: command[0] == "bun" };
            for at in source.text.match_indices(call).map(|(at, _)| at as u32).filter(|&at| source.may_be_code(at)) {
                let picks = self.of_picker(&picker, &self.process_for(view.modules().path(file)));
                held.extend(picks.into_iter().map(|pick| (source.declarations().at(at), pick)));
            }
        }
        held
    }

    /// The config in `dir` that is named after a package and can start a browser: `babel.config.js` for `@babel/core`.
    fn config_of(self, package: &str, importer: FileId, dir: &str) -> Option<&'a String> {
        let bin = tools::programs::bin_of_package(package);
        let names = bin.split('-').chain([&*bin]).chain(package.strip_prefix('@').map(path::parent));
        let mut files = names.filter(|name| !is_among(name, MODELLED)).flat_map(|name| self.candidates().configs(name));
        files.find(|config| {
            path::parent(config) == dir
                && *config != self.graph.linker.modules.path(importer)
                && self.reaches_browser(config)
        })
    }
}

/// Whether an export of a tool's package may start its work, as `createServer` does. `defineConfig` and types do not.
fn starts_work(export: &str) -> bool {
    let is_function = export.starts_with(char::is_lowercase) && !export.starts_with("define") && export != "loadEnv";
    is_among(export, "default ESLint Eleventy webpack")
        || is_function && VERBS.split(' ').any(|verb| export.to_lowercase().contains(verb))
}
