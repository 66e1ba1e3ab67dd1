//! Takes secrets out of text, however other programs have quoted or encoded them.
//!
//! There are too many ways to write a secret to list them. So the text is decoded instead, in
//! every way and then again, and a secret that shows in any reading is masked where it came from.

mod reading;

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use reading::Reading;
use serde_json::Value;

pub const MASK: &str = "[secret]";
/// Masking anything shorter would garble unrelated text, and so give it away.
const SHORTEST: usize = 4;
/// Anything shorter is masked only where it is a word by itself.
const SHORTEST_WITHIN_A_WORD: usize = 6;
/// How many encodings may lie over one another.
const DEPTH: usize = 5;
const ELLIPSES: [&str; 2] = ["…", "..."];

#[derive(Default)]
pub struct Mask {
    sought: BTreeSet<Vec<u8>>,
    finder: Option<AhoCorasick>,
}

impl Mask {
    pub const fn new() -> Self {
        Self { sought: BTreeSet::new(), finder: None }
    }

    pub fn add(&mut self, secret: &str) {
        self.add_all(&[secret]);
    }

    pub fn add_all(&mut self, secrets: &[impl AsRef<str>]) {
        let before = self.sought.len();
        secrets.iter().for_each(|secret| self.seek(secret.as_ref()));
        if self.sought.len() > before {
            self.finder = Some(AhoCorasick::new(&self.sought).expect("a secret has at most 1 MiB"));
        }
    }

    fn seek(&mut self, secret: &str) {
        let whole = secret.trim_start_matches('\u{feff}').trim();
        let is_telling = |line: &&str| {
            line.len() >= SHORTEST_WITHIN_A_WORD && line.contains(char::is_alphanumeric)
        };
        let lines = whole.lines().map(str::trim).filter(is_telling);
        for part in lines.chain([whole]).chain(password_in_url(whole)) {
            let bare: Vec<_> = part.bytes().filter(|byte| !reading::is_quoting(*byte)).collect();
            self.sought.extend((bare.len() >= SHORTEST_WITHIN_A_WORD).then_some(bare));
            self.sought.extend((part.len() >= SHORTEST).then(|| part.into()));
        }
    }

    pub fn text(&self, text: &str) -> String {
        let Some(finder) = &self.finder else { return text.into() };
        let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
        let mut readings = vec![Reading::of(text)];
        for depth in 0..=DEPTH {
            for reading in std::mem::take(&mut readings) {
                self.find(finder, &reading, &mut found);
                self.find(finder, &reading.without_quoting(), &mut found);
                let deeper = if depth < DEPTH { reading.decoded() } else { Vec::new() };
                let is_new = |it: &Reading| it.bytes.len() >= SHORTEST && seen.insert(it.key());
                readings.extend(deeper.into_iter().filter(is_new));
            }
        }
        cover(text, found)
    }

    /// Masks each string, so that the document stays valid and keeps its keys.
    pub fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.json(field)),
            _ => {}
        }
    }

    fn find(&self, finder: &AhoCorasick, reading: &Reading, found: &mut Vec<Range<usize>>) {
        let bytes = &reading.bytes;
        let whole = finder.find_overlapping_iter(bytes).map(|it| it.range());
        let whole = whole.filter(|at| at.len() >= SHORTEST_WITHIN_A_WORD || reading.is_word(at));
        let cuts = (0..bytes.len()).filter(|at| matches!(bytes[*at], b'.' | 0xe2));
        let cuts =
            cuts.filter(|at| ELLIPSES.iter().any(|it| bytes[*at..].starts_with(it.as_bytes())));
        let begun = cuts.filter_map(|end| Some(self.begins_in(&bytes[..end])?..end));
        found.extend(whole.chain(begun).map(|at| reading.origin(&at)));
    }

    /// Where a secret begins, if the text was shortened in the middle of one.
    fn begins_in(&self, text: &[u8]) -> Option<usize> {
        const LONGEST_QUOTE: usize = 512;
        let last = text.len().checked_sub(SHORTEST_WITHIN_A_WORD)?;
        (text.len().saturating_sub(LONGEST_QUOTE)..=last).find(|start| {
            let begun = &text[*start..];
            self.sought.range(begun.to_vec()..).next().is_some_and(|it| it.starts_with(begun))
        })
    }
}

/// Programs that are given a proxy's address print its parts too.
fn password_in_url(url: &str) -> Option<&str> {
    let (login, _) = url.split_once("://")?.1.rsplit_once('@')?;
    Some(login.split_once(':')?.1).filter(|_| !url.contains(char::is_whitespace))
}

fn cover(text: &str, mut found: Vec<Range<usize>>) -> String {
    // Text may pass more than once.
    let masked = |at: &Range<usize>| {
        let starts = at.end.saturating_sub(MASK.len())..=at.start;
        starts.into_iter().any(|start| text.as_bytes()[start..].starts_with(MASK.as_bytes()))
    };
    found.retain(|at| !masked(at));
    found.sort_by_key(|at| at.start);
    let (mut covered, mut end) = (String::new(), None);
    for at in found {
        let start = text.floor_char_boundary(at.start);
        if end.is_none_or(|end| start > end) {
            covered.extend([&text[end.unwrap_or(0)..start], MASK]);
        }
        end = end.max(Some(text.ceil_char_boundary(at.end)));
    }
    covered + &text[end.unwrap_or(0)..]
}

#[cfg(test)]
mod tests;
