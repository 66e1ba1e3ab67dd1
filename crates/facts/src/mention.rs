//! Finds the lines that rules asked for, in one pass and bounded memory.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::Origin;
use crate::text::line::{Line, Role, flatten};

/// The ways one thing is worded.
///
/// Letter case, quotes, backslashes and runs of spaces do not matter, and ` * ` stands for any text.
#[derive(Debug)]
pub struct Sign {
    phrases: &'static [&'static str],
    unless: &'static [&'static str],
    roles: &'static [Role],
}

impl Sign {
    /// Matches what programs print, but not the commands that people type.
    pub const fn printed(phrases: &'static [&'static str]) -> Self {
        Self { phrases, unless: &[], roles: &[Role::Log, Role::Other] }
    }

    /// Also matches commands and scripts.
    pub const fn written(phrases: &'static [&'static str]) -> Self {
        Self { phrases, unless: &[], roles: &[Role::Log, Role::Other, Role::Command] }
    }

    /// Like [`Self::written`], for words so common in logs that keeping them there would cost time.
    pub const fn outside_logs(phrases: &'static [&'static str]) -> Self {
        Self { phrases, unless: &[], roles: &[Role::Other, Role::Command] }
    }

    /// Matches a typed command that printed nothing, or a `grep -c` that counted nothing.
    pub const fn silent(phrases: &'static [&'static str]) -> Self {
        Self { phrases, unless: &[], roles: &[Role::Silence] }
    }

    /// Passes over lines that hold any of these, given in lower case without quotes.
    pub const fn unless(mut self, words: &'static [&'static str]) -> Self {
        self.unless = words;
        self
    }
}

/// A line that bears a [`Sign`].
#[derive(Clone, Debug)]
pub struct Mention {
    pub origin: Origin,
    /// The line in lower case, with single spaces and no quotes or backslashes.
    pub plain: String,
    /// The machine it was printed on; empty if unknown.
    pub host: String,
    /// The object being described or whose log this is; empty if unknown.
    pub about: String,
    /// The command that printed it, flattened like `plain`; empty if unknown.
    pub command: String,
    /// It is itself a command, typed or in a script.
    pub typed: bool,
    /// It comes from a running node or API, not from pasted text.
    pub live: bool,
}

const KEPT_FIRST: usize = 8;
const KEPT_LAST: usize = 24;
const MOST_STREAMS: usize = 256;
const LONGEST_PLAIN: usize = 4000;
/// A quicker automaton costs milliseconds to build, which only a long log repays.
const BYTES_THAT_REPAY_A_DFA: usize = 1 << 19;

/// One sign's lines from one machine in one source, so that a flood crowds out no other's.
#[derive(Debug)]
struct Stream {
    source: Arc<str>,
    host: String,
    first: Vec<Mention>,
    last: VecDeque<Mention>,
}

#[derive(Debug)]
struct Phrase {
    sign: usize,
    parts: Vec<String>,
}

/// The signs to look for, compiled. Build one and keep it.
#[derive(Debug)]
pub struct Watchlist {
    signs: Vec<&'static Sign>,
    by_address: HashMap<usize, usize>,
    phrases: Vec<Phrase>,
    /// Both find each phrase's longest part.
    quick_to_build: OnceLock<AhoCorasick>,
    quick_to_run: OnceLock<AhoCorasick>,
}

impl Watchlist {
    pub fn new(wanted: impl IntoIterator<Item = &'static Sign>) -> Self {
        let (mut signs, mut by_address, mut phrases) = (Vec::new(), HashMap::new(), Vec::new());
        for sign in wanted {
            let at = signs.len();
            if *by_address.entry(std::ptr::from_ref(sign).addr()).or_insert(at) == at {
                signs.push(sign);
                let parts = |phrase: &str| phrase.split(" * ").map(flatten).collect();
                phrases.extend(
                    sign.phrases.iter().map(|phrase| Phrase { sign: at, parts: parts(phrase) }),
                );
            }
        }
        Self {
            signs,
            by_address,
            phrases,
            quick_to_build: OnceLock::new(),
            quick_to_run: OnceLock::new(),
        }
    }

