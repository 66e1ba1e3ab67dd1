//! `hullwright explain` and docs/rules.md, both made from the catalog.

use itertools::Itertools;

use crate::catalog::{self, Group, Kind, Rule};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "there is no rule `{asked}`; the nearest is `{nearest}`, and `hullwright explain` lists them all"
)]
pub struct UnknownRule {
    pub asked: String,
    pub nearest: &'static str,
}

pub fn rule_ids() -> impl Iterator<Item = &'static str> {
    catalog::rules().map(|rule| rule.id)
}

/// Whether the rule reports an effect that has several possible causes.
pub fn is_symptom(id: &str) -> bool {
    catalog::rules().any(|rule| rule.id == id && rule.kind == Kind::Symptom)
}

/// One rule's cause, evidence and fix.
pub fn explain(id: &str) -> Result<String, UnknownRule> {
    let Some(Rule { kind, cause, evidence, fix, .. }) = catalog::rules().find(|it| it.id == id)
    else {
        // A whole word in common says more than a like start.
        let shared = |known: &str| {
            known.split('-').filter(|it| id.split('-').any(|word| word == *it)).count()
        };
        let likeness = |known: &str| {
            let holds_it = f64::from(u8::from(known.contains(id)));
            strsim::jaro_winkler(known, id) + 0.2 * shared(known) as f64 + holds_it
        };
        let nearest = rule_ids().max_by(|one, other| likeness(one).total_cmp(&likeness(other)));
        return Err(UnknownRule { asked: id.to_owned(), nearest: nearest.unwrap_or_default() });
    };
    let mut text =
        format!("{id} ({kind})\n\nCause: {cause}\n\nEvidence: {evidence}\n\nFix: {fix}\n");
    if id == catalog::UNEXPLAINED {
        let harmless = catalog::GROUPS.iter().flat_map(|group| &group.harmless);
        text += "\nErrors that are passed over:\n";
        text.extend(harmless.map(|it| format!("- {}\n", it.why)));
    }
    Ok(text)
}

/// Every rule by group, each with the first sentence of its cause.
pub fn list_rules() -> String {
    let row = |Rule { id, cause, .. }: &Rule| {
        let sentence = cause.split_inclusive(". ").next().unwrap_or(cause);
        format!("  {id:<34} {}\n", sentence.trim_end())
    };
    let section =
        |group: &Group| format!("{}\n{}", group.title, group.rules.iter().map(row).join(""));
    catalog::GROUPS.iter().map(section).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text of docs/rules.md.
    fn rule_reference() -> String {
        let mut page = String::from(
            "# Doctor's rules\n\n\
         <!-- Generated from crates/doctor/src/catalog by `UPDATE_DOCS=1 cargo test -p hullwright-doctor reference`. -->\n\n\
         A *cause* says why something is broken now. A *risk* says what will break later, or is unsafe. \
         A *symptom* is reported only when no cause explains it. See [doctor](doctor.md) for how to run them.\n",
        );
        for group in catalog::GROUPS.iter() {
            page += &format!("\n## {}\n", group.title);
            for Rule { id, kind, cause, evidence, fix, .. } in &group.rules {
                page += &format!("\n### {id}\n\nA {kind}.\n\n");
                page += &format!(
                    "- **Cause:** {cause}\n- **Evidence:** {evidence}\n- **Fix:** {fix}\n"
                );
            }
        }
        page
    }

    #[test]
    fn a_part_of_an_id_leads_to_it() {
        assert_eq!(explain("csr-pending").unwrap_err().nearest, "openshift-csr-pending");
    }

    #[test]
    fn the_reference_is_current() {
        let path = "../../docs/rules.md";
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, rule_reference()).unwrap();
        }
        assert!(
            std::fs::read_to_string(path).unwrap() == rule_reference(),
            "run `UPDATE_DOCS=1 cargo test -p hullwright-doctor reference`"
        );
    }
}
