//! What commander, cac, yargs and citty make of the process's arguments. Whatever is in doubt rules nothing out.

use super::flow::graph::{ARGV, Change, Definition, FlowKey, OPAQUE, SiteId, WriteId};
use super::fold::{self, fold, unary};
use super::objects::{TermReader, in_context};
use super::term::{Kind, ObjectClass, Op, Shape, Term, TokenId};
use super::{frames, library, lists};
use crate::detect::shell::is_among;

/// Methods by which an option gets a value that neither the arguments nor its declaration spell.
const OTHER_SOURCES: &str = "env config default defaults middleware pkgConf coerce implies setOptionValue \
    setOptionValueWithSource preset hook on";

/// A call of a parser, with its arguments as plain data.
struct ParserCall<'a> {
    module: String,
    /// Empty where the callee is no member, as in `yargs(words)`.
    method: &'a str,
    site: SiteId,
}

/// What a handler is called with.
pub fn options(module: &str) -> Term {
    Term::external(&format!("{module}:options"))
}

fn module_of<'a>(reader: &impl TermReader<'a>, token: TokenId) -> Option<String> {
    match reader.flow().library_term(token)?.kind() {
        Kind::External(name) if library::is_command_line(name) => Some(library::split(name).0.to_owned()),
        _ => None,
    }
}

fn calls<'a>(reader: &impl TermReader<'a>) -> Vec<ParserCall<'a>> {
    let flow = reader.flow();
    let call = |&(token, site): &(TokenId, SiteId)| {
        // `import { runMain } from 'citty'` reads a member too.
        let sources = std::iter::successors(Some(flow[site].callee), |&node| flow[node].inputs.first().copied());
        let method = sources.take(2).find_map(|node| match flow[node].definition {
            Definition::Member(_, FlowKey::Named(method)) => {
                Some(method).filter(|&method| method != "default" || node == flow[site].callee)
            }
            _ => None,
        });
        Some(ParserCall { module: module_of(reader, token)?, method: method.unwrap_or_default(), site })
    };
    flow.library_calls.iter().filter_map(call).collect()
}

/// An argument of a call as plain data, whoever calls the function that it stands in. The first is number 1.
fn argument<'a>(reader: &mut impl TermReader<'a>, call: &ParserCall<'_>, number: u32) -> Term {
    let frame = frames::frame(reader, call.site);
    let value = fold::argument(reader, &frame, number);
    let value = in_context(reader, &value, &[]);
    let value = fold::merge_picks(reader, value);
    unary(reader, Op::Snapshot(Shape::Data(5)), &value)
}

/// Whether any argument of a call is an object with a key that `fits`, at any depth.
fn has_key<'a>(reader: &mut impl TermReader<'a>, call: &ParserCall<'_>, keys: &str) -> bool {
    fn search(value: &Term, keys: &str) -> bool {
        let is_pair = matches!(value.operands(), [key, _] if *value.kind() == Kind::List && key.as_text().is_some_and(|key| is_among(key, keys)));
        is_pair || value.operands().iter().any(|part| search(part, keys))
    }
    (1..=reader.flow()[call.site].args.len() as u32).any(|number| search(&argument(reader, call, number), keys))
}

/// The arguments after the main module. None where a parser is given others.
fn parsed_words<'a>(reader: &mut impl TermReader<'a>) -> Option<Term> {
    let argv = Term::new(Kind::Object(ARGV, ObjectClass::Array), []);
    let all = unary(reader, Op::Iterate, &argv);
    let words = fold(reader, Op::Slice, &[all.clone(), Term::number(2), Term::undefined()]);
    for call in calls(reader) {
        let given = match call.method {
            "parse" | "parseAsync" | "parseSync" => argument(reader, &call, 1),
            "" | "yargs" if call.module.starts_with("yargs") => argument(reader, &call, 1),
            "runMain" | "runCommand" => {
                let options = argument(reader, &call, 2);
                if options.is_nullish() { options } else { fold::member(reader, &options, "rawArgs") }
            }
            _ => continue,
        };
        let is_without_bin = matches!(given.kind(), Kind::Pending(Op::Library(name)) if name.ends_with(":hideBin"))
            && given.operands() == [all.clone()];
        (given.is_nullish() || given == all || given == words || is_without_bin).then_some(())?;
    }
    Some(words)
}

/// Whether the arguments may select the subcommand `name`. Its `parents` are the commands that it is nested in.
/// One that `may_be_program` itself runs unless another is selected.
pub fn selects<'a>(
    reader: &mut impl TermReader<'a>,
    name: &str,
    siblings: &[String],
    parents: &str,
    may_be_program: bool,
) -> Term {
    let Some(words) = parsed_words(reader).filter(|_| name.starts_with(char::is_alphabetic)) else {
        return Kind::Bool(true).into();
    };
    let (mut others, mut may_be_default) = (siblings.to_vec(), false);
    for call in calls(reader) {
        may_be_default |= is_among(call.method, "alias aliases")
            || is_among(call.method, "command addCommand") && has_key(reader, &call, "isDefault alias aliases")
            || call.method == "defineCommand" && has_key(reader, &call, "alias default");
        if is_among(call.method, "command Command name") {
            let usage = argument(reader, &call, 1);
            others.extend(usage.exact_text().and_then(|usage| usage.split(' ').next()).map(str::to_owned));
        }
    }
    // Its parents are not known, and it may be the default of one.
    if may_be_program && may_be_default {
        return Kind::Bool(true).into();
    }
    others.retain(|other| other != name && !parents.contains(&format!("({other}")));
    let others = lists::list(others.into_iter().map(Term::text));
    fold(
        reader,
        Op::Library("argv:selects".into()),
        &[words, Term::text(name), others, Kind::Bool(may_be_default || may_be_program).into()],
    )
}

