//! The picks of the strings in a file that name a browser and get to a package.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use super::handed::{HandedReader, Receiver};
use super::pick::{Held, Pick};
use super::reaching::Picks;
use super::strings::Named;
use super::{handed, strings};

use crate::detect::modules::{FileId, guarded};
use crate::detect::project::split_package;
use crate::detect::syntax::{DeclarationKind, Source};
use crate::detect::tools::{self, ToolNode};

impl<'a> Picks<'a> {
    pub(super) fn handed_strings(self, file: FileId) -> Vec<Held> {
        let view = self.view();
        let Ok(source) = view.source(file) else { return Vec::new() };
        let readers = [HandedReader::new, HandedReader::of_data].map(|new| new(&view, &self.known.handed));
        let mut handed = Vec::new();
        let reader_for = |named: &Named| usize::from(matches!(named, Named::Data(_)));
        // Data is followed through every call, which is slow, and most programs have no package that could run what it names.
        let takes_data = LazyCell::new(|| handed::has_receiver_of_data(&view, file));
        let is_followed = |(_, named): &&(u32, Named)| match named {
            Named::Data(data) => *takes_data && self.may_name_code(data),
            _ => true,
        };
        for (at, named) in self.strings(file).iter().filter(is_followed) {
            let reader = &readers[reader_for(named)];
            handed.extend(reader.follow(file, *at).map(|handover| (*at, named.clone(), handover)));
        }
        for &imported in &view.links(file).files {
            let mut by_name = FxHashMap::default();
            for (at, named) in self.strings(imported).iter().filter(is_followed) {
                let name = view.source(imported).ok().and_then(|other| constant_at(other, *at));

                // A constant is followed through each of its importers, so it pays to ask first whether it matters. A data file
                // may name too much for that.
                let matters = |name: &&str| {
                    source.text.contains(name)
                        && (matches!(named, Named::Data(_)) || self.browser_in(named, file).is_some())
                };
                let Some(name) = name.filter(matters) else { continue };
                let reader = reader_for(named);
                let handovers =
                    by_name.entry((name, reader)).or_insert_with(|| readers[reader].follow_name(file, name)).clone();
                handed.extend(handovers.into_iter().map(|handover| (handover.at, named.clone(), handover)));
            }
        }
        let (mut held, mut last) = (Vec::new(), None);
        for (at, named, handover) in handed {
            // One browser is enough for a glob that fits many files.
            if last == Some(at) {
                continue;
            }
            let receiver = match (&handover.receiver, &named) {
                // A tool's row knows which tests it selects.
                (Receiver::Code(name), Named::Tested(_)) if guarded::is_tool(split_package(name).0) => continue,
                (Receiver::Code(name), _) => name.clone(),
                // A tool's row has followed the paths and the packages in its config.
                (Receiver::Tool, Named::Fitting(_) | Named::Migration(_)) => "its tool".to_owned(),
                (Receiver::Copy(target), Named::File(_) | Named::Gathered(_)) => {
                    format!("whatever runs its copy {target}")
                }
                _ => continue,
            };
            let Some(name) = self.browser_in(&named, file) else { continue };
            let text = format!("hands {name}, which can start a browser, to {receiver}");
            last = Some(at);
            held.push((source.declarations().at(handover.at), Pick::new([self.step(file, at, text)])));
        }
        held
    }

    fn strings(self, file: FileId) -> &'a [(u32, Named)] {
        self.known.strings.get_unlocked(file, || {
            let view = self.view();
            let named = |source: &Source| strings::named(view.modules(), self.candidates(), file, &source.text);
            let mut found = view.source(file).map(named).unwrap_or_default();
            // Most strings that start as a command does are sentences, such as `node ${id} is unknown`.
            let runs_code = |edge: &tools::ToolEdge| !matches!(edge.to, ToolNode::Unknown(_) | ToolNode::Absent(_));
            found.retain(|(_, named)| match named {
                Named::Command(line) => self.command_edges(line, view.modules().path(file)).iter().any(runs_code),
                _ => true,
            });
            found
        })
    }

    /// Most data names nothing. A large file is searched only once it is known to get to a package.
    fn may_name_code(self, data: &str) -> bool {
        let on_disk = self.graph.linker.modules.project.index.disk_path(data).metadata();
        on_disk.is_ok_and(|file| file.len() > 64 << 10) || !self.in_data(data).is_empty()
    }

    fn in_data(self, file: &str) -> &'a [(u32, Named)] {
        let modules = &self.graph.linker.modules;
        let file = modules.file_id(file);
        self.known.in_data.get_unlocked(file, || strings::in_data(modules, self.candidates(), file))
    }

    /// What a string in `file` names, as people read it, if that can start a browser.
    fn browser_in(self, named: &Named, file: FileId) -> Option<String> {
        match named {
            Named::File(name) | Named::Tested(name) | Named::Migration(name) => {
                self.reaches_browser(name).then(|| name.clone())
            }
            Named::Gathered(name) | Named::Fitting(name) => self.is_left_to_tools(name).then(|| name.clone()),
            Named::Command(line) => {
                self.starts_browser(line, self.graph.linker.modules.path(file)).then(|| format!("`{line}`"))
            }
            Named::Package(name) => Some(name.clone()),
            Named::Data(data) => {
                let name = self.in_data(data).iter().find_map(|(_, named)| self.browser_in(named, file))?;
                Some(format!("{name} from {data}"))
            }
        }
    }
}

/// The name of the top-level variable in whose value an offset lies.
fn constant_at(source: &Source, at: u32) -> Option<&str> {
    let declaration = &source.declarations().all[source.declarations().at(at).next()? as usize];
    let name = &source.text[declaration.name.range()];
    (declaration.kind == DeclarationKind::Statement && !name.is_empty()).then_some(name)
}
