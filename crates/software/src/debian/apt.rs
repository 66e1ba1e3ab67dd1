//! What the host's apt knows of the way to Debian.

use crate::process::{run, tethered};

pub const MIRROR_VARIABLE: &str = "HULLWRIGHT_DEBIAN_MIRROR";
const DEFAULT_MIRROR: &str = "http://deb.debian.org/debian";
const DEBIAN_SUITES: [&str; 8] =
    ["bullseye", "bookworm", "trixie", "forky", "duke", "oldstable", "stable", "testing"];

pub fn mirror() -> String {
    let chosen = std::env::var(MIRROR_VARIABLE).ok().filter(|mirror| !mirror.trim().is_empty());
    let of_host = || {
        // The first form knows whose a source is, but lists nothing before `apt-get update`.
        [&[][..], &["--no-release-info"]].into_iter().find_map(|flags| {
            let mut command = tethered("apt-get");
            command.args(["indextargets", "--format", "$(REPO_URI)|$(RELEASE)|$(LABEL)"]);
            debian_source(&run(command.args(flags), "listing apt's sources").ok()?)
        })
    };
    chosen.or_else(of_host).unwrap_or(DEFAULT_MIRROR.into()).trim().trim_end_matches('/').into()
}

/// Others name their suites after Debian's too, but have neither its label nor its `-updates`.
fn debian_source(targets: &str) -> Option<String> {
    targets.lines().find_map(|line| {
        let [uri, suite, label] = line.split('|').collect::<Vec<_>>()[..] else { return None };
        let updates = suite.strip_suffix("-updates").is_some_and(|of| DEBIAN_SUITES.contains(&of));
        ((label == "Debian" || updates) && !uri.starts_with("cdrom:")).then(|| uri.into())
    })
}

/// The host's settings for reaching a mirror, as an apt.conf.
pub fn options() -> String {
    let dump = run(tethered("apt-config").arg("dump"), "reading apt's settings");
    // Its own user could not read the keys, which lie with the passwords.
    transport_options(&dump.unwrap_or_default()) + "APT::Sandbox::User \"root\";\n"
}

fn transport_options(dump: &str) -> String {
    const KEPT: [&str; 6] =
        ["http::", "https::", "forceipv", "retries ", "check-valid-until ", "check-date "];
    let is_kept = |line: &&str| {
        let line = line.to_lowercase();
        line.strip_prefix("acquire::").is_some_and(|key| KEPT.iter().any(|it| key.starts_with(it)))
    };
    let logins = [
        r#"Dir::Etc::netrc "/etc/apt/auth.conf";"#,
        r#"Dir::Etc::netrcparts "/etc/apt/auth.conf.d";"#,
    ];
    dump.lines().filter(is_kept).chain(logins).flat_map(|line| [line, "\n"]).collect()
}

/// Drops the `user:password@` of each URL in the text.
pub fn without_logins(text: &str) -> String {
    let strip = |word: &str| match (word.split_once("://"), word.rsplit_once('@')) {
        (Some((scheme, _)), Some((_, rest))) => format!("{scheme}://{rest}"),
        _ => word.into(),
    };
    text.split_inclusive(char::is_whitespace).map(strip).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_debians_own_archive_is_taken_for_the_mirror() {
        let others = "https://vendor.test/debian/|bookworm|Vendor\n\
                      http://m.test/debian-security/|bookworm-security|Debian-Security\n\
                      cdrom://[Debian 12]/|bookworm|Debian\n\
                      http://m.test/ubuntu/|noble-updates|Ubuntu\n";
        assert_eq!(debian_source(others), None);
        for ours in ["http://m.test/d/|sid|Debian", "http://m.test/d/|trixie-updates|$(LABEL)"] {
            assert_eq!(debian_source(&format!("{others}{ours}")).unwrap(), "http://m.test/d/");
        }
    }

    #[test]
    fn proxies_carry_over_and_switches_that_skip_signatures_do_not() {
        let options = transport_options(
            "Acquire::http::Proxy \"http://p.test:3142\";\n\
             Acquire::AllowInsecureRepositories \"1\";\n\
             APT::Get::AllowUnauthenticated \"1\";\n",
        );
        assert!(options.starts_with("Acquire::http::Proxy \"http://p.test:3142\";\nDir::"));
        assert!(!options.contains("Allow"));
    }

    #[test]
    fn logins_are_dropped_from_messages() {
        let text = "E: http://me:p@ss@m.test/debian failed\nask root@m.test";
        assert_eq!(without_logins(text), "E: http://m.test/debian failed\nask root@m.test");
    }
}
