//! Local clusters of upstream's software, which mirrors on the loopback stand for.

use std::net::TcpListener;
use std::process::Command;

use hullwright_lab::{Lab, Mirrors, Ran, bundle, cache_folder, until};
use hullwright_model::software::Image;
use tempfile::TempDir;

use crate::shared::new_lab;

const OLD: &str = "1.33.4";
const PULLED: &str = "docker.io/team/tool:1";

/// As on a machine with a network, whose every way out but to the mirrors ends at a closed port.
struct Online<'a> {
    lab: &'a Lab,
    software: String,
    mirrors: String,
    proxy: String,
    /// With only the node image, as links.
    cache: TempDir,
}

impl<'a> Online<'a> {
    fn new(lab: &'a Lab, mirrors: &Mirrors) -> Self {
        let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let (software, proxy) =
            (format!("software: {{mirrors: {}}}", mirrors.field()), format!("http://{closed}"));
        let cache = tempfile::tempdir_in(cache_folder()).unwrap();
        let mut link = Command::new("sh");
        link.args(["-c", r#"cp --archive --link node-* "$0""#]).arg(cache.path());
        Ran::of(link.current_dir(cache_folder())).exits(0);
        Self { lab, software, mirrors: mirrors.address.to_string(), proxy, cache }
    }

    fn describe(&self, version: &str, workers: u32) {
        self.lab.describe(&format!(
            "version: {version}\n{}\nprovider: {{local: {{uplink: false, imageCache: true}}}}\n\
             pools: [{{name: master, role: control-plane}}, {{name: worker, role: worker, count: {workers}}}]",
            self.software
        ));
    }

    fn run(&self, line: &str) -> Ran {
        let mut command = self.lab.command(&Vec::from_iter(line.split(' ')));
        command.env("HULLWRIGHT_OFFLINE", "0").env("HULLWRIGHT_CACHE", self.cache.path());
        for (name, value) in [("ALL_PROXY", &self.proxy), ("NO_PROXY", &self.mirrors)] {
            command.env(name, value).env(name.to_lowercase(), value);
        }
        Ran::of(&mut command)
    }

    fn pulls(&self) {
        self.lab
            .kubectl(&format!("run tool --image {PULLED} --image-pull-policy Always -- sleep 999"));
        until("the pod runs", || {
            Ran::of(&mut self.lab.kubectl_command("exec tool -- true")).succeeded()
        });
    }
}

pub fn the_cache_outlives_the_cluster_and_the_network() {
    let lab = new_lab();
    let mirrors = Mirrors::on_loopback(&lab);
    let online = Online::new(&lab, &mirrors);
    online.describe("1.33", 0);
    online
        .run("plan")
        .exits(0)
        .says("upstream does not answer, so this is the bundle's Kubernetes 1.33.4");
    online.describe("1.36", 0);
    online
        .run("apply -y")
        .exits(1)
        .says("cannot get upstream's Kubernetes 1.36")
        .says("source: bundle");

    mirrors.add_programs(OLD);
    mirrors.add_images(OLD);
    mirrors.add_image(PULLED, &bundle().image(Image::Probe));
    online.describe("1.33", 1);
    assert!(!online.run("apply -y").exits(0).stderr.contains("does not answer"));
    let image =
        lab.kubectl("-n kube-system get pod kube-apiserver-master-1 -o jsonpath={.spec..image}");
    assert_eq!(image, format!("registry.k8s.io/kube-apiserver:v{OLD}"));
    assert_eq!(lab.plan(), [""; 0]);
    online.pulls();
    lab.run("delete -y").exits(0);

    drop(mirrors);
    online.describe("1.33", 0);
    online.run("apply -y").exits(0).says("this is the cache's 1.33.4");
    online.pulls();
}

pub fn it_has_crictl_and_is_upgraded() {
    let lab = new_lab();
    let mirrors = Mirrors::on_loopback(&lab);
    let online = Online::new(&lab, &mirrors);
    for version in [OLD, "1.34.3"] {
        mirrors.add_programs(version);
        mirrors.add_images(version);
        mirrors.add_crictl(version);
    }
    online.describe("1.33", 0);
    online.run("apply -y").exits(0);
    assert_eq!(lab.run("ssh master-1 -- crictl ps").exits(0).says("kube-apiserver").stderr, "");
    online.describe("1.34", 1);
    online.run("apply -y").exits(0);
    assert_eq!(lab.kubectl("get nodes -o jsonpath={..kubeletVersion}"), "v1.34.3 v1.34.3");
    lab.ssh("worker-1", "crictl pods | grep kube-proxy");
    lab.ssh("master-1", "etcdctl endpoint health");
    assert_eq!(lab.plan(), [""; 0]);
}
