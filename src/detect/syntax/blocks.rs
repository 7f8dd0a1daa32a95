//! The script blocks of Vue, Svelte and Astro files.

use super::language::Grammar;
use super::outline::Outline;
use crate::model::{Span, limits};

/// The spans that hold code, and the grammar that reads them all.
pub fn script_blocks(text: &str, astro: bool) -> (Vec<Span>, Grammar) {
    let lower = text.to_ascii_lowercase();
    let mut blocks = Vec::new();
    let mut grammar = if astro { Grammar::TypeScript } else { Grammar::JavaScript };
    let mut at = 0;
    if let Some(block) = front_matter(text).filter(|_| astro) {
        blocks.push(block);
        at = block.end as usize;
    }
    let last_comment_end = lower.rfind("-->").unwrap_or(0);
    while let Some(open) = lower[at..].find('<').map(|found| at + found) {
        let rest = &lower[open..];
        at = open + 1;
        let comment = rest.strip_prefix("<!--").filter(|_| open < last_comment_end);
        if let Some(length) = comment.and_then(|comment| comment.find("-->")) {
            at = open + "<!--".len() + length;
            continue;
        }
        let ends_name = |after: &&str| after.starts_with(|c: char| c.is_ascii_whitespace() || c == '>');
        let Some(after_name) = rest.strip_prefix("<script").filter(ends_name) else { continue };
        let Some(length) = tag_length(after_name) else { continue };
        let attributes = &after_name[..length];
        let start = open + "<script".len() + length + 1;
        at = start;
        if attributes.ends_with('/') {
            continue;
        }
        at = lower[start..].find("</script").map_or(text.len(), |found| start + found);
        let kind = attribute(attributes, "type").filter(|kind| !kind.is_empty()).unwrap_or("module");
        if !["module", "script", "babel", "jsx", "partytown"].iter().any(|code| kind.contains(code)) {
            continue;
        }
        match attribute(attributes, "lang").or(kind.rsplit('/').next()) {
            Some("tsx") => grammar = Grammar::Tsx,
            Some("ts" | "typescript") if grammar == Grammar::JavaScript => grammar = Grammar::TypeScript,
            _ => {}
        }
        blocks.push(Span::new(start, at));
    }
    (blocks, grammar)
}

/// Whether code stands at the end of some markup: between braces, or in Vue between double ones or in a directive's value.
pub fn is_in_expression(before: &str, is_vue: bool) -> bool {
    let is_open = |open: &str, close: &str| before.rfind(open) > before.rfind(close);
    let is_in_string = |code: &str| ['`', '\'', '"'].iter().any(|&quote| code.matches(quote).count() % 2 == 1);
    let code = if !is_vue {
        let mut depth = 0;
        let open = before.rfind(|c| {
            depth += i32::from(c == '}') - i32::from(c == '{');
            depth < 0
        });
        open.map(|open| &before[open..])
    } else if is_open("{{", "}}") {
        before.rsplit("{{").next()
    } else {
        let value = |quote: &str| {
            let (tag, value) = before.rsplit_once(&format!("={quote}"))?;
            let name = tag.rsplit(char::is_whitespace).next()?;
            (!value.contains(quote) && (name.starts_with(['@', ':', '#']) || name.starts_with("v-"))).then_some(value)
        };
        value("\"").or_else(|| value("'"))
    };
    !is_open("<!--", "-->") && code.is_some_and(|code| !is_in_string(code))
}

fn front_matter(text: &str) -> Option<Span> {
    let start = text.len() - text.trim_start().strip_prefix("---")?.len();
    let fences = text[start..].match_indices("---").map(|(found, _)| start + found);
    let fences: Vec<usize> = fences.filter(|&at| text[..at].ends_with(['\n', '\r'])).take(limits::FENCES).collect();
    // A fence in a template literal or a comment does not close the block.
    let closes = |&&at: &&usize| Outline::new(&text[start..at], Grammar::TypeScript).is_some();
    Some(Span::new(start, fences.iter().find(closes).or(fences.first()).map_or(text.len(), |&at| at)))
}

/// The offset of the `>` that ends a tag. One in a quoted value, as in `generic="T extends A<B>"`, does not.
fn tag_length(attributes: &str) -> Option<usize> {
    let mut quote = None;
    let mut last = b' ';
    attributes.bytes().take(limits::LOOKAHEAD_BYTES).position(|byte| {
        match quote {
            None if last == b'=' && matches!(byte, b'"' | b'\'') => quote = Some(byte),
            Some(open) if open == byte => quote = None,
            _ => {}
        }
        last = if byte.is_ascii_whitespace() { last } else { byte };
        quote.is_none() && byte == b'>'
    })
}

fn attribute<'a>(attributes: &'a str, name: &str) -> Option<&'a str> {
    let value = attributes.split_ascii_whitespace().find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
    Some(value.trim_matches(['"', '\'']))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(text: &str, astro: bool) -> Vec<&str> {
        script_blocks(text, astro).0.into_iter().map(|span| &text[span.range()]).collect()
    }

    #[test]
    fn only_live_script_blocks_are_code() {
        let text = "<!-- <script>a</script> --><SCRIPT generic=\"T<U>\">b</SCRIPT><script type='application/json'>c\
                    </script><script src=x /><script-like>d</script-like><script>e";
        assert_eq!(code(text, false), ["b", "e"]);
        assert_eq!(code("---\na --- b\n---\n<script>c</script>", true), ["\na --- b\n", "c"]);
    }

    #[test]
    fn odd_markup_hides_no_code() {
        assert_eq!(
            code("<script type=\"\">a</script><script it's>b</script><script x='><script>c", false),
            ["a", "b", "c"]
        );
        assert_eq!(code("---\na = `\n---\n`\n---\n<p>", true), ["\na = `\n---\n`\n"]);
        assert_eq!(script_blocks("<script type='text/typescript'>", false).1, Grammar::TypeScript);
    }
}
