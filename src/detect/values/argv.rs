//! What `util.parseArgs`, minimist, mri and meow make of a process's arguments.

use super::lists::{self, option as setting};
use super::term::{Kind, Term};
use crate::detect::pattern::{self, ANY_TEXT};

/// The words, where they are one list.
fn only_words(words: &Term) -> Option<Vec<String>> {
    <[_; 1]>::try_from(lists::word_lists(words)).ok().map(|[words]| words)
}

/// Whether the words may set the option of this name, as `--dry-run`, `--no-dryRun`, `--dry-run=x` or `-xd` do.
fn may_set(words: &[String], name: &str) -> bool {
    let plain = |name: &str| name.replace(['-', '_'], "").to_lowercase();
    let sets = |word: &String| match word.split(['=', '.']).next().unwrap_or_default().strip_prefix('-') {
        _ if !pattern::is_exact(word) => word.starts_with(['-', pattern::ANY]),
        Some(long) if long.starts_with('-') => {
            plain(long.strip_prefix("-no-").unwrap_or(long)) == plain(name) || plain(long) == plain(name)
        }
        Some(letters) => name.len() == 1 && letters.contains(name) || letters == name,
        None => false,
    };
    words.iter().any(sets)
}

/// Whether `--no-name` is all that the words say of an option.
fn is_turned_off(words: &[String], name: &str) -> bool {
    let mut setting = words.iter().filter(|word| *word == "--" || may_set(std::slice::from_ref(word), name));
    setting.all(|word| {
        word.strip_prefix("--no-")
            .is_some_and(|rest| !rest.contains(['=', '.']) && may_set(&[format!("--{rest}")], name))
    })
}

/// The value of an option that the words give just once, as `--name`, `--name=value` or `--name value`.
fn given_value(words: &[String], name: &str, takes_value: bool) -> Option<Term> {
    let mut places = (0..words.len()).filter(|&at| may_set(&words[at..=at], name));
    let (Some(at), None) = (places.next(), places.next()) else { return None };
    let is_negated = words[at].starts_with("--no-") && !name.starts_with("no-");
    (words.iter().all(|word| word != "--") && words[at].starts_with("--") && !is_negated).then_some(())?;
    let is_bare = !words[at].contains(['=', '.']) && words.get(at + 1).is_none_or(|next| next.starts_with("--"));
    if is_bare && !takes_value {
        return Some(Kind::Bool(true).into());
    }
    let value = match words[at].split_once('=') {
        Some((flag, value)) if takes_value && !flag.contains('.') => value,
        None if takes_value && !words[at].contains('.') => words.get(at + 1).filter(|value| !value.starts_with('-'))?,
        _ => return None,
    };
    // Some parsers make a number of `--port 80`.
    (pattern::is_exact(value) && value.parse::<f64>().is_err() && !value.is_empty()).then(|| Term::text(value))
}

/// The words that are neither a flag nor its value.
fn operands(words: &[String], takes_value: impl Fn(&str) -> Option<bool>) -> Term {
    let after_dashes = words.iter().position(|word| word == "--").map_or(words.len(), |at| at + 1);
    let flag = |at: usize| words[at].strip_prefix('-').filter(|name| at < after_dashes && !name.is_empty());
    let parts = (0..words.len()).filter(|&at| flag(at).is_none()).filter_map(|at| {
        let before = at.checked_sub(1).and_then(flag).filter(|name| !name.contains('=') && *name != "-");
        let word = lists::of_words(&words[at..=at]);
        match before.map_or(Some(false), |name| takes_value(name.trim_start_matches('-'))) {
            Some(false) => Some(lists::spread(word)),
            Some(true) => None,
            None => Some(lists::optional(word)),
        }
    });
    lists::list(parts)
}

