//! Many hosts, which are simulated, reached through the real `ssh`. Only what can be counted.

use hullwright_lab::fleet::{Fleet, Pace};
use hullwright_lab::{Lab, Ran, changes};

fn fleet(size: usize, plugin: &str) -> Fleet {
    let program = std::env::var_os("HULLWRIGHT_TEST_PROGRAM");
    let lab = Lab::new(program.unwrap_or(env!("CARGO_BIN_EXE_hullwright").into()));
    Fleet::new(lab, size, plugin, Pace::default())
}

/// With both limits, as the program raises a soft one.
fn build_within(fleet: &Fleet, size: usize, open_files: usize) {
    let run = |line| Ran::of(&mut fleet.limited(&format!("-n {open_files}"), line)).exits(0);
    let built = run("apply -y -o json").json();
    let made = changes(&built).iter().filter(|change| change.starts_with("create node")).count();
    assert_eq!(made, size);
    assert_eq!(changes(&run("apply -y -o json").json()), [""; 0]);
}

#[test]
fn more_hosts_than_there_are_file_descriptors_for_take_turns() {
    build_within(&fleet(24, "vxlan"), 24, 96);
}

#[test]
fn with_descriptors_to_spare_each_host_is_logged_in_to_once() {
    let fleet = fleet(6, "routes");
    fleet.apply();
    let counts = fleet.take_counts();
    assert_eq!(counts.logins, 6);
    // Only commands that overlap on the control plane need more than the login's own shell.
    assert!(counts.sessions < 6 && counts.commands > 30, "{counts:?}");
    assert_eq!(fleet.apply(), [""; 0]);
    assert_eq!(fleet.take_counts().logins, 6);
}

#[test]
fn a_converged_apply_needs_nothing_of_a_host_but_its_login() {
    let fleet = fleet(3, "routes");
    fleet.apply();
    assert!(fleet.take_counts().commands > 0);
    // Nor to fetch the kubeconfig, nor to find the file last applied.
    std::fs::remove_file(fleet.state_folder().join("kubeconfig")).unwrap();
    for line in ["apply".into(), format!("apply --name {}", fleet.name)] {
        fleet.run(&line).exits(0).says("No changes");
        let counts = fleet.take_counts();
        assert_eq!((counts.logins, counts.commands), (3, 0), "{line}");
    }
}

#[test]
fn a_trace_has_each_nodes_steps_and_none_of_their_secrets() {
    let fleet = fleet(3, "routes");
    fleet.run("apply -y --trace trace.json").exits(0);
    let text = std::fs::read_to_string(fleet.home().join("trace.json")).unwrap();
    let trace: serde_json::Value = serde_json::from_str(&text).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let tracks_with = |title: &str| {
        let slices = events.iter().filter(|it| it["name"] == title);
        let track = |slice: &serde_json::Value| {
            let named = events.iter().find(|it| it["ph"] == "M" && it["pid"] == slice["pid"]);
            named.unwrap()["args"]["name"] == slice["args"]["subject"]
        };
        slices.filter(|slice| track(slice)).count()
    };
    assert_eq!((tracks_with("kubeadm init"), tracks_with("kubeadm join")), (1, 2));
    // After each stage that worked on it, and no more.
    let later = events.iter().skip_while(|it| it["name"] != "kubeadm init");
    assert_eq!(later.filter(|it| it["name"] == "examine").count(), 3 + 2 + 3, "{text}");
    assert!(!text.contains("token-") && !text.contains("key-data"));
}

#[test]
fn hosts_may_trade_places_but_not_change_their_keys() {
    let fleet = fleet(4, "routes");
    fleet.apply();
    fleet.trade_places(1, 2);
    assert_eq!(fleet.plan(), [format!("update record {}", fleet.name)]);
    fleet.change_host_key(3);
    let refusal = format!("the host key at {} is not the one pinned", fleet.place(3));
    fleet.run("apply -y").exits(1).says(&refusal);
}

mod long {
    #[test]
    #[ignore = "takes minutes"]
    fn a_thousand_hosts_are_built_with_256_file_descriptors() {
        super::build_within(&super::fleet(1000, "routes"), 1000, 256);
    }
}
