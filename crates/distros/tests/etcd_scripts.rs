//! The scripts that find, upgrade and restore the control plane, run by a real shell on a folder.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use hullwright_planner::health::host::etcdctl;

const ARGUMENTS: &str = "etcd\0--name=a\0--peer-cert-file=/etc/kubernetes/pki/etcd/peer.crt\0";
const MANIFEST: &str = "/etc/kubernetes/manifests/etcd.yaml";
const STATIC: &str = "0123456789abcdef0123456789abcdef";

struct Node(tempfile::TempDir);

impl Node {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn at(&self, path: &str) -> PathBuf {
        let path = self.0.path().join(&path[1..]);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn moved(&self, text: &str) -> String {
        let places = ["/proc/", "/sys/fs/", "/etc/kubernetes/", "/var/lib/"];
        let root = self.0.path().display();
        places
            .iter()
            .fold(text.into(), |text, place| text.replace(place, &format!("{root}{place}")))
    }

    fn write(&self, path: &str, text: &str) {
        fs::write(self.at(path), self.moved(text)).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.at(path)).unwrap()
    }

    /// A process that calls itself etcd, in the network of the host or in another.
    fn start_etcd(&self, id: u32, controller: &str, cgroup: &str, network: &str) {
        self.write(&format!("/proc/{id}/comm"), "etcd\n");
        self.write(&format!("/proc/{id}/cmdline"), ARGUMENTS);
        self.write(&format!("/proc/{id}/cgroup"), &format!("9:cpu:/\n0:{controller}:{cgroup}\n"));
        self.write(&format!("/sys/fs/cgroup/{controller}{cgroup}/cgroup.procs"), "");
        self.write(&format!("/proc/{network}/ns/net"), "");
        let own = self.at(&format!("/proc/{id}/ns/net"));
        symlink(self.at(&format!("/proc/{network}/ns/net")), own).unwrap();
    }

    /// Its output, or else its output and complaint.
    fn run(&self, shell: &str, script: &str) -> Result<String, String> {
        let mut shell = Command::new(shell);
        let ran = shell.args(["-euc", &self.moved(script)]).current_dir(&self.0).output().unwrap();
        let said = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).trim().to_owned();
        if ran.status.success() { Ok(said) } else { Err(said) }
    }
}

fn under_systemd(pod: &str) -> String {
    format!(
        "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{pod}.slice/cri-containerd-1.scope"
    )
}

#[test]
fn only_the_static_pods_process_is_taken_for_etcd() {
    let from_api = "01234567-89ab-cdef-0123-456789abcdef";
    let script = etcdctl().text("nsenter() { echo \"entered $2\"; }\netcdctl version").render();
    let plain = |pod: &str| format!("/kubepods/burstable/pod{pod}/1");
    for shell in ["sh", "bash"] {
        for (controller, cgroup) in [("", under_systemd(STATIC)), ("pids", plain(STATIC))] {
            let node = Node::new();
            node.start_etcd(11, controller, &under_systemd(&from_api.replace('-', "_")), "self");
            node.start_etcd(12, controller, &format!("{}{cgroup}", plain(from_api)), "self");
            node.start_etcd(13, controller, "/user.slice/session-1.scope", "self");
            node.start_etcd(14, controller, &format!("/machine{cgroup}"), "nested");
            // Root has no such cgroup.
            node.start_etcd(15, controller, &format!("/delegated{cgroup}"), "self");
            fs::remove_dir_all(node.at(&format!("/sys/fs/cgroup/{controller}/delegated"))).unwrap();
            assert_eq!(node.run(shell, &script), Err("etcd's static pod is not running".into()));

            node.start_etcd(20, controller, &cgroup, "self");
            assert_eq!(node.run(shell, &script), Ok("entered 20".into()), "{shell} {cgroup}");
        }
    }
}