fn table(pairs: impl IntoIterator<Item = (&'static str, Term)>) -> Term {
    lists::record([(ANY_TEXT, Term::unknown())].into_iter().chain(pairs).map(|(key, value)| (Term::text(key), value)))
}

/// The exact keys of a record with their values. None where it may have others.
fn entries(record: &Term) -> Option<Vec<(String, Term)>> {
    let pairs = match record.kind() {
        Kind::Record => lists::elements(record.operand(0)),
        _ => record.defined(),
    };
    let entry =
        |pair: &Term| Some((pair.operands().first()?.exact_text()?.to_owned(), pair.operands().get(1)?.clone()));
    pairs.alternatives().iter().map(entry).collect()
}

pub fn parse_args(config: &Term, process_words: &Term) -> Term {
    let given = setting(config, "args");
    let lists = lists::word_lists(if given.is_never() { process_words } else { &given });
    lists.iter().map(|words| parse_words(config, words)).collect()
}

fn parse_words(config: &Term, words: &[String]) -> Term {
    let is_plain = matches!(config.kind(), Kind::Record | Kind::Undefined);
    let Some(options) = entries(&setting(config, "options")).filter(|_| is_plain) else { return Term::unknown() };
    let names = |name: &str, declared: &Term| {
        [name.to_owned()].into_iter().chain(setting(declared, "short").exact_text().map(str::to_owned))
    };
    let values = options.iter().map(|(name, declared)| {
        let default = Some(setting(declared, "default")).filter(|it| !it.is_never()).unwrap_or_else(Term::undefined);
        let is_unset = *declared.kind() == Kind::Record && !names(name, declared).any(|name| may_set(words, &name));
        let is_one_string =
            setting(declared, "type").exact_text() == Some("string") && setting(declared, "multiple").is_never();
        let by_name = Some(words).filter(|words| !names(name, declared).skip(1).any(|short| may_set(words, &short)));
        let value = by_name.and_then(|words| given_value(words, name, is_one_string));
        (
            Term::text(name.as_str()),
            if is_unset { default } else { value.unwrap_or_else(|| default.or(Term::unknown())) },
        )
    });
    let undeclared = (!setting(config, "strict").is_never()).then(|| (Term::text(ANY_TEXT), Term::unknown()));
    let values = lists::record(undeclared.into_iter().chain(values));
    let takes_value = |flag: &str| {
        let is_valued = |flag: &str| {
            let declared = options.iter().find(|(name, declared)| names(name, declared).any(|name| name == flag));
            declared.map(|(_, declared)| setting(declared, "type").exact_text() != Some("boolean"))
        };
        // In `-vo out`, the last letter of the group may take the next word.
        let ends_in_valued = || flag.matches(|_| true).next_back().and_then(is_valued) == Some(true);
        is_valued(flag).or_else(|| (!ends_in_valued()).then_some(false))
    };
    let positionals = operands(words, takes_value);
    table([("positionals", positionals), ("values", values)])
}

/// The operands stand under `_`. An option is unset only where no word and no setting can give it a value.
pub fn minimist(words: &Term, settings: &Term) -> Term {
    let splits_words = ["--", "stopEarly"].iter().any(|key| !setting(settings, key).is_never());
    let Some(words) = only_words(words).filter(|_| !splits_words) else { return Term::unknown() };
    let operands = (Term::text("_"), operands(&words, |_| None));
    let (defaults, aliases) = (entries(&setting(settings, "default")), entries(&setting(settings, "alias")));
    let flags: Vec<&str> =
        words.iter().filter(|word| word.starts_with(['-', pattern::ANY])).map(String::as_str).collect();
    let is_plain =
        matches!(settings.kind(), Kind::Record | Kind::Undefined) && flags.iter().all(|flag| pattern::is_exact(flag));
    let (Some(defaults), Some(aliases), true) = (defaults, aliases, is_plain) else {
        return lists::record([(Term::text(ANY_TEXT), Term::unknown()), operands]);
    };
    let mut set: Vec<String> =
        defaults.iter().filter(|(_, value)| value.truth() != Some(false)).map(|(key, _)| key.clone()).collect();
    for flag in flags {
        let name = flag.split(['=', '.']).next().unwrap_or_default().trim_start_matches('-');
        set.extend([name.to_owned(), name.trim_start_matches("no-").to_owned()]);
        set.extend(name.chars().filter(|_| !flag.starts_with("--")).map(String::from));
    }
    for (name, others) in aliases {
        let others =
            others.each(&mut |it| if *it.kind() == Kind::List { lists::elements(it) } else { it.clone() }).texts();
        let group: Vec<String> = others.iter().map(|other| other.to_string()).chain([name]).collect();
        if group.iter().any(|name| set.iter().any(|given| pattern::matches(name, given))) {
            set.extend(group);
        }
    }
    // Options that are declared boolean are `false` where they are not given.
    let unset = (Term::text(ANY_TEXT), Kind::Bool(false).into());
    let value = |name: &str| match given_value(&words, name, true).filter(|_| setting(settings, "boolean").is_never()) {
        None if setting(settings, "string").is_never() => given_value(&words, name, false),
        value => value,
    };
    let is_alone =
        setting(settings, "alias").is_never() || words.iter().filter(|word| word.starts_with('-')).count() == 1;
    let given = set
        .into_iter()
        .map(|name| (Term::text(&*name), value(&name).filter(|_| is_alone).unwrap_or_else(Term::unknown)));
    lists::record(
        [unset]
            .into_iter()
            .chain(defaults.into_iter().map(|(key, value)| (Term::text(key), value)))
            .chain(given)
            .chain([operands]),
    )
}

/// `{ input, flags }`. Only the flags that are declared are known.
pub fn meow(settings: &Term, words: &Term) -> Term {
    let is_plain = *settings.kind() == Kind::Record
        && ["argv", "booleanDefault", "commands"].iter().all(|key| setting(settings, key).is_never());
    let Some(declared) = entries(&setting(settings, "flags")).filter(|_| is_plain) else { return Term::unknown() };
    let kind = |flag: &Term| {
        setting(flag, "type").exact_text().filter(|_| setting(flag, "isMultiple").is_never()).map(str::to_owned)
    };
    let value = |(name, flag): &(String, Term)| {
        let has_aliases = ["alias", "aliases"].iter().any(|key| !setting(flag, key).is_never());
        let value = kind(flag).map_or_else(Term::unknown, |kind| {
            let unset = if kind == "boolean" { Kind::Bool(false).into() } else { Term::undefined() };
            let default = Some(setting(flag, "default")).filter(|default| !default.is_never()).unwrap_or(unset);
            option(words, name, has_aliases, &default, kind == "string")
        });
        (Term::text(name.as_str()), value)
    };
    let flags = lists::record([(Term::text(ANY_TEXT), Term::unknown())].into_iter().chain(declared.iter().map(value)));
    // A switch takes the next word if that is `true` or `false`.
    let input = |words: Vec<String>| {
        let has_truth = words.iter().any(|word| word == "true" || word == "false");
        operands(&words, |given| {
            let (_, flag) = declared.iter().find(|(name, _)| name == given && !has_truth)?;
            Some(kind(flag)? != "boolean")
        })
    };
    table([("input", lists::word_lists(words).into_iter().map(input).collect()), ("flags", flags)])
}

/// Whether a task of this name may be among those that run, which stand one on each line. `unit:fast` runs `unit`.
pub fn has_task(tasks: &Term, name: &Term) -> Term {
    let is_ruled_out = tasks.exact_text().zip(name.exact_text()).is_some_and(|(tasks, name)| {
        !tasks.lines().any(|task| task.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(':')))
    });
    Term::of_truth(is_ruled_out.then_some(false))
}

