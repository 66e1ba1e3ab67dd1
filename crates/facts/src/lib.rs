//! What is known about a cluster, and the readers that learn it.
//!
//! A [`Collector`] takes pasted text, probe readouts and API pages, and makes [`Facts`] of them.
//! Nothing here opens a file, a socket or a process, or asks the time: callers hand in the bytes.

/// A regular expression compiled on first use, so that a short paste pays for few of them.
#[doc(hidden)]
#[macro_export]
macro_rules! pattern {
    ($source:literal) => {{
        static COMPILED: std::sync::LazyLock<$crate::Regex> =
            std::sync::LazyLock::new(|| $crate::Regex::new($source).expect("a valid pattern"));
        &*COMPILED
    }};
}

pub mod cluster;
mod collector;
mod fact;
mod facts;
pub mod health;
pub mod infra;
mod mention;
pub mod node;
pub mod probe;
mod proposal;
mod seen;
mod text;

pub use cluster::api::{API_LISTS, ApiError, ApiList, LogRequest};
pub use collector::Collector;
pub use fact::{Fact, Origin};
pub use facts::{Api, Facts, Unseen, same_host};
pub use mention::{Mention, Sign, Watchlist};
pub use node::NodeFacts;
pub use proposal::ProposedConfig;
#[doc(hidden)]
pub use regex_lite::Regex;
pub use seen::{Seen, Why};
pub use text::time::parse_time;

/// Makes any text one shell word.
pub fn quote(text: &str) -> String {
    let is_plain =
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
