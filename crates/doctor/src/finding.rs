//! One thing that is wrong, with its evidence and its fix.

pub(crate) use hullwright_facts::quote;
use hullwright_facts::{Mention, Origin};
use serde::Serialize;

use crate::Cure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl std::fmt::Display for Severity {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub subject: String,
    pub summary: String,
    pub evidence: Vec<Evidence>,
    pub fix: Fix,
    /// The node it is about, if any.
    #[serde(skip)]
    pub node: Option<String>,
    /// The rules whose findings were folded into this one as its symptoms.
    #[serde(skip)]
    pub explains: Vec<&'static str>,
    /// Present exactly when `fix.automatic` is true.
    #[serde(skip)]
    pub cure: Option<Cure>,
    #[serde(skip)]
    pub(crate) incidental: bool,
    /// No other finding accounts for it, whatever its rule follows from.
    #[serde(skip)]
    pub(crate) stands_alone: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Evidence {
    pub source: String,
    pub line: Option<usize>,
    pub text: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Fix {
    pub text: String,
    /// For a person to run, on the finding's node unless they use kubectl.
    pub commands: Vec<String>,
    pub automatic: bool,
}

impl Finding {
    /// A finding about something other than a machine.
    pub(crate) fn about(subject: impl Into<String>, summary: impl Into<String>) -> Self {
        let subject = Some(subject.into())
            .filter(|subject| !subject.is_empty())
            .unwrap_or_else(|| "cluster".into());
        let (evidence, explains) = Default::default();
        Self {
            rule: "",
            severity: Severity::Error,
            subject,
            summary: summary.into(),
            evidence,
            fix: Fix::default(),
            node: None,
            explains,
            cure: None,
            incidental: false,
            stands_alone: false,
        }
    }

    /// A finding about a machine, whose name is empty if unknown.
    pub(crate) fn on(host: &str, summary: impl Into<String>) -> Self {
        let node = (!host.is_empty()).then(|| host.to_owned());
        Self { node, ..Self::about(if host.is_empty() { "node" } else { host }, summary) }
    }

    /// A finding about the machine that printed a line.
    pub(crate) fn from_line(mention: &Mention, summary: impl Into<String>) -> Self {
        Self::on(&mention.host, summary).evidence([&mention.origin])
    }

    pub(crate) fn evidence<'a>(mut self, origins: impl IntoIterator<Item = &'a Origin>) -> Self {
        let quoted = origins.into_iter().filter(|origin| !origin.text.is_empty()).take(4);
        self.evidence.extend(quoted.map(|origin| Evidence {
            source: origin.source.to_string(),
            line: origin.line,
            text: origin.text.clone(),
        }));
        self
    }

    pub(crate) fn at_most(mut self, severity: Severity) -> Self {
        self.severity = self.severity.max(severity);
        self
    }

    /// True, but unlikely to be why someone pasted the text, so it yields to its peers.
    pub(crate) fn incidental(mut self, incidental: bool) -> Self {
        self.incidental = incidental;
        self
    }

    /// Replaces the rule's general cure with one for this case.
    pub(crate) fn advice(mut self, text: impl Into<String>) -> Self {
        self.fix.text = text.into();
        self
    }

    /// Suggests a command. Names from the input must have gone through [`quote`].
    pub(crate) fn run(mut self, command: impl Into<String>) -> Self {
        self.fix.commands.push(command.into());
        self
    }

    pub(crate) fn cure(mut self, cure: Option<Cure>) -> Self {
        self.fix.automatic = cure.is_some();
        self.cure = cure;
        self
    }
}

/// The name as a shell word, or a placeholder if the input did not give it.
pub(crate) fn quote_or(name: &str, placeholder: &str) -> String {
    if name.is_empty() { placeholder.to_owned() } else { quote(name) }
}
