//! The forms in which a shell's utilities read only what their arguments name. In any other form they may read any file.

use std::sync::LazyLock;

use regex::Regex;

use crate::detect::pattern;
use crate::detect::shell::is_among;

/// Some utilities, their letters as `getopt` takes them, and their whole flags. A `:` marks one that has a value.
#[rustfmt::skip]
const FORMS: &[(&str, &str, &str)] = &[
    ("cat tac nl rev fold column paste comm cmp base64 xxd od hexdump", "bcnpstxCd:w:", "--decode --quiet --silent"),
    ("head tail wc cut uniq sort join", "bchilmnqrsuwzVd:f:k:o:t:", "--bytes --lines --unique --check --output:"),
    ("cp mv rm rmdir unlink touch chmod", "afinpruvwxLPRTt:", "--force --recursive --verbose --parents"),
    ("stat readlink realpath which type", "aefmnpstvLPc:", "--format: --printf: --relative-to:"),
    ("file", "biL", "--brief --mime --mime-type"),
    ("gzip gunzip zcat", "cdfklnqtv", "--stdout --keep --force --best"),
    ("cksum md5sum sha1sum sha256sum sha512sum shasum", "ba:", ""),
    ("date", "uRId:f:r:", "--utc --iso-8601"),
    ("diff", "abcqrsuwyBNU:x:X:", "--brief --recursive --unified --color --exclude: --strip-trailing-cr"),
    ("ls du", "abcdhklmrstAFRS", "--color --apparent-size"),
    ("tree", "adfL:", ""),
    ("tee", "a", "--append"),
    ("sed", "inrszEe:", "--in-place --quiet --expression:"),
    ("jq", "cejMnrRsS", "--arg --argjson --rawfile --slurpfile --raw-output --exit-status --slurp --sort-keys --tab"),
    ("grep egrep fgrep", "abchilnoqrsvwxzEFHILPRZe:f:m:A:B:C:", "--color --quiet --recursive --line-number --count \
        --ignore-case --invert-match --fixed-strings --extended-regexp --files-with-matches --include: --exclude: \
        --exclude-dir: --exclude-from:"),
    ("rg", "cilnoqsuvwxFHNPSUe:f:g:m:t:A:B:C:T:", "--hidden --quiet --no-heading --line-number --count --ignore-case \
        --fixed-strings --files-with-matches --no-ignore --color: --glob: --type: --ignore-file:"),
];
const FIND_WORDS: &str = "-name -iname -path -ipath -regex -type -xtype -size -empty -perm -newer -mtime -mmin -maxdepth \
    -mindepth -depth -prune -not -a -and -o -or -print -print0 -printf -quit -delete";

/// The words that may be paths. None for a program or a form that is not listed.
pub fn paths<'a>(name: &str, args: &'a [String]) -> Option<Vec<&'a str>> {
    let all = || args.iter().map(String::as_str).filter(|arg| !arg.starts_with('-')).collect();
    let is_operator = |word: &str| word.starts_with('-') && word.len() <= "-eq".len();
    match name {
        "[" | "[[" | "test" => return Some(args.iter().map(String::as_str).filter(|arg| !is_operator(arg)).collect()),
        "find" => return is_plain_find(args).then(all),
        _ => {}
    }
    let Parsed { flags, mut operands } = parse(name, args)?;
    let has = |names| flags.iter().any(|(flag, _)| is_among(flag, names));
    let patterns = usize::from(!has("e f --expression"));
    let is_plain = match name {
        // With no place, these search their folder.
        "ls" | "du" | "tree" => !operands.is_empty(),
        "rg" => operands.len() > patterns,
        "grep" | "egrep" | "fgrep" => operands.len() > patterns || !has("r R --recursive"),
        "sed" => {
            let first = operands.iter().copied().filter(|word| !word.is_empty()).take(patterns);
            flags.iter().filter_map(|(_, script)| *script).chain(first).all(is_plain_sed)
        }
        "jq" => {
            operands.retain(|word| *word != ".");
            !operands.iter().any(|word| word.contains("include") || word.contains("import"))
        }
        _ => true,
    };
    // The pattern in `grep .` and the separator in `cut -d/` are no folders. What is not known may be several words.
    let has_pattern = is_among(name, "grep egrep fgrep rg") && operands.first().is_some_and(|it| pattern::is_exact(it));
    let values = flags.iter().filter_map(|(_, value)| *value).filter(|value| !is_among(value, ". /"));
    is_plain.then(|| operands.into_iter().skip(if has_pattern { patterns } else { 0 }).chain(values).collect())
}

#[derive(Default)]
struct Parsed<'a> {
    /// Letters have no dash.
    flags: Vec<(&'a str, Option<&'a str>)>,
    operands: Vec<&'a str>,
}

fn parse<'a>(name: &str, args: &'a [String]) -> Option<Parsed<'a>> {
    let (_, letters, whole) = FORMS.iter().find(|(names, ..)| is_among(name, names))?;
    let (mut parsed, mut words) = (Parsed::default(), args.iter().map(String::as_str));
    while let Some(word) = words.next() {
        if word == "--" {
            parsed.operands.extend(&mut words);
        } else if word.starts_with("--") {
            let (flag, value) = word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
            let is_valued = is_among(&format!("{flag}:"), whole);
            (is_valued || is_among(flag, whole)).then_some(())?;
            parsed.flags.push((flag, value.or_else(|| is_valued.then(|| words.next()).flatten())));
        } else if let Some(mut group) = word.strip_prefix('-') {
            while let Some((letter, rest)) = group.chars().next().map(|first| group.split_at(first.len_utf8())) {
                (letters.contains(letter) || letter.parse::<u8>().is_ok()).then_some(())?;
                let is_valued = letters.contains(&format!("{letter}:"));
                let value = is_valued.then(|| if rest.is_empty() { words.next() } else { Some(rest) });
                parsed.flags.push((letter, value.flatten()));
                group = if is_valued { "" } else { rest };
            }
        } else {
            parsed.operands.push(word);
        }
    }
    Some(parsed)
}

/// The command of an `-exec` is judged by itself.
fn is_plain_find(args: &[String]) -> bool {
    let own = args.split(|word| is_among(word, "; +")).flat_map(|part| part.iter().take_while(|word| *word != "-exec"));
    let mut flags = own.filter(|word| word.strip_prefix('-').is_some_and(|rest| !rest.starts_with(char::is_numeric)));
    args.first().is_some_and(|first| !first.starts_with(['-', '(', '!']))
        && flags.all(|flag| is_among(flag, FIND_WORDS))
}

/// Whether a script only selects, replaces and prints.
fn is_plain_sed(script: &str) -> bool {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        let part = |mark| format!(r"(?:[^{mark}\\]|\\.)*{mark}");
        let replacements = ["/", r"\|", "#", ",", "@", ":"].map(|mark| format!("s{mark}{0}{0}[gi]*", part(mark)));
        Regex::new(&format!(r"^(?:[0-9$,;!{{}}\s=dnpqIN]|/{}|{})*$", part("/"), replacements.join("|")))
            .expect("the pattern is valid")
    });
    PLAIN.is_match(script)
}