/// The kubelet starts another process once the manifest has changed. The clock runs fast.
fn patch(node: &Node, is_healthy: &str) -> Result<String, String> {
    let stand_ins = format!(
        "node=a manifest={MANIFEST} image=registry.k8s.io/etcd:3.5.32-0
        old_image=registry.k8s.io/etcd:3.5.21-0
        sleep() {{ echo >>ticks; }}; date() {{ echo $(($(cat ticks 2>/dev/null | wc -l) * 50)); }}
        has_peers() {{ false; }}
        is_patched() {{ grep -qF \"$image\" \"$manifest\"; }}
        etcd_process() {{ if is_patched; then echo 2; else echo 1; fi; }}
        etcdctl() {{ {is_healthy} || {{ echo 'b is unhealthy'; return 1; }}; }}
        kubectl() {{ is_patched && echo \"$image\"; }}\n"
    );
    node.run("sh", &(stand_ins + include_str!("../src/kubeadm/etcd/patch.sh")))
}

#[test]
fn a_member_is_patched_only_among_healthy_ones_and_goes_back_if_it_does_not_serve() {
    for manifest in [
        "spec:\n  containers:\n  - name: etcd\n    image: registry.k8s.io/etcd:3.5.21-0\n    imagePullPolicy: Never\n",
        "{\n  \"image\": \"registry.k8s.io/etcd:3.5.21-0\",\n  \"name\": \"etcd\"\n}\n",
    ] {
        let node = Node::new();
        node.write(MANIFEST, manifest);
        for (is_healthy, outcome) in [("false", "left as it is"), ("! is_patched", "old image")] {
            let said = patch(&node, is_healthy).unwrap_err();
            assert!(said.contains("b is unhealthy") && said.contains(outcome), "{said}");
            assert_eq!(node.read(MANIFEST), manifest);
        }
        patch(&node, "true").unwrap();
        assert_eq!(node.read(MANIFEST), manifest.replace("3.5.21", "3.5.32"));
    }
}

#[test]
fn only_the_copy_of_an_upgrade_that_has_worked_is_removed() {
    let node = Node::new();
    let script = format!(
        "{}copies=/etc/kubernetes/tmp/kubeadm-backup-etcd
        kubeadm() {{ mkdir -p $copies-$1; return $2; }}
        if without_etcd_copy kubeadm failed 1; then exit 1; fi
        without_etcd_copy kubeadm worked 0; ls /etc/kubernetes/tmp",
        include_str!("../src/kubeadm/etcd/without_copy.sh")
    );
    assert_eq!(node.run("sh", &script), Ok("kubeadm-backup-etcd-failed".into()));
}

#[test]
fn a_restore_runs_the_etcd_that_will_serve_though_the_node_has_a_newer_one() {
    for (of_manifest, used) in [("", "r/etcd:3.5.21-0"), ("r/etcd:3.5.32-0", "r/etcd:3.5.32-0")] {
        let node = Node::new();
        node.write("/var/lib/staging/snapshot", "");
        let script = format!(
            "staging=/var/lib/staging own_data= node=a url=u bump=1 image={of_manifest}
            kubeadm() {{ printf '%s\\n' r/pause:3.10 r/etcd:3.5.21-0; }}
            ctr() {{ case $3 in run) echo \"$7 $9\" ;; *) echo r/etcd:3.6.5-0 ;; esac; }}\n{}",
            include_str!("../src/kubeadm/stage_restore.sh")
        );
        assert_eq!(node.run("sh", &script), Ok(format!("{used} etcdutl")));
    }
}

#[test]
fn a_worker_that_skips_1_35_loses_the_flag_that_kubeadm_wrote() {
    let (node, path) = (Node::new(), "/var/lib/kubelet/kubeadm-flags.env");
    let flags = |more: &str| format!("KUBELET_KUBEADM_ARGS=\"--node-ip=192.0.2.1{more}\"\n");
    node.write(path, &flags(" --pod-infra-container-image=registry.k8s.io/pause:3.10"));
    node.run("sh", include_str!("../src/kubeadm/upgrade/drop_flag.sh")).unwrap();
    assert_eq!(node.read(path), flags(""));
}

#[test]
fn doctor_counts_no_workload_as_a_part_of_the_control_plane() {
    let probe = include_str!("../../facts/src/probe/full.sh");
    let listing = probe.split("\nframe ").find_map(|it| it.strip_prefix("processes")).unwrap();
    let (node, script) = (Node::new(), format!("nl='\n'{listing}"));
    node.write("/etc/kubernetes/manifests/kube-apiserver.yaml", "");
    node.start_etcd(11, "", &under_systemd("01234567_89ab_cdef_0123_456789abcdef"), "self");
    assert_eq!(node.run("sh", &script), Ok(String::new()));
    node.start_etcd(20, "", &under_systemd(STATIC), "self");
    assert_eq!(node.run("sh", &script), Ok("etcd".into()));
}
