//! The words of a stretch of code. They say that a name is mentioned, and nothing of what is done with it.

use super::outline::Outline;
use super::scan::{is_word_byte, wide_space, word_length};
use crate::model::Span;

#[derive(Clone, Copy)]
pub struct Word<'t> {
    pub text: &'t str,
    pub at: u32,
    /// It follows the dot of `object.word`, so it is no variable.
    pub is_property: bool,
}

/// Every word outside comments and sentences. Keywords, numbers and short strings are among them, which does no harm.
pub struct Words<'t> {
    text: &'t str,
    at: usize,
    end: usize,
    prose: &'t [Span],
}

impl<'t> Words<'t> {
    pub(super) fn new(text: &'t str, outline: Option<&'t Outline>, span: Span) -> Self {
        let prose = outline.map_or(&[][..], |outline| outline.prose_from(span.start));
        Self { text, at: span.start as usize, end: text.len().min(span.end as usize), prose }
    }
}

fn may_be_in_word(byte: u8) -> bool {
    is_word_byte(byte) || !byte.is_ascii()
}

impl<'t> Iterator for Words<'t> {
    type Item = Word<'t>;

    #[inline]
    fn next(&mut self) -> Option<Word<'t>> {
        let bytes = self.text.as_bytes();
        while self.at < self.end {
            let code_end = self.prose.first().map_or(self.end, |prose| self.end.min(prose.start as usize));
            let code = bytes.get(self.at..code_end).unwrap_or_default();
            let start = self.at + code.iter().position(|&byte| may_be_in_word(byte)).unwrap_or(code.len());
            let rest = bytes.get(start..code_end).unwrap_or_default();
            let (length, is_ascii) = word_length(rest);
            let mut word = &rest[..length];
            // Other scripts have spaces of their own.
            if !is_ascii && let Some(space) = (0..word.len()).find(|&at| wide_space(&word[at..]) > 0) {
                if space == 0 {
                    self.at = start + wide_space(word);
                    continue;
                }
                word = &word[..space];
            }
            self.at = start + word.len();
            if self.at > start {
                let is_property = bytes[..start].ends_with(b".") && !bytes[..start].ends_with(b"..");
                return Some(Word { text: self.text.get(start..self.at)?, at: start as u32, is_property });
            }
            let (prose, rest) = self.prose.split_first()?;
            (self.at, self.prose) = (self.at.max(prose.end as usize), rest);
        }
        None
    }
}
