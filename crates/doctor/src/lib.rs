//! Names why a cluster is broken, or what its next reboot will break.
//!
//! `catalog` lists the rules as data, `checks` holds the code of those that need any, and `history`
//! tells a current error from an old one. `diagnose` runs them all and ranks the findings.
//! `benchmark` holds the security checks, which `audit` runs.
//!
//! ```
//! let mut collector = hullwright_doctor::collector(jiff::Timestamp::UNIX_EPOCH);
//! collector.read_text("paste", &b"failed to run Kubelet: running with swap on is not supported"[..])?;
//! let report = hullwright_doctor::diagnose(&collector.finish());
//! assert_eq!(report.findings[0].rule, "swap-enabled");
//! # std::io::Result::Ok(())
//! ```

mod auto_fix;
mod benchmark;
mod catalog;
mod checks;
mod diagnose;
mod explain;
mod finding;
mod history;
mod lookup;
mod mask;
mod report;

pub use auto_fix::{ApiPatch, AutoFix, Edit, LineEdit};
pub use benchmark::{Audit, CheckResult, Status, audit};
pub use diagnose::{collector, diagnose, findings_of};
pub use explain::{UnknownRule, explain, is_symptom, list_rules, rule_ids};
pub use finding::{Evidence, Finding, Fix, Severity};
pub use mask::mask;
pub use report::{Report, Verdict};
