//! Adds scripts to the text of a package.json, and leaves every other byte as it is.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::model::UsageError;

pub const CHECK_SCRIPT: &str = "check:browser-gates-guarded";
pub const LIST_SCRIPT: &str = "browser-gates";
const SCRIPTS: [(&str, &str); 2] = [(CHECK_SCRIPT, "guardlint check"), (LIST_SCRIPT, "guardlint list")];

/// For a repo that has none.
pub const EMPTY: &str = "{\n  \"private\": true\n}\n";

/// The text with our scripts in it. A script that has one of their names already is left alone.
pub fn with_scripts(text: &str) -> Result<String, UsageError> {
    let style = Style::of(text);
    let mut text = text.to_owned();
    if scripts_range(&text)?.is_none() {
        let whole = text.find('{').unwrap_or(0)..text.trim_end().len();
        style.append(&mut text, whole, 1, "scripts", "{}");
    }
    for (name, command) in SCRIPTS {
        let Some(scripts) = scripts_range(&text)? else { break };
        if !serde_json::from_str::<Value>(&text[scripts.clone()]).is_ok_and(|scripts| scripts.get(name).is_some()) {
            style.append(&mut text, scripts, 2, name, &format!("\"{command}\""));
        }
    }
    Ok(text)
}

fn scripts_range(text: &str) -> Result<Option<Range<usize>>, UsageError> {
    let wrong = |message: String| UsageError::new(message).with_help("mend it, then run `guardlint init` again");
    let members: HashMap<String, &RawValue> = serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
        .map_err(|error| wrong(format!("package.json:{}: {error}", error.line().max(1))))?;
    let Some(scripts) = members.get("scripts").map(|raw| raw.get()) else { return Ok(None) };
    let start = scripts.as_ptr().addr() - text.as_ptr().addr();
    if !scripts.starts_with('{') {
        let line = text[..start].lines().count();
        return Err(wrong(format!("package.json:{line}: \"scripts\" is not an object")));
    }
    Ok(Some(start..start + scripts.len()))
}

/// How the file lays out the members of its top object.
struct Style {
    /// Empty in a file that has them on one line.
    line_end: &'static str,
    indent: String,
    colon: &'static str,
}

impl Style {
    fn of(text: &str) -> Self {
        let inside = text.split_once('{').map_or("", |(_, inside)| inside);
        let colon = if text.contains("\":") && !text.contains("\": ") { ":" } else { ": " };
        let line_end = ["\r\n", "\n", "\r"].into_iter().find(|end| text.contains(end)).unwrap_or("\n");
        if inside.trim() == "}" {
            return Self { line_end, indent: "  ".into(), colon };
        }
        match leading_space(inside).rsplit_once(line_end) {
            Some((_, indent)) => Self { line_end, indent: indent.into(), colon },
            None => Self { line_end: "", indent: String::new(), colon },
        }
    }

    fn new_line(&self, depth: usize) -> String {
        format!("{}{}", self.line_end, self.indent.repeat(depth))
    }

    /// Adds a member to the end of the object at `object`, whose members are `depth` levels deep.
    fn append(&self, text: &mut String, object: Range<usize>, depth: usize, key: &str, value: &str) {
        let inside = object.start + 1..object.end - 1;
        let members = text[inside.clone()].trim_end();
        let member = format!("\"{key}\"{}{value}", self.colon);
        if members.is_empty() {
            text.replace_range(inside, &format!("{}{member}{}", self.new_line(depth), self.new_line(depth - 1)));
        } else {
            let before = leading_space(members);
            let before = before.rfind(self.line_end).map_or(before, |last_line| &before[last_line..]);
            let separator = if before.is_empty() { &self.colon[1..] } else { before };
            let (at, addition) = (inside.start + members.len(), format!(",{separator}{member}"));
            text.insert_str(at, &addition);
        }
    }
}

fn leading_space(text: &str) -> &str {
    &text[..text.len() - text.trim_start().len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `C` and `L` stand for our two scripts, with `:` as the file has it.
    fn check(before: &str, after: &str, colon: &str) {
        let [check, list] = SCRIPTS.map(|(name, command)| format!("\"{name}\"{colon}\"{command}\""));
        let after = after.replace('C', &check).replace('L', &list);
        assert_eq!(with_scripts(before).unwrap(), after);
        assert_eq!(with_scripts(&after).unwrap(), after);
    }

    #[test]
    fn the_layout_of_the_file_is_kept() {
        check(
            "\u{FEFF}{\r\n\t\"scripts\": {\r\n\t\t\"a\": \"}\\u00e9\"\r\n\t},\r\n\t\"x\": [1,  2.0]\r\n}",
            "\u{FEFF}{\r\n\t\"scripts\": {\r\n\t\t\"a\": \"}\\u00e9\",\r\n\t\tC,\r\n\t\tL\r\n\t},\r\n\t\"x\": [1,  2.0]\r\n}",
            ": ",
        );
        check(r#"{"scripts":{"a":"b"}}"#, r#"{"scripts":{"a":"b",C,L}}"#, ":");
        check(r#"{ "scripts": { "a": "b" } }"#, r#"{ "scripts": { "a": "b", C, L } }"#, ": ");
    }

    #[test]
    fn scripts_are_made_where_there_are_none() {
        check(
            "{\n    \"x\": {\"scripts\": {}}\n}\n",
            "{\n    \"x\": {\"scripts\": {}},\n    \"scripts\": {\n        C,\n        L\n    }\n}\n",
            ": ",
        );
        check("{}\n", "{\n  \"scripts\": {\n    C,\n    L\n  }\n}\n", ": ");
    }

    #[test]
    fn a_script_of_the_same_name_stays() {
        check(r#"{"scripts":{"browser-gates":"mine"}}"#, r#"{"scripts":{"browser-gates":"mine",C}}"#, ":");
    }

    #[test]
    fn what_is_no_manifest_is_an_error_with_its_line() {
        for (text, line) in [("{\n\"a\": 1,\n}", 3), ("[]", 1), ("", 1), ("{\n\"scripts\": []}", 2)] {
            assert!(with_scripts(text).unwrap_err().message.starts_with(&format!("package.json:{line}: ")), "{text}");
        }
    }
}
