//! The second opinion on an entry that is a suspect: the flow of the declarations on its ways to live sites.

use super::suspects::Suspects;
use crate::detect::modules::{Entry, Role, Target};
use crate::detect::reach::{FilePart, Linked, PartId, Reach, Reached, Selection};
use crate::detect::summary::{Effect, Program};
use crate::detect::values::Question;
use crate::model::limits;

/// The nodes that run when an entry starts.
pub fn roots(reach: &Reach<'_>, entry: &Entry) -> Vec<PartId> {
    let [module, exports] = reach.library(entry.file);
    if entry.role == Role::Library { vec![module, exports] } else { vec![module] }
}

/// How many words lie on an entry's ways to live sites. None where those are too many to refine.
pub fn size(suspects: &Suspects<'_>, entry: &Entry) -> Option<u32> {
    let mut selection = Selection::new(&suspects.reach);
    selection
        .try_add(&roots(&suspects.reach, entry), limits::SLICE_WORDS, |node| suspects.has(node))
        .then(|| selection.words())
}

/// The program of an entry that runs in `folder`, where a test has replaced the `mocks`. None where it is too large.
///
/// Each round is a whole analysis, and sound by itself. The next one adds the helpers that it missed, and the modules that its
/// computed loads turned out to load.
pub fn program(suspects: &Suspects<'_>, entry: &Entry, folder: &str, mocks: &[Target]) -> Option<Program> {
    let reach = &suspects.reach;
    let is_real = |node: PartId| !mocks.contains(&Target::File(reach.file(node)));
    let (mut selection, mut roots, mut links) = (Selection::new(reach), roots(reach, entry), Vec::<Linked>::new());
    selection.add(roots[0]);
    roots.extend(companions(suspects, entry));
    let mut reached = select(&mut selection, suspects, entry, &roots, is_real)?;
    // A large slice gets few rounds, so that all of them together stay within twice its limit.
    let (mut words, mut earlier) = (0, None);
    loop {
        words += selection.words();
        let mut slice = selection.slice_of_program(&reached);
        // A function that is not read would count as handing on the spawner that it mentions.
        slice.files.iter_mut().for_each(|part| part.add(&suspects.sites(part.file).spans));
        slice.libraries.extend((entry.role == Role::Library).then_some(entry.file));
        (slice.links, slice.mocks) = (links.clone(), mocks.to_vec());
        let harmless: Vec<_> =
            slice.files.iter().flat_map(|part| &suspects.sites(part.file).harmless).copied().collect();
        let Some(program) = Program::new(&reach.view, &slice, entry, suspects.question, folder, &harmless) else {
            return earlier;
        };

        if suspects.question == Question::Runs && mocks.is_empty() && program.loads_driver(&reach.view) {
            return Some(program);
        }
        let is_precise = !program.effects.values().flatten().any(Effect::has_gap);
        let may_gain =
            (!is_precise || program.gaps.hide_effects) && words + selection.words() <= 2 * limits::SLICE_WORDS;
        if may_gain && selection.fill(&program.gaps, true, is_real) {
            earlier = Some(program);
            continue;
        }
        // A load that is not linked yet counts as changing all that its module is given.
        let new: Vec<&Linked> = program.loads.iter().filter(|load| !links.contains(load)).collect();
        if new.iter().any(|load| !is_precise || is_followed(suspects, &load.target)) {
            let files =
                new.iter().filter_map(|load| if let Target::File(file) = load.target { Some(file) } else { None });
            roots.extend(files.filter(|&file| !reach.view.is_guard(file)).flat_map(|file| reach.library(file)));
            links.extend(new.into_iter().cloned());
            reached = select(&mut selection, suspects, entry, &roots, is_real)?;
        } else if !may_gain || !selection.fill(&program.gaps, is_precise, is_real) {
            return Some(program);
        }
        earlier = Some(program);
    }
}

/// The other tests of the same process that may have changed what this one does. Of a large suite those are the ones that
/// name `NODE_OPTIONS`.
fn companions(suspects: &Suspects<'_>, entry: &Entry) -> Vec<PartId> {
    let (reach, is_small) = (&suspects.reach, entry.same_process.len() <= limits::SUITE);
    let others = entry.same_process.iter().filter(|&&other| other != entry.file);
    others
        .filter(|&&other| is_small || reach.view.links(other).names_node_options)
        .map(|&other| reach.node(other, FilePart::Module))
        .collect()
}

fn is_followed(suspects: &Suspects<'_>, target: &Target) -> bool {
    let view = &suspects.reach.view;
    match target {
        Target::File(file) => !view.is_guard(*file),
        target => suspects.question.follows_package(view, target),
    }
}

/// Selects what has to be read for the `roots`, and gives all the nodes that they reach. None where that does not fit.
fn select(
    selection: &mut Selection<'_, '_>,
    suspects: &Suspects<'_>,
    entry: &Entry,
    roots: &[PartId],
    is_real: impl Fn(PartId) -> bool + Copy,
) -> Option<Reached> {
    let reach = &suspects.reach;
    let is_suspect = |node: PartId| is_real(node) && suspects.has(node);
    let starts = roots.iter().flat_map(|&root| reach.edges(root).iter().copied().chain([root]));
    selection
        .try_add(&starts.filter(|&node| is_suspect(node)).collect::<Vec<_>>(), limits::SLICE_WORDS, is_suspect)
        .then_some(())?;
    let reached = Reached::new(reach, roots, is_real);
    // These change what a site does without being mentioned on the way to it.
    let changes_process = |&node: &PartId| {
        let (&FilePart::Declaration(index), Ok(source)) = (reach.part(node), reach.view.source(reach.file(node)))
        else {
            return false;
        };
        let mentions = source.mentions_of(index);
        mentions.names_node_options || entry.role == Role::Main && mentions.names_process_state
    };
    // A main guard may stand in a helper, as in `if (isMain(import.meta.url))`, which leads to no site itself.
    for &node in reached.nodes.iter().filter(|&&node| names_main_module(reach, node)) {
        selection.try_add(&[node], limits::SMALL_WORDS, is_real);
    }
    let changers: Vec<PartId> = reached.nodes.iter().copied().filter(changes_process).collect();
    // `setEnv({ NODE_OPTIONS })` leaves the work to a helper.
    for &node in changers.iter().filter(|&&node| reach.view.links(reach.file(node)).names_node_options) {
        let helpers: Vec<PartId> = reach.edges(node).iter().copied().filter(|&helper| is_real(helper)).collect();
        selection.try_add(&helpers, limits::SMALL_WORDS, is_real);
    }
    selection.try_add(&changers, limits::SLICE_WORDS, |_| false).then_some(())?;
    if !selection.try_add(&reached.nodes, limits::SMALL_WORDS, |_| false) {
        roots.iter().for_each(|&root| _ = selection.try_add(&[root], limits::SMALL_WORDS, is_real));
    }
    Some(reached)
}

fn names_main_module(reach: &Reach<'_>, node: PartId) -> bool {
    let (&FilePart::Declaration(index), Ok(source)) = (reach.part(node), reach.view.source(reach.file(node))) else {
        return false;
    };
    let span = source.declarations().all[index as usize].span;
    source.mentions_of(index).names_process_state && source.text[span.range()].contains("argv[1]")
}
