//! A fault in a cluster file, shown under the line that has it.

mod located;

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use hullwright_model::Error;
use located::span_of;
pub use located::{At, Text, refuse};
use serde_saphyr::{Error as YamlError, MessageFormatter, UserMessageFormatter};

pub const DEPTH_LIMIT: usize = 32;
pub const VALUE_LIMIT: usize = 50_000;

/// What other tools call our keys, in lower case.
const SYNONYMS: [(&str, &str); 10] = [
    ("replicas", "count"),
    ("kubernetesversion", "version"),
    ("nodes", "pools"),
    ("nodegroups", "pools"),
    ("ports", "provider"),
    ("extraportmappings", "ports"),
    ("containerport", "nodePort"),
    ("extramounts", "mounts"),
    ("containerpath", "nodePath"),
    ("podsubnet", "podCidr"),
];

pub type Checked<T> = Result<T, Problem>;

#[derive(Debug)]
pub struct Problem {
    title: String,
    /// The first is the fault; the rest are what it clashes with.
    marks: Vec<(Range<usize>, String)>,
    hint: String,
}

impl Problem {
    pub fn new(title: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { title: title.into(), marks: Vec::new(), hint: hint.into() }
    }

    /// Marks a value, unless it is a default and so stands nowhere.
    pub fn at<'a, T: 'a>(
        mut self,
        value: impl Into<Option<&'a At<T>>>,
        label: impl Into<String>,
    ) -> Self {
        self.marks.extend(value.into().map(|value| (value.span.clone(), label.into())));
        self
    }

    /// What came along when the text was copied from a page or a terminal, and spoils its YAML.
    pub fn of_pasting(text: &str) -> Option<Self> {
        let mut start = 0;
        text.split_inclusive('\n').find_map(|line| {
            let code = line.split('#').next().unwrap_or_default();
            let span = start..start + code.trim_end_matches(['\r', '\n']).chars().count();
            start += line.chars().count();
            let (title, hint) = match code {
                _ if code.starts_with("```") => {
                    ("this line is a Markdown fence, not YAML", "delete the fences")
                }
                _ if code.starts_with("$ ") => {
                    ("this line is a shell prompt, not YAML", "delete it")
                }
                _ if code.contains('\u{a0}') => {
                    ("this line has a non-breaking space", "type its spaces again")
                }
                _ => return None,
            };
            Some(Self { marks: vec![(span, String::new())], ..Self::new(title, hint) })
        })
    }

    pub fn into_error(self, path: &str, text: &str) -> Error {
        let marks = self.marks.iter().enumerate().map(|(index, (span, label))| {
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let byte =
                |position| text.char_indices().nth(position).map_or(text.len(), |(byte, _)| byte);
            let span = byte(span.start)..byte(span.end);
            kind.span(span).label((!label.is_empty()).then_some(label))
        });
        let shown = if self.marks.is_empty() {
            format!("{path}: {}", self.title)
        } else {
            let snippet = Snippet::source(text).path(path).annotations(marks);
            let report = Renderer::plain()
                .render(&[Level::ERROR.primary_title(&self.title).element(snippet)]);
            report.trim_start_matches("error: ").to_owned()
        };
        Error::usage(format!("{shown}\nNothing was changed.")).hint(self.hint)
    }
}

impl From<YamlError> for Problem {
    fn from(error: YamlError) -> Self {
        let mut problem = match error.original_error() {
            YamlError::SerdeUnknownField { field, expected, .. } => Self::new(
                format!("unknown key {}", quoted(field)),
                format!("{}the keys here are {}", suggestion(field, expected), expected.join(", ")),
            ),
            YamlError::SerdeMissingField { field, .. } => Self::new(
                format!("the key `{field}` is missing"),
                "add it; `hullwright init` writes a complete file",
            ),
            YamlError::DuplicateMappingKey { key, .. } => Self::new(
                format!("the key {} is given twice", quoted(key.as_deref().unwrap_or_default())),
                "keep one of the two",
            ),
            YamlError::NullIntoString { .. } => {
                Self::new("a value is missing", "write one after the colon")
            }
            YamlError::Unexpected { expected, .. } => {
                let wanted = match *expected {
                    shape if shape.contains("mapping") => "keys with values",
                    shape if shape.contains("sequence") => "a list",
                    _ => "a single value",
                };
                Self::new(
                    format!("expected {wanted} here"),
                    "compare with the file that `hullwright init` writes, and check the indentation",
                )
            }
            YamlError::Budget { .. }
            | YamlError::AliasReplayLimitExceeded { .. }
            | YamlError::AliasExpansionLimitExceeded { .. }
            | YamlError::AliasReplayStackDepthExceeded { .. } => Self::new(
                format!(
                    "the file is over the limit of {DEPTH_LIMIT} levels or {VALUE_LIMIT} values, with its aliases expanded"
                ),
                "write the values out, without aliases of aliases",
            ),
            other => Self::new(
                format!("cannot read this YAML: {}", UserMessageFormatter.format_message(other)),
                "check the indentation (spaces, not tabs), quotes and brackets around that line",
            ),
        };
        problem.marks.extend(error.location().and_then(span_of).map(|span| (span, String::new())));
        problem
    }
}

/// The user's text, short and with nothing that a terminal would obey.
pub fn quoted(text: &str) -> String {
    let short: String = text.chars().take(64).flat_map(char::escape_debug).collect();
    format!("`{short}{}`", if text.chars().nth(64).is_some() { "…" } else { "" })
}

/// The start of a hint that names the nearest known word, unless none is near.
fn suggestion(word: &str, known: &[&str]) -> String {
    let word: String = word.to_lowercase().chars().take(64).collect();
    let meant = SYNONYMS.iter().find(|(other, ours)| *other == word && known.contains(ours));
    let word = meant.map_or(word.clone(), |(_, ours)| ours.to_lowercase());
    let scored = known
        .iter()
        .map(|candidate| (strsim::jaro_winkler(&word, &candidate.to_lowercase()), candidate));
    let nearest = scored.filter(|(likeness, _)| *likeness > 0.8).max_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map(|(_, word)| format!("did you mean `{word}`? Otherwise, ")).unwrap_or_default()
}
