//! kubeadm's restore, rebuild and reset, run by a real shell on a folder in place of the node's disk.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

const ASIDE: &str = include_str!("../src/kubeadm/aside.sh");
const DECLARED: [&str; 4] = ["audit.yaml", "pki/oidc ca.crt", "manifests/agent.yaml", "sub/empty"];
/// `kubeadm reset` empties these two folders.
const COMMANDS: &str =
    "systemctl() { :; }; restore_keys() { :; }; ctr() { :; }; ip() { :; }; sync() { :; }
kubeadm() { rm -rf /etc/kubernetes/pki/* /etc/kubernetes/manifests/*; }
has_that_ca= staging=/var/lib/staging kept=/var/lib/hullwright/pki cni_config=/var/lib/cni\n";

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o640)).unwrap();
}

#[test]
fn the_users_files_stay_and_kubeadms_go() {
    for script in [
        include_str!("../src/kubeadm/restore.sh"),
        include_str!("../src/kubeadm/salvage.sh"),
        include_str!("../src/kubeadm/reset.sh"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let (root, kubernetes) = (folder.path(), folder.path().join("etc/kubernetes"));
        let content = |name: &str| if name.ends_with("empty") { "" } else { "the user's" };
        let users = || DECLARED.into_iter().chain(["put-by-hand.yaml"]);
        users().for_each(|name| write(&kubernetes.join(name), content(name)));
        let etcds_copy = "tmp/kubeadm-backup-etcd-2026-01-01-00-00-00/etcd/member/snap/db";
        let kubeadms =
            ["kubelet.conf", "pki/apiserver.crt", "manifests/kube-apiserver.yaml", etcds_copy];
        kubeadms.iter().for_each(|name| write(&kubernetes.join(name), "kubeadm's"));
        let watched = DECLARED.map(|name| format!("open {}\n", kubernetes.join(name).display()));
        write(&root.join("var/lib/hullwright/settings/watched"), &watched.concat());
        write(&root.join("var/lib/staging/pki/ca.crt"), "the backup's");
        write(&root.join("var/lib/staging/data/member/db"), "");

        let mut text = format!("set -eu\n{COMMANDS}{ASIDE}{script}");
        for place in ["/etc/", "/var/", "/run/"] {
            text = text.replace(place, &format!("@ROOT@{place}"));
        }
        let text = text.replace("@ROOT@", &root.to_string_lossy());
        let ran = Command::new("sh").args(["-c", &text]).output().unwrap();
        assert!(ran.status.success(), "{ran:?}\n{script}");
        for name in users() {
            let path = kubernetes.join(name);
            assert_eq!(fs::read_to_string(&path).ok().as_deref(), Some(content(name)), "{name}");
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        }
        assert!(!kubeadms.iter().any(|name| kubernetes.join(name).exists()), "{script}");
        assert!(!root.join("var/lib/hullwright/spared").exists());
    }
}
