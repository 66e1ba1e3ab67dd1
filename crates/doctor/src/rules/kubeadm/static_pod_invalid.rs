use crate::rules::prelude::*;

pub static RULE: Rule = Rule::new("static-pod-invalid", Kind::Cause, EXPLAIN, check)
    .watching(&[&REJECTED, &UNREADABLE])
    .breaks(&[Part::Etcd]);

const EXPLAIN: &str = "\
Cause: A static pod's manifest does not parse, or gives its program a flag, value or file that it \
    rejects.
Evidence: The program's last words in its container log, or the kubelet's complaint about the \
    manifest.
Cure: Undo the last edit in /etc/kubernetes/manifests, or on a cluster that hullwright built run \
    `hullwright apply`. Keep no backups in that folder: the kubelet \
    runs them too.";

static REJECTED: Sign = Sign::printed(&[
    "unknown flag: --",
    "flag provided but not defined",
    "invalid argument * flag",
    "error: invalid",
    "command failed * err=",
    "error verifying flags",
])
.unless(&["invalid database"]);
static UNREADABLE: Sign = Sign::printed(&[
    "could not process manifest file",
    "cant process manifest file",
    "cant process config file",
])
// An editor's temporary file, gone before the kubelet could read it.
.unless(&["no such file"]);

const PROGRAMS: [&str; 4] = ["kube-apiserver", "etcd", "kube-controller-manager", "kube-scheduler"];

fn check(facts: &Facts) -> Vec<Finding> {
    // The kubelet's watch also catches files in mid-write. Its scan, every 20 s, finds those that stay bad.
    let has_passed = |line: &Mention| {
        let path = capture(pattern!(r"(/etc/kubernetes/manifests/[\w.~-]+)"), &line.origin.text);
        let is_gone = !path.is_empty()
            && facts.machine(&line.host).and_then(|machine| machine.has(path)) == Some(false);
        line.live && (is_gone || line.plain.contains("watch event"))
    };
    let unreadable = standing(facts, &UNREADABLE, &[Until::ApiAnswers])
        .into_iter()
        .filter(|line| !has_passed(line));
    let mut found: Vec<_> = unreadable
        .map(|line| Finding::from_line(line, "the kubelet cannot read a static pod's manifest"))
        .collect();
    for line in standing(facts, &REJECTED, &[Until::ApiAnswers]) {
        let program = PROGRAMS.into_iter().find(|program| {
            line.about.starts_with(program)
                || line.command.contains(program) && line.command.contains("log")
        });
        // Failing to reach another part is that part's fault.
        let blames_another =
            ["deadline", "connection refused", "leader", "cloud", "timeout", "x509"]
                .iter()
                .any(|word| line.plain.contains(word));
        if let Some(program) = program.filter(|_| !blames_another) {
            found.push(
                Finding::from_line(line, format!("{program} rejects its arguments and exits"))
                    .run(format!("cat /etc/kubernetes/manifests/{program}.yaml")),
            );
        }
    }
    found
}