/// How an option is declared.
struct Declared {
    default: Term,
    takes_value: bool,
}

/// `options.key`, where the external name `object` is what a parser has made of the options.
pub fn option<'a>(reader: &mut impl TermReader<'a>, object: &str, key: &str) -> Option<Term> {
    let words = is_options(object).then(|| parsed_words(reader))??;
    let flow = reader.flow();
    let may_be_key = |change| !matches!(change, Change::Store(FlowKey::Named(name)) if name != key);
    let is_of_parser =
        |&(token, write): &(TokenId, WriteId)| module_of(reader, token).is_some() && may_be_key(flow[write].change);
    // To the flow, the options that a handler gets are any value.
    let mut by_name = flow.properties.get(key).into_iter().flat_map(|(writes, _)| writes);
    if flow.library_writes.iter().any(is_of_parser)
        || by_name.any(|&write| flow[flow[write].target].tokens.contains(&OPAQUE))
    {
        return None;
    }
    let (mut declared, mut has_aliases) = (Vec::new(), false);
    for call in calls(reader) {
        (!is_among(call.method, OTHER_SOURCES)).then_some(())?;
        if is_among(call.method, "option options boolean string defineCommand command") {
            (!has_key(reader, &call, "coerce implies config")).then_some(())?;
            has_aliases |= has_key(reader, &call, "alias");
            declared.extend(declarations(reader, &call, key, &mut has_aliases)?);
        }
        has_aliases |= call.method == "alias";
    }
    let value = |Declared { default, takes_value }: Declared| {
        let [has_aliases, takes_value] = [has_aliases, takes_value].map(|flag| Term::from(Kind::Bool(flag)));
        fold(
            reader,
            Op::Library("argv:option".into()),
            &[words.clone(), Term::text(key), has_aliases, default, takes_value],
        )
    };
    let values: Vec<Term> = declared.into_iter().map(value).collect();
    (!values.is_empty()).then(|| values.into_iter().collect())
}

fn is_options(object: &str) -> bool {
    let (module, chain) = library::split(object);
    let last = chain.trim_end_matches(|c| c != ')' && c != '.').len();
    match module {
        "citty" => chain == "options.args",
        "cac" => chain.ends_with("options"),
        _ if module.starts_with("yargs") => {
            chain == "options"
                || &chain[last..] == "argv"
                || chain.rsplit('.').next().is_some_and(|call| call.starts_with("parse"))
        }
        _ => chain == "options" || chain.ends_with("opts()") || chain.ends_with("optsWithGlobals()"),
    }
}

/// How a call declares the option `key`, if it does. None where it does so in a way that is not understood.
fn declarations<'a>(
    reader: &mut impl TermReader<'a>,
    call: &ParserCall<'_>,
    key: &str,
    has_aliases: &mut bool,
) -> Option<Vec<Declared>> {
    let plain = |name: &str| name.replace(['-', '_'], "").to_lowercase();
    let first = argument(reader, call, 1);
    // `{ type: 'string', default: 'a' }`
    let of_settings = |reader: &mut _, settings: &Term| {
        matches!(settings.kind(), Kind::Record | Kind::Undefined).then_some(())?;
        let kind = fold::member(reader, settings, "type");
        let is_plain = ["array", "count", "nargs"].iter().all(|key| lists::option(settings, key).is_never());
        (is_plain && kind.exact_text().is_none_or(|kind| !is_among(kind, "array count"))).then_some(())?;
        let takes_value = kind.exact_text() == Some("string");
        Some(Declared { default: fold::member(reader, settings, "default"), takes_value })
    };
    let Some(usage) = first.exact_text().filter(|_| !is_among(call.method, "command defineCommand")) else {
        let table = match call.method {
            "defineCommand" => fold::member(reader, &first, "args"),
            "command" => argument(reader, call, 3)
                .or(lists::option(&first, "builder"))
                .keep(|table| *table.kind() == Kind::Record),
            _ => Some(first).filter(|table| *table.kind() == Kind::Record)?,
        };
        let pairs =
            table.defined().each(&mut |table| table.operands().first().map_or_else(Term::never, lists::elements));
        let settings = pairs.alternatives().iter().filter_map(|pair| match pair.operands() {
            [name, settings] if name.exact_text().is_some_and(|name| plain(name) == plain(key)) => Some(settings),
            _ => None,
        });
        return settings.map(|settings| of_settings(reader, settings)).collect();
    };
    let flags: Vec<&str> = usage.split([' ', ',', '|']).collect();
    let Some(flag) = flags
        .iter()
        .find(|flag| plain(flag.trim_start_matches("--no-")) == plain(key) && !flag.starts_with(['<', '[']))
    else {
        return Some(Vec::new());
    };
    *has_aliases |= flags.iter().filter(|flag| flag.starts_with("--")).count() > 1;
    let takes_value = usage.contains('<') && !usage.contains("...");
    let declared = match &*call.module {
        _ if flag.starts_with("--no-") => Declared { default: Kind::Bool(true).into(), takes_value: false },
        "cac" => {
            let settings = argument(reader, call, 3);
            Declared { takes_value, ..of_settings(reader, &settings)? }
        }
        module if module.starts_with("yargs") => {
            let settings = argument(reader, call, 2);
            of_settings(reader, &settings)?
        }
        // A function in the place of commander's default makes the value out of the argument.
        _ => Declared {
            default: Some(argument(reader, call, 3)).filter(|default| *default.kind() != Kind::Returns)?,
            takes_value,
        },
    };
    Some(vec![declared])
}
