//! Images of upstream's parts, with the programs where upstream's Dockerfiles put them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use hullwright_software::oci::{Contents, Entry};

use super::node;
use crate::cloud::INSIDE_ADDRESS;
use crate::parts::prebuilt;
use crate::{Part, Ran};

/// It has no shell.
pub fn etcd(part: Part) -> Contents {
    let (mut contents, built) = (Contents::default(), part.programs());
    for (name, package) in [("etcd", "server"), ("etcdctl", "etcdctl"), ("etcdutl", "etcdutl")] {
        contents.add(format!("usr/local/bin/{name}"), Entry::File(built.join(package), 0o755));
    }
    contents.add("etc/passwd", Entry::Text("root:x:0:0:root:/root:/sbin/nologin\n"));
    contents.add("tmp", Entry::Folder(0o1777));
    contents.add("var/lib/etcd", Entry::Folder(0o755));
    contents.command = vec!["/usr/local/bin/etcd"];
    contents
}

/// The bundle's, whose files lie in `unpacked`, has no iptables.
pub fn kube_proxy(unpacked: &Path) -> Contents {
    let mut contents = with_iptables(&[]);
    for folder in ["usr/local/bin", "usr/lib/x86_64-linux-gnu"] {
        for file in fs::read_dir(unpacked.join(folder)).expect("the image's files").flatten() {
            contents.add(Path::new(folder).join(file.file_name()), Entry::File(file.path(), 0o755));
        }
    }
    contents.command = vec!["kube-proxy"];
    contents
}

pub fn flannel() -> Contents {
    let mut contents = with_iptables(&["usr/sbin/nft", "usr/sbin/ip", "bin/sh"]);
    let built = Part::FLANNEL.programs();
    contents.add("opt/bin/flanneld", Entry::File(built.join("flannel"), 0o755));
    contents.add("opt/bin/install-conf", Entry::File(built.join("install_conf"), 0o755));
    contents.entrypoint = vec!["/opt/bin/flanneld"];
    contents
}

/// Flannel's manifest copies the plugin out of it.
pub fn flannel_plugin() -> Contents {
    let plugin = prebuilt("flannel");
    let mut contents = of_debian(["bin/cp", "bin/sh"].map(String::from));
    contents.add("flannel", Entry::File(plugin, 0o755));
    contents
}

/// `ipset` is that of Debian 13, with its library, under this folder.
pub fn kube_router(ipset: &Path) -> Contents {
    let mut contents = with_iptables(&["usr/sbin/ip"]);
    for path in ["usr/sbin/ipset", "usr/lib/x86_64-linux-gnu/libipset.so.13"] {
        contents.add(path, Entry::File(ipset.join(path), 0o755));
    }
    let program = Part::KUBE_ROUTER.programs().join("kube-router");
    contents.add("usr/local/bin/kube-router", Entry::File(program, 0o755));
    contents.entrypoint = vec!["/usr/local/bin/kube-router"];
    contents
}

pub fn kube_vip() -> Contents {
    let mut contents = Contents::default();
    contents.add("kube-vip", Entry::File(prebuilt("kube-vip"), 0o755));
    contents.entrypoint = vec!["/kube-vip"];
    contents
}

/// Unlike upstream's, it is told where the API and the metadata service are.
pub fn aws_controller() -> Contents {
    const PROGRAM: &str = "/bin/aws-cloud-controller-manager";
    static SETTINGS: LazyLock<[String; 2]> = LazyLock::new(|| {
        ["AWS_ENDPOINT_URL", "AWS_EC2_METADATA_SERVICE_ENDPOINT"]
            .map(|name| format!("{name}=http://{INSIDE_ADDRESS}"))
    });
    let mut contents = of_debian(["usr/bin/env".into()]);
    let built = Part::AWS_CONTROLLER.programs().join("aws-cloud-controller-manager");
    contents.add(&PROGRAM[1..], Entry::File(built, 0o755));
    contents.entrypoint = vec!["/usr/bin/env", &SETTINGS[0], &SETTINGS[1], PROGRAM];
    contents
}

/// Upstream's images choose their iptables by the kubelet's chains, which on our nodes are in
/// nftables.
fn with_iptables(tools: &[&str]) -> Contents {
    const IPTABLES: &str = "usr/sbin/xtables-nft-multi";
    const EXTENSIONS: &str = "usr/lib/x86_64-linux-gnu/xtables";
    let extensions = fs::read_dir(node().join(EXTENSIONS)).expect("iptables' extensions").flatten();
    let extensions = extensions.map(|it| format!("{EXTENSIONS}/{}", it.file_name().display()));
    let tools = tools.iter().map(|tool| tool.to_string());
    let mut contents = of_debian(extensions.chain(tools).chain([IPTABLES.to_owned()]));
    for family in ["iptables", "ip6tables"] {
        for verb in ["", "-save", "-restore"] {
            contents.add(format!("usr/sbin/{family}{verb}"), Entry::Link(format!("/{IPTABLES}")));
        }
    }
    contents.add("etc/protocols", Entry::File(node().join("etc/protocols"), 0o644));
    contents.add("run", Entry::Folder(0o755));
    contents.add("tmp", Entry::Folder(0o1777));
    contents
}

/// These files of the node image with the libraries that they load, where upstream has Alpine's.
fn of_debian(files: impl IntoIterator<Item = String>) -> Contents {
    let (root, files) = (node(), Vec::from_iter(files));
    let mut list = Command::new("chroot");
    let listed = Ran::of(list.arg(&root).arg("/usr/bin/ldd").args(&files)).exits(0).stdout;
    let libraries = listed.split_whitespace().filter_map(|word| word.strip_prefix('/'));
    let paths = BTreeSet::from_iter(libraries.chain(files.iter().map(String::as_str)));
    let mut contents = Contents::default();
    for path in paths.into_iter().map(Path::new) {
        contents.add(path, Entry::File(root.join(path), 0o755));
    }
    contents
}
