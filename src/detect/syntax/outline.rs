//! Where the functions and statements of a file start and end, by a tokenizer some forty times faster than the parser.
//!
//! It only proposes cuts, and a cut text that does not parse cleanly is thrown away, so a wrong guess costs time and nothing
//! else. It also tells prose from code and lists the tokens of the top level, up to the first place where it had to guess. It
//! gives up on anything unbalanced.

use super::language::Grammar;
use super::tokenizer::{self, Parts, TopToken};
use crate::model::Span;

/// A function body that is shorter than this costs less to parse at once than to come back to.
const MIN_DEFERRED_BYTES: u32 = 48;

/// The fields are those of the tokenizer's `Parts`.
pub struct Outline {
    bodies: Box<[Span]>,
    prose: Box<[Span]>,
    top_level: Box<[TopToken]>,
    is_top_level_whole: bool,
    is_cut_short: bool,
}

impl Outline {
    pub fn new(text: &str, grammar: Grammar) -> Option<Self> {
        // It is kept to the end of the run, and a copy of a list has no room to spare.
        let Parts { bodies, prose, top_level, is_top_level_whole, is_cut_short, .. } = tokenizer::read(text, grammar)?;
        Some(Self {
            bodies: bodies[..].into(),
            prose: prose[..].into(),
            top_level: top_level[..].into(),
            is_top_level_whole,
            is_cut_short,
        })
    }

    /// Whether it knows where each function and statement of the text ends.
    pub fn can_cut(&self) -> bool {
        !self.is_cut_short
    }

    /// The tokens outside all brackets, and whether those reach to the end of the text.
    pub fn top_level(&self) -> (&[TopToken], bool) {
        (&self.top_level, self.is_top_level_whole)
    }

    /// The comments and sentences that end after an offset, in order.
    pub fn prose_from(&self, at: u32) -> &[Span] {
        &self.prose[self.prose.partition_point(|prose| prose.end <= at)..]
    }

    /// The outermost function bodies in `span` that are worth parsing later, but for the one that ends it.
    pub fn inner_bodies(&self, span: Span, is_function: bool) -> Vec<Span> {
        let mut rest = &self.bodies[self.bodies.partition_point(|body| body.start < span.start)..];
        let mut bodies = Vec::new();
        while let Some((&body, after)) = rest.split_first().filter(|(body, _)| body.start < span.end) {
            rest = after;
            if body.end + u32::from(is_function) < span.end && body.end - body.start >= MIN_DEFERRED_BYTES {
                bodies.push(body);
                rest = &after[after.partition_point(|inner| inner.start < body.end)..];
            }
        }
        bodies
    }

    /// False only where a word at `at` can be neither a name nor a key.
    pub fn may_be_code(&self, at: u32) -> bool {
        self.prose_from(at).first().is_none_or(|prose| at < prose.start)
    }
}

/// What is left of the text without the statements that touch none of the sorted `places`.
pub fn keep(text: &str, grammar: Grammar, places: &[Span]) -> Option<Vec<Span>> {
    let (mut pieces, mut kept_from, mut next, mut reach) = (Vec::new(), 0, 0, 0);
    for statement in tokenizer::read(text, grammar)?.statements {
        if statement.start < kept_from {
            continue;
        }
        while let Some(place) = places.get(next).filter(|place| place.start < statement.start) {
            (reach, next) = (reach.max(place.end), next + 1);
        }
        if reach <= statement.start && places.get(next).is_none_or(|place| place.start >= statement.end) {
            if statement.start > kept_from {
                pieces.push(Span { start: kept_from, end: statement.start });
            }
            kept_from = statement.end;
        }
    }
    pieces.push(Span::new(kept_from as usize, text.len()));
    Some(pieces)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(text: &str) -> Option<String> {
        let at = text.find("HIT").unwrap();
        let pieces = keep(text, Grammar::JavaScript, &[Span::new(at, at + 1)])?;
        Some(pieces.iter().map(|piece| text[piece.range()].trim()).collect::<Vec<_>>().join("…"))
    }

    #[test]
    fn statements_without_a_hit_are_cut_at_every_depth() {
        let text = "a(/}/, `${'}'}`)\nclass A { b() { c; } d() { e = {}; HIT({ f: 1 }); g() } }\nh()";
        assert_eq!(kept(text).unwrap(), "class A { b() {…} d() {…HIT({ f: 1 });…} }…");
    }

    #[test]
    fn only_the_outermost_function_bodies_can_wait() {
        let long = "work(); ".repeat(8);
        let text = format!("try {{ {long} }} catch (e) {{ {long} }}\nf(() => {{A(function () {{ {long} }})}})");
        let bodies = Outline::new(&text, Grammar::JavaScript).unwrap().inner_bodies(Span::new(0, text.len()), false);
        assert_eq!(bodies.iter().map(|body| &text[body.range()][..2]).collect::<Vec<_>>(), ["A("]);
    }

    fn may_be_code(text: &str) -> bool {
        Outline::new(text, Grammar::JavaScript).unwrap().may_be_code(text.find("HIT").unwrap() as u32)
    }

    #[test]
    fn comments_and_sentences_are_no_code() {
        for text in
            ["// HIT", "a(/* HIT */)", "a = 'a HIT'", "a = 'HIT(b)'", "a = `${b} HIT ${c}`", "a = (b) / 2 + 'a HIT'"]
        {
            assert!(!may_be_code(text), "{text}");
        }
    }

    #[test]
    fn keys_placeholders_and_all_after_a_doubtful_slash_may_be_code() {
        for text in ["a['HIT']", "`a ${HIT} b`", "Function('m', 'return import(HIT)')", "a\n/ `/; HIT; a\n/ `/"] {
            assert!(may_be_code(text), "{text}");
        }
    }

    #[test]
    fn it_gives_up_where_it_cannot_be_sure() {
        for text in ["HIT(", "HIT('a\n')", "HIT(]"] {
            assert_eq!(kept(text), None, "{text}");
        }
        assert!(!Outline::new("let a: <T>(b: T) => T", Grammar::Tsx).unwrap().can_cut());
    }

    #[test]
    fn statements_are_cut_in_and_around_jsx() {
        let text = "a(<p>it's</p>)\nb(<p c={() => { d(); HIT() }}>{e && <br/>}</p>)\nf()";
        assert_eq!(kept(text).unwrap(), "b(<p c={() => {…HIT() }}>{e && <br/>}</p>)…");
    }
}
