//! What is known about a cluster, and the readers that learn it.
//!
//! A [`Collector`] takes pasted text, probe readouts and API pages, and makes [`Facts`] of them.
//! Nothing here opens a file, a socket or a process, or asks the time: callers hand in the bytes.

#[macro_use]
mod strings;

mod call;
pub mod cluster;
mod collector;
mod complaint;
mod fact;
mod facts;
pub mod folder;
pub mod health;
pub mod infra;
mod kubelet_flags;
mod mention;
pub mod node;
mod paste;
pub mod probe;
mod proposed_config;
mod searcher;
pub mod security;
mod seen;
mod text;
mod watchlist;

pub use call::{Call, Failure, Program, Target};
pub use collector::{API_LISTS, ApiError, ApiList, Collector, LogRequest, SECURITY_LISTS};
pub use complaint::{Complaint, Level, Shape};
pub use fact::{Fact, Origin, Unseen};
pub use facts::{Api, Facts};
pub use kubelet_flags::REMOVED_KUBELET_FLAGS;
pub use mention::{Mention, Sign};
pub use node::NodeFacts;
pub use proposed_config::ProposedConfig;
pub use seen::{Seen, Why};
pub use strings::{Regex, StrExt, quote, same_host};
pub use text::parse_time;
pub use watchlist::Watchlist;
