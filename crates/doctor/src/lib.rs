//! Names why a cluster is broken, or what its next reboot will break.
//!
//! ```
//! let mut collector = hullwright_doctor::collector(jiff::Timestamp::UNIX_EPOCH);
//! collector.read_text("paste", &b"failed to run Kubelet: running with swap on is not supported"[..])?;
//! let report = hullwright_doctor::diagnose(&collector.finish());
//! assert_eq!(report.findings[0].rule, "swap-enabled");
//! # std::io::Result::Ok(())
//! ```

mod cure;
mod defaults;
mod diagnose;
mod explain;
mod finding;
mod mask;
mod present;
mod recognition;
mod recovery;
mod remark;
mod report;
mod rule;
mod rules;
mod superseded;
mod updating;

pub use cure::{ApiPatch, Cure, Edit, LineEdit};
pub use diagnose::{collector, diagnose, findings_of};
pub use explain::{UnknownRule, explain, is_symptom, list_rules, rule_ids, rule_reference};
pub use finding::{Evidence, Finding, Fix, Severity};
pub use hullwright_facts::Unseen;
pub use mask::mask;
pub use report::{Report, Verdict};
