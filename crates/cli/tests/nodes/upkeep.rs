//! What comes after the first month: backups on a schedule, renewal, patches, and APIs that go.

use std::fs;
use std::process::{Child, Stdio};

use hullwright_lab::{Hosts, Lab, Ran, changes, until};
use serde_json::json;

use crate::certificates::shorten;
use crate::releases::write_chart;
use crate::shared::{VERSION, boot_id, new_lab};

const S3_PASSWORD: &str = "wJ4l/r+Xu7\"nFEMI";

/// A real S3 server on the hosts' network, with the bucket `vault`.
struct S3 {
    server: Child,
    endpoint: String,
}

impl S3 {
    fn serve(hosts: &Hosts) -> Self {
        fs::create_dir_all(hosts.home().join("s3/vault")).unwrap();
        let address = format!("{}:9000", hosts.gateway());
        let mut server = hosts.inside("setpriv");
        server.args([
            "--pdeathsig",
            "KILL",
            "minio",
            "server",
            "--quiet",
            "--address",
            &address,
            "s3",
        ]);
        server.envs([("MINIO_ROOT_USER", "operator"), ("MINIO_ROOT_PASSWORD", S3_PASSWORD)]);
        server.envs([("MINIO_BROWSER", "off"), ("MINIO_UPDATE", "off")]).stdout(Stdio::null());
        let s3 =
            Self { server: server.spawn().expect("minio"), endpoint: format!("http://{address}") };
        until("the bucket is served", || s3.get(hosts, "?list-type=2", "listing").succeeded());
        s3
    }

