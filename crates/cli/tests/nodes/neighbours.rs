//! Two local clusters on one host, and the users who share it.

use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, chown};
use std::process::Command;

use hullwright_lab::{Lab, Ran, bundle, until};
use hullwright_model::software::Image;

use crate::laptop::{address_of, page};
use crate::shared::{VERSION, new_lab};

/// Debian's `nobody` and `daemon`.
const OWNER: u32 = 65534;
const STRANGER: u32 = 1;

fn describe(lab: &Lab, local: &str) {
    lab.describe(&format!(
        "provider: {{local: {{{local}}}}}\npools: [{{name: master, role: control-plane}}]"
    ));
}

/// The program is copied, as the one under test may lie where only root can reach it.
fn run_as(lab: &Lab, user: u32, line: &str) -> Ran {
    let mut command = lab.as_user("setpriv");
    command.args([format!("--reuid={user}"), format!("--regid={user}"), "--clear-groups".into()]);
    Ran::of(command.arg(lab.home().join("hullwright")).args(line.split(' ')))
}

/// Answers with the cluster's name, and gives the address.
fn serve(lab: &Lab, image: &str) -> String {
    let script = format!("echo -n {} >/tmp/index.html; exec httpd -f -p 8080 -h /tmp", lab.name);
    Ran::of(
        lab.kubectl_command(&format!("run web --image {image} --command -- sh -c")).arg(script),
    )
    .exits(0);
    lab.kubectl("expose pod web --type LoadBalancer --port 8080");
    let address = address_of(lab, "default/web");
    assert_eq!(until("it serves", || page(&address)), lab.name);
    address
}

pub fn two_clusters_keep_their_ports_their_registry_and_their_owner() {
    let (first, second) = (new_lab(), new_lab());
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let registry = format!("registry: {{port: {port}}}");
    describe(&first, &registry);
    fs::copy(first.program(), first.home().join("hullwright")).unwrap();
    fs::set_permissions(first.home(), Permissions::from_mode(0o755)).unwrap();
    chown(first.home(), Some(OWNER), None).unwrap();
    let mut apply = first.command(&["apply", "-y"]);
    apply.env("SUDO_UID", OWNER.to_string()).env("KUBECONFIG", first.home().join("kubeconfig"));
    Ran::of(&mut apply).exits(0).says("create  addon registry");

    let hosting =
        first.kubectl("-n kube-public get configmap local-registry-hosting -o jsonpath={.data}");
    assert!(hosting.contains(&format!(r#"v1":"host: \"localhost:{port}\""#)), "{hosting}");
    let (image, mut push) = (format!("localhost:{port}/team/web:1"), Command::new("skopeo"));
    push.args(["--insecure-policy", "copy", "--quiet", "--dest-tls-verify=false"]);
    push.arg(format!("oci-archive:{}", bundle().image(Image::Probe).display()));
    Ran::of(push.arg(format!("docker://{image}"))).exits(0);
    let address = serve(&first, &image);

    describe(&second, &registry);
    second.run("apply -y").exits(1).says(&format!("cannot listen on 127.0.0.1:{port}/tcp"));
    describe(&second, "");
    second.apply();
    assert!(serve(&second, &Image::Probe.reference(VERSION)).ends_with(":8080"));
    assert!(address.ends_with(":8080") && page(&address).unwrap() == first.name);
    second.ssh(
        "master-1",
        "etcdctl member list | grep master-1; etcdctl snapshot save /tmp/db; test -s /tmp/db",
    );
    let name = format!("--name {}", second.name);
    run_as(&first, OWNER, &format!("status {name}")).exits(2).says("sudo");
    drop(second);

    run_as(&first, OWNER, "status")
        .exits(0)
        .says(&address)
        .says(&format!("Registry: localhost:{port}"));
    run_as(&first, OWNER, "list").exits(0).says(&first.name);
    run_as(&first, OWNER, "kubeconfig").exits(0).says("client-key-data");
    run_as(&first, OWNER, "logs logs.tar.gz").exits(0).says("from master-1, the API");
    run_as(&first, OWNER, "delete -y").exits(2).says("run `sudo ");
    for line in ["status", "kubeconfig", "list", "ssh master-1 -- true"] {
        assert_eq!(run_as(&first, STRANGER, line).says("needs root").stdout, "");
    }
    first.run("stop -y").exits(0);
    run_as(&first, OWNER, "status").exits(1).says("Stopped").says("hullwright start");

    // Its images outlive a stop and another port.
    let next = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    describe(&first, &format!("registry: {{port: {next}}}"));
    first.apply();
    assert_eq!(first.plan(), [""; 0]);
    let pull = "ctr -n k8s.io images pull --hosts-dir /etc/containerd/certs.d";
    first.ssh("master-1", &format!("{pull} localhost:{next}/team/web:1"));
    first
        .run(&format!(
            "ssh master-1 -- test -e /etc/containerd/certs.d/localhost:{port}/hosts.toml"
        ))
        .exits(1);
    describe(&first, "");
    assert!(first.apply().contains(&"remove addon registry".into()));
    assert!(page(&format!("127.0.0.1:{next}")).is_err());
    first.run("delete -y").exits(0);
    run_as(&first, OWNER, "status").exits(2).says("sudo");
}
