//! The one error type: what went wrong, and what to try.

use std::fmt::Display;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// Bad usage or input. Nothing was changed.
    Usage,
    /// The work was tried, or found unsafe, and is not done.
    Failed,
    /// The API refused a request for lack of rights.
    Forbidden,
    /// A host showed another key than the one expected.
    HostKey,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<String>,
}

impl Error {
    pub fn failed(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Failed, message: message.into(), hint: None }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::failed(message).with_kind(ErrorKind::Usage)
    }

    /// For work that was found unsafe before any of it was done.
    pub fn refused(why: impl Display) -> Self {
        Self::failed(format!("{why}. Nothing was changed."))
    }

    /// For a refusal that comes once a run has done some of its work.
    #[must_use]
    pub fn after_changes(self) -> Self {
        let message = self.message.replace("Nothing was changed.", "The steps so far were done.");
        Self { message, ..self }
    }

    /// As [`Error::refused`], where the input is at fault.
    pub fn rejected(why: impl Display) -> Self {
        Self::refused(why).with_kind(ErrorKind::Usage)
    }

    #[must_use]
    pub fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Says what was being done when this went wrong.
    #[must_use]
    pub fn within(self, doing: impl Display) -> Self {
        Self { message: format!("{doing}: {}", self.message), ..self }
    }
}

/// Turns a library's error into ours, keeping its chain of causes.
pub trait Context<T> {
    fn context(self, what: impl Display) -> Result<T>;
}

impl<T, E: std::error::Error + 'static> Context<T> for Result<T, E> {
    fn context(self, what: impl Display) -> Result<T> {
        self.map_err(|error| {
            let error: &(dyn std::error::Error + 'static) = &error;
            if let Some(ours) = error.downcast_ref::<Error>() {
                return ours.clone().within(what);
            }
            let mut message = what.to_string();
            for cause in std::iter::successors(Some(error), |cause| cause.source()) {
                // Many libraries repeat their source in their own text.
                let cause = cause.to_string();
                if !message.contains(&cause) {
                    message = format!("{message}: {cause}");
                }
            }
            Error::failed(message)
        })
    }
}