    fn get(&self, hosts: &Hosts, what: &str, into: &str) -> Ran {
        let mut curl = hosts.inside("curl");
        curl.args([
            "-fsS",
            "--aws-sigv4",
            "aws:amz:us-east-1:s3",
            "-u",
            &format!("operator:{S3_PASSWORD}"),
        ]);
        curl.args(["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "-o", into]);
        Ran::of(curl.arg(format!("{}/vault/{what}", self.endpoint)))
    }

    fn keys(&self, hosts: &Hosts) -> Vec<String> {
        self.get(hosts, "?list-type=2", "listing").exits(0);
        let listing = fs::read_to_string(hosts.home().join("listing")).unwrap();
        listing.split('<').filter_map(|tag| Some(tag.strip_prefix("Key>")?.into())).collect()
    }
}

impl Drop for S3 {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

pub fn a_scheduled_backup_outlives_every_control_plane() {
    let hosts = Hosts::preloaded(new_lab(), VERSION, &["ant", "bee"]);
    hosts.install("ant", &["age"]);
    let s3 = S3::serve(&hosts);
    fs::write(hosts.home().join("backup.key"), hosts.on("ant", "age-keygen")).unwrap();
    let key = fs::read_to_string(hosts.home().join("backup.key")).unwrap();
    let public = key.lines().find_map(|line| line.strip_prefix("# public key: ")).unwrap();
    let describe = |control_plane: &str, password: &str| {
        fs::write(hosts.home().join("s3.key"), format!("{password}\n")).unwrap();
        let login = format!(
            "{{endpoint: '{}', accessKeyId: operator, secretAccessKey: {{fromFile: s3.key}}}}",
            s3.endpoint
        );
        let backups = format!(
            "{{schedule: 10s, keep: 2, to: 's3://vault/prod/', encryptTo: {public}, s3: {login}}}"
        );
        hosts.describe_hosts(
            &[control_plane],
            &["bee"],
            &format!("id: long-lived\nbackups: {backups}"),
        );
    };
    hosts.describe_hosts(&["ant"], &["bee"], "id: long-lived");
    hosts.run("apply -y").exits(0).says("every 12h on each control plane");
    hosts.run("status").exits(0).says("Last backup: none yet");
    hosts.on("ant", "systemctl start hullwright-backup.service");
    let own = hosts.json("status")["lastBackup"]["file"].as_str().unwrap().to_owned();
    fs::copy(hosts.root_of("ant").join(&own[1..]), hosts.home().join("own.tar")).unwrap();
    hosts.run("backup --check own.tar").exits(0).says("can be restored");

    describe("ant", "not-the-password");
    hosts.run("apply -y").exits(1).says("the bucket refuses: The request signature");
    until("`status` is unhealthy", || {
        let ran = hosts.run("status");
        if ran.stdout.contains("the backup on ant is overdue") {
            Ok(ran.exits(1))
        } else {
            Err(ran.stdout)
        }
    });
    describe("ant", S3_PASSWORD);
    assert_eq!(hosts.apply(), ["update backups scheduled"]);
    hosts.run("status").exits(0).says("by ant: s3://vault/prod/");
    hosts.kubectl("create secret generic kept --from-literal word=sealed-90b3f1");
    let earlier = s3.keys(&hosts);
    let newest = until("the first ones have made way", || match &s3.keys(&hosts)[..] {
        keys @ [_, newest] if keys.iter().all(|key| !earlier.contains(key)) => Ok(newest.clone()),
        keys => Err(keys.join(" ")),
    });
    hosts.destroy("ant");
    s3.get(&hosts, &newest, "fetched").exits(0);
    hosts.run("backup --check fetched").exits(2).says("it is encrypted");
    hosts
        .run("backup --check fetched --decrypt-with backup.key")
        .exits(0)
        .says("its own key decrypts");

    hosts.add(&["cat"]);
    hosts.install("cat", &["age"]);
    describe("cat", S3_PASSWORD);
    hosts.run("restore fetched --decrypt-with backup.key -y").exits(0);
    assert_eq!(hosts.kubectl("get secret kept -o jsonpath={.data.word}"), "c2VhbGVkLTkwYjNmMQ==");
    assert_eq!(hosts.ready_nodes(), ["bee", "cat"]);
    assert!(s3.keys(&hosts).contains(&newest), "a lost node's backups stay");
}

/// Offers the hosts this version of a package `tool`, with this script for after its installation.
/// There is also a newer `kubelet`, which must never be taken.
pub fn offer(hosts: &Hosts, version: u32, script: &str) {
    for name in hosts.names() {
        hosts.on(&name, &format!(
            r#"mkdir -p /srv/apt && cd /srv/apt && : >Packages
            for package in tool kubelet; do
              mkdir -p $package/DEBIAN
              printf 'Package: %s\nVersion: {version}\nArchitecture: all\nMaintainer: a\nDescription: a\n' $package >$package/DEBIAN/control
              printf '#!/bin/sh\n%s\n' '{script}' >$package/DEBIAN/postinst && chmod 755 $package/DEBIAN/postinst
              dpkg-deb -Znone --build $package $package-{version}.deb
              {{ cat $package/DEBIAN/control; echo "Filename: ./$package-{version}.deb"; echo "Size: $(stat -c %s $package-{version}.deb)"
                 echo "SHA256: $(sha256sum <$package-{version}.deb | cut -c -64)"; echo; }} >>Packages
              [ {version} != 1 ] || dpkg --install $package-1.deb
            done
            rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*
            echo 'deb [trusted=yes] file:/srv/apt ./' >/etc/apt/sources.list"#
        ));
    }
}

pub fn nodes_are_patched_in_turn_and_certificates_renew_themselves() {
    const NODES: [&str; 3] = ["ant", "bee", "cat"];
    let hosts = Hosts::preloaded(new_lab(), VERSION, &NODES);
    hosts.describe_hosts(&NODES[..1], &NODES[1..], "");
    hosts.apply();
    let versions = || NODES.map(|node| hosts.on(node, "dpkg-query -Wf '${Version}' tool kubelet"));
    let boots = || NODES.map(|node| boot_id(&hosts, node));
    offer(&hosts, 1, "");
    hosts.run("patch -y").exits(0).says("No changes");

    let before = boots();
    offer(&hosts, 2, r#"[ "$(hostname)" != cat ] || touch /run/reboot-required"#);
    hosts.run("patch -y").exits(0).says("tool is updated");
    assert_eq!(versions(), ["12"; 3]);
    assert_eq!([0, 1, 2].map(|node| boots()[node] == before[node]), [true, true, false]);

    offer(&hosts, 3, "systemctl mask --now containerd");
    hosts.run("patch -y --timeout 60s").exits(1).says("bee");
    assert_eq!(versions(), ["12", "13", "12"]);
    hosts.on("bee", "systemctl unmask containerd; systemctl start containerd kubelet");
    hosts.run("patch bee -y").exits(0).says("left it drained");
    assert_eq!(hosts.ready_nodes(), NODES);

    let renew =
        "systemctl is-active hullwright-renew.timer; systemctl start hullwright-renew.service";
    let served = || {
        hosts.try_on(
            "ant",
            "openssl s_client -connect 127.0.0.1:6443 2>/dev/null | openssl x509 -noout -enddate",
        )
    };
    let (before, process) = (served(), || hosts.on("ant", "pgrep -x kube-scheduler"));
    let scheduler = process();
    hosts.on("ant", renew);
    assert_eq!((served(), process()), (before, scheduler.clone()));
    shorten(&hosts, "600h");
    hosts.on("ant", renew);
    until("all is well again", || hosts.run("status").succeeded());
    hosts.on("ant", "kubeadm certs check-expiration | grep -c ' 364d ' | grep -x 11");
    assert_ne!(process(), scheduler);
    assert_eq!(hosts.plan(), [""; 0]);
}

fn a_releases_objects_are_put_back(lab: &Lab) {
    lab.kubectl("delete daemonset agent --wait=false");
    lab.kubectl(r#"patch configmap agent -p {"data":{"word":"edited"}}"#);
    lab.run("plan --exit-code").exits(3).says("ConfigMap agent has been edited at .data.word");
    lab.run("apply -y").exits(0).says("DaemonSet agent has been deleted");
    lab.kubectl(r#"patch configmap agent -p {"data":{"word":null}}"#);
    let applied = lab.json("apply -y");
    assert_eq!(changes(&applied), ["update release agent"], "{applied}");
    assert_eq!(lab.kubectl("get configmap agent -o jsonpath={.data.word}"), "stock");
    // What a controller takes, and what the chart does not say, is left alone.
    lab.kubectl(r#"patch configmap agent --field-manager operator -p {"data":{"word":"theirs"}}"#);
    lab.kubectl("label daemonset agent team=a");
    assert_eq!(lab.plan(), [""; 0]);
}

pub fn an_upgrade_waits_for_those_who_use_what_it_removes() {
    const BETA: &str = "admissionregistration.k8s.io/v1beta1";
    let lab = &new_lab();
    let describe = |version: &str| {
        lab.describe(&format!(
            "version: {version}\napi: {{args: {{apiServer: {{runtime-config: {BETA}=true}}}}}}\n\
             releases: [{{name: agent, chart: ./agent}}]\npools: [{{name: master, role: control-plane}}]"
        ));
    };
    let binding = |name: &str| {
        let spec = json!({"policyName": "none", "validationActions": ["Warn"]});
        json!({"apiVersion": BETA, "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": name}, "spec": spec})
    };
    write_chart(lab, "1.0.0");
    fs::write(lab.home().join("agent/templates/old.yaml"), binding("of-the-chart").to_string())
        .unwrap();
    describe("1.33.4");
    lab.apply();
    a_releases_objects_are_put_back(lab);
    lab.create(&binding("by-hand"));
    lab.kubectl("create secret generic kept --from-literal word=sealed-90b3f1");

    // With none of our patches, it must still keep the Secrets readable.
    let by_hand = "kubeadm upgrade apply v1.33.4 --yes --skip-phases addon/coredns \
        --ignore-preflight-errors SystemVerification,CreateJob,CoreDNSUnsupportedPlugins,CoreDNSMigration";
    lab.ssh("master-1", &format!("{by_hand} --dry-run; ! grep -L hullwright-encryption /etc/kubernetes/tmp/kubeadm-upgrade-dryrun*/kube-apiserver.yaml | grep ."));

    describe(VERSION);
    for line in ["plan", "apply -y"] {
        let refused = lab.run(line).exits(1).says("Kubernetes 1.34 removes APIs that are in use");
        let refused = refused.says(&format!(
            "release default/agent has a ValidatingAdmissionPolicyBinding of {BETA}"
        ));
        let refused =
            refused.says(&format!("Binding by-hand was last written as {BETA}, by kubectl"));
        refused.says(
            "kubectl/v1.34.3, as kubernetes-admin, asks for validatingadmissionpolicybindings",
        );
    }
    lab.run("plan --ignore api-version-removed").exits(0).says("1.33.4 becomes 1.34.3");
}
