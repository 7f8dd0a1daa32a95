//! When commander, cac, yargs, citty and Grunt call the functions that they are given.

use crate::detect::values::flow::graph::{Definition, FlowKey, SiteId};
use crate::detect::values::fold::{self, unary, unknown_frame};
use crate::detect::values::objects::{TermReader, in_context};
use crate::detect::values::term::{Input, Kind, ObjectClass, Op, Term, TokenId};
use crate::detect::values::{Evaluator, command_line, library, lists};

/// The parts of a value that `callee` is given, each with the test under which it runs and the frame that it gets.
pub fn handlers(eval: &mut Evaluator<'_>, site: SiteId, callee: &Term, value: Term) -> Vec<(Term, Term, Term)> {
    let always = Term::from(Kind::Bool(true));
    // `addShot(program)` in one file, and `program.command('shot').action(…)` in another.
    let is_parser = |token: &TokenId| matches!(eval.flow.library_term(*token).map(Term::kind), Some(Kind::External(name)) if library::is_command_line(name));
    let has_parser = eval.flow[eval.flow[site].callee].tokens.iter().any(is_parser);
    let callee = if has_parser { in_context(eval, callee, &[]) } else { callee.clone() };
    let name = match callee.kind() {
        Kind::External(name) if library::is_command_line(name) => name,
        _ => return vec![(of_grunt(eval, site).unwrap_or(always), value, unknown_frame(Term::unknown()))],
    };
    let (module, chain) = library::split(name);
    let frame = lists::list([Term::unknown(), lists::many(command_line::options(module))]);
    // `new Command('shot').action(handler)`, which is added to a program elsewhere or is the program itself.
    let own_name = [".name(", "Command("].iter().find_map(|start| chain.rsplit_once(start)?.1.split(')').next());
    if let Some(own) = own_name
        .filter(|_| chain.ends_with(".action") && !chain.contains(".command(") && !chain.contains("addCommand("))
    {
        return vec![(command_line::selects(eval, own, &[], "", true), value, frame)];
    }
    let command = match chain.rsplit_once('.').map_or(chain, |(_, method)| method) {
        "runMain" | "runCommand" => return of_citty(eval, &always, &value, &frame),
        // `program.command('shot <url>').action(handler)`
        "action" => chain.rsplit_once("command(").and_then(|(_, rest)| rest.split(')').next()).map(Term::text),
        // `yargs.command('shot <url>', 'about', builder, handler)`, or the same as one object
        "command" if module.starts_with("yargs") => {
            eval.flow[site].args.first().map(|first| first.node()).map(|first| {
                let first = eval.term(first);
                if first.as_text().is_some() { first } else { fold::member(eval, &first, "command") }
            })
        }
        _ => None,
    };
    let command = command.as_ref().and_then(Term::exact_text).and_then(|usage| usage.split(' ').next());
    // In a chain of yargs the commands stand beside one another.
    let parents = if module.starts_with("yargs") { "" } else { chain };
    let test = command.map_or(always, |command| command_line::selects(eval, command, &[], parents, false));
    vec![(test, value, frame)]
}

/// `defineCommand({ run, subCommands: { shot } })`. A command's own functions run for its subcommands too.
fn of_citty(eval: &mut Evaluator<'_>, test: &Term, command: &Term, frame: &Term) -> Vec<(Term, Term, Term)> {
    let keys = |eval: &mut Evaluator<'_>, object: &Term| {
        let keys = lists::elements(&unary(eval, Op::Keys, object));
        let keys = fold::merge_picks(eval, keys);
        let names: Option<Vec<String>> =
            keys.alternatives().iter().map(|key| key.exact_text().map(str::to_owned)).collect();
        names.filter(|_| matches!(object.kind(), Kind::Object(_, ObjectClass::Plain)))
    };
    let table = fold::member(eval, command, "subCommands");
    let (Some(own), Some(names)) = (keys(eval, command), keys(eval, &table)) else {
        return vec![(test.clone(), command.clone(), frame.clone())];
    };
    let own = own.iter().filter(|key| *key != "subCommands");
    let mut found: Vec<_> = own.map(|key| (test.clone(), fold::member(eval, command, key), frame.clone())).collect();
    for name in &names {
        let selected = command_line::selects(eval, name, &names, "", false);
        found.push((fold::both(test, &selected), fold::member(eval, &table, name), frame.clone()));
    }
    found
}

/// The test under which the function of `grunt.registerTask('unit', run)` runs. None for any other call.
fn of_grunt(eval: &mut Evaluator<'_>, site: SiteId) -> Option<Term> {
    let (flow, site) = (eval.flow, &eval.flow[site]);
    let Definition::Member(_, FlowKey::Named("registerTask" | "registerMultiTask")) = flow[site.callee].definition
    else {
        return None;
    };
    let name = Some(eval.term(site.args.first()?.node())).filter(|name| name.exact_text().is_some())?;
    let tasks = Kind::Process(Input::Variable(library::GRUNT_TASKS.into())).into();
    Some(fold::fold(eval, Op::Library("argv:task".into()), &[tasks, name]))
}
