//! Declared settings, and which transactions bring them to nodes.
//!
//! This knows files, sysctls and units. A distribution adds its own files to an [`Editor`], and
//! says by [`HealthCheck`]s what must work afterwards.

mod containerd_keys;
mod editor;
mod found;
mod guards;
mod rollout;

pub use editor::{Editor, OwnedFile, Proposed, changed_lines};
pub use found::{Found, has_open_transaction, new_files, sections};
pub use guards::{check_encryption, loses_keys, requests_certificate};
pub use rollout::{announce, gated, plan, seed};

pub use crate::transaction::{Edit, HealthCheck, Rollout, Transaction, UNDO_DELAY, Write};
