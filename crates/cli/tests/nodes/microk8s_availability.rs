//! MicroK8s with three control planes.

use hullwright_lab::{Hosts, Ran, until};

use crate::microk8s::{DATA, NOTHING, apply, describe, listed, microk8s, timed, with_snapd};

const THREE: [&str; 3] = ["ant", "bee", "cat"];

fn voters(hosts: &Hosts, on: &str) -> usize {
    microk8s(hosts, on, "status --format yaml").matches("role: voter").count()
}

pub fn three_control_planes_are_upgraded_outlive_one_and_shrink_to_one() {
    let hosts = with_snapd(&["ant", "bee", "cat", "dog"]);
    let list = |control_planes: &[&str], version: &str| {
        describe(&hosts, (control_planes, ""), (&["dog"], ""), &format!("version: {version}"));
    };
    list(&THREE, "1.33");
    hosts.on("ant", "install -D /etc/resolv.conf /run/systemd/resolve/resolv.conf");
    apply(&hosts);
    let resolver = |name| hosts.on(name, &format!("grep -e --resolv-conf {DATA}/args/kubelet"));
    assert_eq!(resolver("ant"), "--resolv-conf=/run/systemd/resolve/resolv.conf");
    assert_eq!(["bee", "dog"].map(resolver), ["--resolv-conf=/etc/resolv.conf"; 2]);
    let of_worker = "-l k8s-app=calico-node --field-selector spec.nodeName=dog -o name";
    let calico = || hosts.kubectl(&format!("get pods -n kube-system {of_worker}"));
    let old_calico = calico();
    assert_eq!(voters(&hosts, "cat"), 3);
    assert_eq!(hosts.plan(), NOTHING);

    // Each has a manifest of its own, and those that joined must not have applied theirs.
    let running = || hosts.kubectl("get daemonset -n kube-system calico-node -o jsonpath={..env}");
    let detection = |name| {
        hosts.on(name, &format!("grep -o 'can-reach=[0-9.]*' {DATA}/args/cni-network/cni.yaml"))
    };
    assert_ne!(detection("cat"), detection("ant"));
    let by_first_joiner = detection("ant") + "\"";
    assert!(running().contains(&by_first_joiner), "{}", running());
    let controllers = "get deployment -n kube-system calico-kube-controllers -o jsonpath={..image}";
    let old_image = hosts.kubectl(controllers);
    let scale = "scale deployment -n kube-system calico-kube-controllers --replicas";
    hosts.kubectl(&format!("{scale} 2"));

    list(&THREE, "1.35");
    hosts.run("plan").exits(2).says("1.34");
    list(&THREE, "1.34/candidate");
    assert!(apply(&hosts).contains(&format!("create backup {}", hosts.name)));
    assert_eq!(hosts.ready_nodes(), hosts.names());
    assert!(!calico().contains(&old_calico), "{old_calico} mounts the old revision");
    // The new manifest would have undone that change.
    assert_eq!(hosts.kubectl(controllers), old_image);
    hosts.kubectl(&format!("{scale} 1"));
    assert_eq!(apply(&hosts), ["restart addon calico"]);
    assert_ne!(hosts.kubectl(controllers), old_image);
    assert!(running().contains(&by_first_joiner), "{}", running());
    let reported = hosts.kubectl("get nodes -o jsonpath={..kubeletVersion}");
    assert_eq!(reported, ["v1.34.3"; 4].join(" "));
    for name in hosts.names() {
        assert_eq!(listed(&hosts, &name), "v1.34.3 1.34/candidate classic,held");
    }
    assert_eq!(hosts.plan(), NOTHING);

    // The worker joined through `ant`, and finds the others by itself.
    hosts.cut_power("ant");
    let through_worker = format!(
        "/snap/microk8s/current/kubectl --kubeconfig {DATA}/credentials/kubelet.config \
         --request-timeout 10s annotate --overwrite node dog outlived=ant"
    );
    until("the worker's write is taken", || hosts.try_on("dog", &through_worker));
    hosts.run("reboot -y bee").exits(1).says("quorum");

    // `bee` is then the only voter of two, and must hand that over.
    list(&["cat"], "1.34/candidate");
    apply(&hosts);
    assert_eq!(hosts.ready_nodes(), ["cat", "dog"]);
    assert_eq!(microk8s(&hosts, "cat", "status --format yaml").matches("address:").count(), 1);
    let published = hosts.on("cat", &format!("cat {DATA}/var/kubernetes/backend/cluster.yaml"));
    assert_eq!(published.matches("Address").count(), 1, "{published}");
    assert_eq!(hosts.kubectl("get node dog -o jsonpath={..annotations.outlived}"), "ant");
    assert_eq!(hosts.plan(), NOTHING);
}

pub fn a_survivor_carries_on_once_the_quorum_is_lost() {
    let hosts = with_snapd(&THREE);
    let list = |control_planes: &[&str]| {
        describe(&hosts, (control_planes, ""), (&[], ""), "version: 1.34");
    };
    list(&THREE);
    apply(&hosts);
    // All that will be known of it once the others have gone.
    let known = hosts.on("cat", &format!("cat {DATA}/var/kubernetes/backend/cluster.yaml"));
    assert_eq!(known.matches("Role: 0").count(), 3, "{known}");
    hosts.kubectl("create configmap before");
    let on_cat = format!("--server https://{}:16443 get configmap before", hosts.address("cat"));
    until("cat has it", || Ran::of(&mut hosts.kubectl_command(&on_cat)).succeeded());

    ["ant", "bee"].iter().for_each(|name| hosts.destroy(name));
    list(&["cat"]);
    hosts.run("apply -y").exits(1).says("restore --from cat");
    timed(&hosts, "restore --from cat -y");
    hosts.kubectl("get configmap before");
    assert_eq!(hosts.ready_nodes(), ["cat"]);
    assert_eq!(hosts.plan(), NOTHING);
}
