//! The report's JSON, its secrecy, and the texts made from the rules.

use hullwright_doctor::{Verdict, explain, mask, rule_ids};

use crate::inputs::{self, report_on};

#[test]
fn json_has_the_promised_shape() {
    let report = report_on("paste", "root@n1:~# df /\n/dev/sda1 100 100 0 100% /\n");
    insta::assert_snapshot!(serde_json::to_string_pretty(&report).unwrap());
}

#[test]
fn unrecognised_input_says_what_to_collect() {
    for text in ["", "hello", "\0\u{1}\u{2}", "fn main() {}\n", "$ ls\nnotes.txt\n"] {
        let report = report_on("paste", text);
        assert_eq!(report.verdict(), Verdict::NothingToJudge);
        assert!(report.to_string().contains("journalctl -b -u kubelet"));
    }
}

#[test]
fn secrets_are_masked_and_the_rest_is_kept() {
    let secret = "0123456789abcdef";
    let forms = [
        "--token abcdef.{}",
        "join 10.0.0.1:25000/{}{}/ab",
        "--certificate-key {}{}",
        "Authorization: Bearer {}{}",
        "aadClientSecret: {}",
        "secret_key = \"{}\"",
        "https://me:{}@host/",
        "client-key-data: {}",
        "eyJhbGciOiJSUzI1NiJ9.{}.x",
        "AKIA{}",
        "\\\"password\\\": \\\"{}\\\"",
    ];
    for text in forms.map(|form| form.replace("{}", secret)) {
        assert!(!mask(&text).contains(secret), "{text}");
    }
    let harmless = "Get https://10.0.0.1:6443/version: Invalid token (500) for token ID \"abcdef\"";
    assert_eq!(mask(harmless), harmless);
    let report =
        report_on("join.sh", &format!("kubeadm join 10.0.0.1:6443 --token abcdef.{secret}"));
    assert!(
        report.to_string().contains("abcdef.***")
            && !serde_json::to_string(&report).unwrap().contains(secret)
    );
}

#[test]
fn every_rule_is_explained_and_fires_in_some_test() {
    let findings = inputs::REPORTS.iter().flat_map(|(report, _)| &report.findings);
    let mut fired: Vec<_> = findings.map(|finding| finding.rule).collect();
    fired.extend(crate::nodes::FAULTS.iter().map(|(rule, ..)| *rule));
    fired.extend(crate::microk8s::FAULTS.iter().map(|(rule, ..)| *rule));
    fired.extend(crate::health::RULES.map(|(_, rule)| rule));
    fired.extend([crate::openshift3::HELD, crate::runtime::RETIRED, crate::security::UNENFORCED]);
    fired.extend(crate::api::faulty_objects().iter().map(|(rule, ..)| *rule));
    for id in rule_ids() {
        assert!(fired.contains(&id), "no test fires {id}");
        assert!(
            explain(id).unwrap().lines().all(|line| !line.ends_with(": ")),
            "{id} lacks a paragraph"
        );
    }
    assert_eq!(explain("swap-enable").unwrap_err().nearest, "swap-enabled");
}

#[test]
fn a_variables_default_is_a_credential_and_is_masked() {
    let secret = "9xQ2mB7kLr4Tz8Vn1Wc6Yp3Hs5Jd0Fg";
    let variable = |name| format!("variable \"{name}\" {{\n  default = \"{secret}\"\n}}\n");
    let report = report_on("variables.tf", &variable("aws_secret_key"));
    assert_eq!(inputs::outcome(&report), "secret-in-code");
    assert!(!report.to_string().contains(secret), "{report}");
    assert!(report_on("variables.tf", &variable("image")).findings.is_empty());
}