/// Whether the words may select a subcommand. One that may be the default, or have aliases, is ruled out only by another.
pub fn selects(words: &Term, name: &str, others: &Term, may_be_default: bool) -> Term {
    let is_ruled_out = |words: &Vec<String>| {
        let is_other = |first: &String| others.operands().iter().any(|other| other.as_text() == Some(first));
        match words.first().is_some_and(is_other) {
            // What follows another subcommand is that one's operand, unless it is spelled as this one.
            true => words.iter().all(|word| word != name && (!may_be_default || pattern::is_exact(word))),
            false => !may_be_default && !words.iter().any(|word| pattern::matches(word, name)),
        }
    };
    Term::of_truth(lists::word_lists(words).iter().all(is_ruled_out).then_some(false))
}

/// The value of an option. A short flag may be its alias, and with `has_aliases` any flag.
pub fn option(words: &Term, name: &str, has_aliases: bool, default: &Term, takes_value: bool) -> Term {
    let may_be_alias = |word: &String| {
        word.starts_with('-') && (has_aliases || !word.starts_with("--")) && !may_set(std::slice::from_ref(word), name)
    };
    let value = |words: Vec<String>| match may_set(&words, name) {
        _ if words.iter().any(may_be_alias) => Term::unknown(),
        true if is_turned_off(&words, name) => Kind::Bool(false).into(),
        true => given_value(&words, name, takes_value).unwrap_or_else(Term::unknown),
        false => default.clone(),
    };
    lists::word_lists(words).into_iter().map(value).collect()
}

/// The targets that shelljs/make runs: the operands before `--`, or else `all`.
pub fn make_targets(words: &Term) -> Term {
    let targets = lists::word_lists(words).into_iter().flat_map(|words| {
        let named = words.into_iter().take_while(|word| word != "--").filter(|word| !word.starts_with('-'));
        Some(named.collect::<Vec<_>>()).filter(|named| !named.is_empty()).unwrap_or_else(|| vec!["all".to_owned()])
    });
    Term::of_texts(targets)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_is_unset_only_where_no_spelling_of_it_is_given() {
        let sets = |word: &str, name| may_set(&[word.to_owned()], name);
        assert!(sets("--dry-run=1", "dryRun") && sets("--no-pdf", "pdf") && sets("-xp", "p") && sets(ANY_TEXT, "pdf"));
        assert!(!sets("pdf", "pdf") && !sets("--pdfs", "pdf") && !sets("--print", "p"));
    }
}
