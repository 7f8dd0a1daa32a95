//! The QA document: a section for the headless results, and one for the browser's.
//!
//! A run owns the `Status:` line and the lines that carry its mark, and nothing else. So people may write
//! anywhere, between those lines too. The work is done on bytes, which keeps text in any ASCII-based encoding.

use std::ops::Range;

use super::{duration, plain_output, remarks, symbol, word};
use crate::model::Outcome;
use crate::report::output::escape;
use crate::runner::{GateResult, QA_LINE_MARK, Run, Verdict};

const TITLE: &str = "# QA report\n";
const HEADLESS: &str = "## Headless Gates";
const SMOKE: &str = "## Browser-Level Smoke";
const STATUS: &str = "Status:";
/// How much of the end of a failure's output is quoted.
const QUOTED_LINES: usize = 10;
const QUOTED_CHARS: usize = 200;

type Lines = Vec<Vec<u8>>;

struct Section {
    heading: &'static str,
    /// Only the browser's section has one, so that a search for `Status:` cannot find the wrong verdict.
    status: Option<Verdict>,
    /// Lines of a list.
    items: Vec<String>,
}

/// `document` with this run's results in it. It is empty for a new one.
pub fn update(document: &[u8], run: &Run, hand_over: Option<&str>) -> Vec<u8> {
    let (browser, headless) = run.browser_and_headless();
    let mut smoke = items(&browser, "browser");
    smoke.extend(hand_over.map(|command| format!("- Hand this to the browser seat: {}", code_span(command))));
    let sections = [
        Section { heading: HEADLESS, status: None, items: items(&headless, "headless") },
        Section { heading: SMOKE, status: Some(Verdict::of(browser)), items: smoke },
    ];
    rewrite(document, &sections)
}

fn items(gates: &[&GateResult], kind: &str) -> Vec<String> {
    if gates.is_empty() {
        return vec![format!("- No {kind} gate was selected.")];
    }
    gates.iter().flat_map(|gate| std::iter::once(gate_item(gate)).chain(quoted_failure(gate))).collect()
}

fn gate_item(gate: &GateResult) -> String {
    let time = if gate.attempts > 0 { format!(", {}", duration(gate.ms)) } else { String::new() };
    let remarks = Some(remarks(gate)).filter(|text| !text.is_empty()).map(|text| format!(": {}", markdown(&text)));
    let (mark, id) = (symbol(gate.outcome), markdown(&gate.id));
    format!("- {mark} {id}: {}{time}{}", word(gate.outcome), remarks.unwrap_or_default())
}

fn quoted_failure(gate: &GateResult) -> Vec<String> {
    let output = if gate.outcome == Outcome::Fail { plain_output(gate) } else { String::new() };
    let lines: Vec<&str> = output.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let quote = |line: &&str| format!("  - │ {}", markdown(&line.chars().take(QUOTED_CHARS).collect::<String>()));
    lines[lines.len().saturating_sub(QUOTED_LINES)..].iter().map(quote).collect()
}

fn rewrite(document: &[u8], sections: &[Section]) -> Vec<u8> {
    let bom = if document.starts_with("\u{FEFF}".as_bytes()) { 3 } else { 0 };
    let text = if document[bom..].trim_ascii().is_empty() { TITLE.as_bytes() } else { &document[bom..] };
    let mut lines: Lines = text.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect();
    let line_end = if lines[0].ends_with(b"\r\n") { "\r\n" } else { "\n" };
    let line = |text: &str| format!("{text}{line_end}").into_bytes();
    if let Some(last) = lines.last_mut().filter(|last| !last.ends_with(b"\n")) {
        last.extend(line(""));
    }

    for Section { heading, status, items } in sections {
        let body = find_body(&lines, heading).unwrap_or_else(|| {
            lines.extend(lines.last().is_some_and(|last| !is_blank(last)).then(|| line("")));
            lines.push(line(heading));
            lines.len()..lines.len()
        });
        let mut new = Lines::from_iter(status.map(|verdict| line(&format!("{STATUS} {verdict}"))));
        new.push(line(""));
        new.extend(items.iter().map(|item| line(&format!("{item} {QA_LINE_MARK}"))));
        let kept = written_by_people(&lines[body.clone()], status.is_some());
        new.extend((!kept.is_empty() || body.end < lines.len()).then(|| line("")));
        lines.splice(body, new.into_iter().chain(kept));
    }
    [&document[..bom], &lines.concat()].concat()
}

/// The lines under `heading`, up to the next heading of its rank or above.
fn find_body(lines: &Lines, heading: &str) -> Option<Range<usize>> {
    let mut headings = outside_code(lines).filter(|&at| lines[at].starts_with(b"# ") || lines[at].starts_with(b"## "));
    let start = headings.find(|&at| lines[at].trim_ascii_end() == heading.as_bytes())?;
    Some(start + 1..headings.next().unwrap_or(lines.len()))
}

/// The indices of the lines that are in no fenced block. A fence that is never closed opens none.
fn outside_code(lines: &[Vec<u8>]) -> impl Iterator<Item = usize> {
    let fence = |line: &[u8]| {
        let line = line.trim_ascii();
        let length = line.iter().take_while(|&byte| b"`~".contains(byte) && *byte == line[0]).count();
        (length >= 3).then(|| (line[0], length, length == line.len()))
    };
    let mut next = 0;
    (0..lines.len()).filter(move |&at| {
        if let Some((sign, length, _)) = fence(&lines[at]).filter(|_| at >= next) {
            let closes = |line: &Vec<u8>| fence(line).is_some_and(|(s, l, bare)| s == sign && l >= length && bare);
            next = lines[at + 1..].iter().position(closes).map_or(next, |offset| at + offset + 2);
        }
        at >= next
    })
}