    fn anchors(&self, scanned: usize) -> &AhoCorasick {
        let (cell, kind) = if scanned < BYTES_THAT_REPAY_A_DFA {
            (&self.quick_to_build, AhoCorasickKind::ContiguousNFA)
        } else {
            (&self.quick_to_run, AhoCorasickKind::DFA)
        };
        cell.get_or_init(|| {
            let longest = self
                .phrases
                .iter()
                .filter_map(|phrase| phrase.parts.iter().max_by_key(|part| part.len()));
            AhoCorasick::builder()
                .kind(Some(kind))
                .build(longest)
                .expect("the phrases are few and short")
        })
    }
}

#[derive(Debug, Default)]
pub(crate) struct Mentions {
    watchlist: Option<&'static Watchlist>,
    /// In the order of the watchlist's signs.
    streams: Vec<Vec<Stream>>,
    scanned: usize,
}

impl Mentions {
    pub fn watching(watchlist: &'static Watchlist) -> Self {
        Self {
            watchlist: Some(watchlist),
            streams: watchlist.signs.iter().map(|_| Vec::new()).collect(),
            scanned: 0,
        }
    }

    pub fn scan(&mut self, line: &Line) {
        self.scan_where(line, |_| true);
    }

    /// For two lines that were joined at `seam`: finds only the wordings that the break had cut.
    pub fn scan_seam(&mut self, line: &Line, seam: usize) {
        self.scan_where(line, |found| found.start < seam && found.end > seam + 1);
    }

    fn scan_where(&mut self, line: &Line, counts: impl Fn(Range<usize>) -> bool) {
        let Some(watchlist) = self.watchlist else { return };
        self.scanned += line.plain.len();
        let mut tried = Vec::new();
        let mut borne = Vec::new();
        for found in watchlist.anchors(self.scanned).find_overlapping_iter(line.plain) {
            let phrase = &watchlist.phrases[found.pattern()];
            let sign = watchlist.signs[phrase.sign];
            if !sign.roles.contains(&line.role)
                || !counts(found.range())
                || tried.contains(&found.pattern())
                || borne.contains(&phrase.sign)
            {
                continue;
            }
            tried.push(found.pattern());
            let in_order = phrase.parts.len() == 1
                || phrase
                    .parts
                    .iter()
                    .try_fold(line.plain, |rest, part| Some(rest.split_once(part.as_str())?.1))
                    .is_some();
            if in_order && !sign.unless.iter().any(|word| line.plain.contains(word)) {
                borne.push(phrase.sign);
                keep(&mut self.streams[phrase.sign], line, found.start());
            }
        }
    }

    pub fn of(&self, sign: &'static Sign) -> impl DoubleEndedIterator<Item = &Mention> {
        let at =
            self.watchlist.and_then(|list| list.by_address.get(&std::ptr::from_ref(sign).addr()));
        debug_assert!(at.is_some(), "no rule watches for {:?}", sign.phrases);
        at.into_iter()
            .flat_map(|&at| &self.streams[at])
            .flat_map(|stream| stream.first.iter().chain(&stream.last))
    }
}

fn keep(streams: &mut Vec<Stream>, line: &Line, found_at: usize) {
    let at = streams
        .iter()
        .rposition(|stream| stream.host == line.host && stream.source == *line.source);
    if at.is_none() {
        if streams.len() == MOST_STREAMS {
            return;
        }
        let (source, host) = (line.source.clone(), line.host.to_owned());
        streams.push(Stream { source, host, first: Vec::new(), last: VecDeque::new() });
    }
    let at = at.unwrap_or(streams.len() - 1);
    let stream = &mut streams[at];
    // Of a very long line, keep the part around the match.
    let skipped = if line.plain.len() > LONGEST_PLAIN {
        found_at.saturating_sub(LONGEST_PLAIN / 4)
    } else {
        0
    };
    let plain = &line.plain[line.plain.floor_char_boundary(skipped)..];
    let plain = &plain[..plain.floor_char_boundary(LONGEST_PLAIN)];
    let mention = Mention {
        origin: if skipped > 0 { line.origin().saying(plain) } else { line.origin() },
        plain: plain.to_owned(),
        host: line.host.to_owned(),
        about: line.about.to_owned(),
        command: line.command.to_owned(),
        typed: line.role == Role::Command,
        live: line.live,
    };
    if stream.first.len() < KEPT_FIRST {
        return stream.first.push(mention);
    }
    if stream.last.len() == KEPT_LAST {
        stream.last.pop_front();
    }
    stream.last.push_back(mention);
}