/// A section's body without what a run wrote. What was typed at the end of such a line is kept on a line of its own.
fn written_by_people(body: &[Vec<u8>], has_status: bool) -> Lines {
    let first = body.iter().position(|line| !is_blank(line)).filter(|_| has_status);
    let mut kept: Vec<Option<Vec<u8>>> = body.iter().cloned().map(Some).collect();
    for at in outside_code(body) {
        let rest = if Some(at) == first { after_status(&body[at]) } else { None }.or_else(|| after_mark(&body[at]));
        if let Some(rest) = rest {
            kept[at] = (!is_blank(rest)).then(|| rest.trim_ascii_start().to_vec());
        }
    }
    kept.into_iter().flatten().skip_while(|line| is_blank(line)).collect()
}

fn after_status(line: &[u8]) -> Option<&[u8]> {
    let value = line.strip_prefix(STATUS.as_bytes())?.trim_ascii_start();
    let verdicts = [Verdict::Complete, Verdict::Failed, Verdict::Blocked];
    Some(verdicts.iter().find_map(|verdict| value.strip_prefix(verdict.to_string().as_bytes())).unwrap_or(value))
}

fn after_mark(line: &[u8]) -> Option<&[u8]> {
    let at = memchr::memmem::rfind(
        Some(line).filter(|line| line.trim_ascii_start().starts_with(b"- "))?,
        QA_LINE_MARK.as_bytes(),
    )?;
    Some(&line[at + QA_LINE_MARK.len()..])
}

fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii().is_empty()
}

/// Text for the middle of a line, where it can start no link, tag, comment or emphasis, nor be taken for a heading or a
/// status by a plain search.
fn markdown(text: &str) -> String {
    let chars: Vec<char> = escape(text).chars().collect();
    let in_a_word =
        |at: usize| [at.wrapping_sub(1), at + 1].iter().all(|&i| chars.get(i).is_some_and(|c| c.is_alphanumeric()));
    let spell = |(at, &c): (usize, &char)| match c {
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '_' if in_a_word(at) => c.to_string(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => format!("\\{c}"),
        '#' if chars.get(at + 1).is_some_and(|&next| next == '#' || next == ' ') => "\\#".to_owned(),
        _ => c.to_string(),
    };
    chars.iter().enumerate().map(spell).collect::<String>().replace(STATUS, "Status&#58;")
}

/// A command to copy. One that holds markup is shown as escaped text, which looks the same once it is rendered.
fn code_span(command: &str) -> String {
    if command.contains(['`', '<', '>']) || command.contains(STATUS) || command.contains(SMOKE) {
        markdown(command)
    } else {
        format!("`{}`", escape(command))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn smoke(document: &[u8], verdict: Verdict) -> Vec<u8> {
        let sections = [Section { heading: SMOKE, status: Some(verdict), items: vec![format!("- gate {verdict}")] }];
        let updated = rewrite(document, &sections);
        assert_eq!(rewrite(&updated, &sections), updated, "a second update must change nothing");
        updated
    }

    fn complete(document: &str) -> String {
        String::from_utf8(smoke(document.as_bytes(), Verdict::Complete)).unwrap()
    }

    const SECTION: &str = "## Browser-Level Smoke\nStatus: COMPLETE\n\n- gate COMPLETE <!-- guardlint -->\n";

    #[test]
    fn text_stays_wherever_it_was_added() {
        let blocked = String::from_utf8(smoke(b"Intro", Verdict::Blocked)).unwrap();
        let edited =
            blocked.replace("Status: BLOCKED\n", "Status: BLOCKED (asked)\nunder\n").replace("-->", "--> after");
        assert_eq!(
            complete(&(edited + "### Sub\nend\n\n## Notes\nStatus: mine\n")),
            format!("Intro\n\n{SECTION}\n(asked)\nunder\n\nafter\n### Sub\nend\n\n## Notes\nStatus: mine\n")
        );
    }

    #[test]
    fn a_section_quoted_in_a_code_block_is_left_alone() {
        let quoted = "````\n```\n## Browser-Level Smoke\nStatus: BLOCKED\n````\n";
        assert_eq!(complete(quoted), format!("{quoted}\n{SECTION}"));
        assert_eq!(complete(&format!("{SECTION}\n```\n- old {QA_LINE_MARK}\n```\n")).matches("- old").count(), 1);
        assert_eq!(complete("```\nnever closed\n"), format!("```\nnever closed\n\n{SECTION}"));
    }

    #[test]
    fn line_ends_a_bom_and_foreign_bytes_stay() {
        let expected = format!("\u{FEFF}{SECTION}").replace('\n', "\r\n");
        assert_eq!(complete("\u{FEFF}## Browser-Level Smoke\r\n\r\nStatus: FAILED\r\n"), expected);
        assert!(smoke(b"caf\xe9\n", Verdict::Failed).starts_with(b"caf\xe9\n"));
    }

    #[test]
    fn names_stay_text() {
        assert_eq!(markdown("a_b _c_ <!-- [x](y)\n# z"), "a_b \\_c\\_ &lt;!-- \\[x\\](y)\\\\n\\# z");
        assert_eq!(markdown("web#a ## Status: OK"), "web#a \\#\\# Status&#58; OK");
    }
}
