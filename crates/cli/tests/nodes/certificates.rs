//! Certificates that run out, and addresses and names that change under them.

use hullwright_lab::{Hosts, Ran, until};

use crate::chain;
use crate::shared::new_lab;

const SHORT_LIVED: &str = "/run/short.yaml";
const HAS_A_YEAR: &str = "for c in /etc/kubernetes/pki/*.crt /etc/kubernetes/pki/etcd/*.crt; do openssl x509 -checkend 31000000 -in $c; done";

/// Has kubeadm itself reissue the control plane's certificates to last this long.
pub fn shorten(hosts: &Hosts, lifetime: &str) {
    hosts.on(
        "ant",
        &format!(
            "printf '%s\\n' --- '{{apiVersion: kubeadm.k8s.io/v1beta4, kind: ClusterConfiguration, kubernetesVersion: v1.34.3, \
             encryptionAlgorithm: ECDSA-P256, certificateValidityPeriod: {lifetime}}}' >{SHORT_LIVED}
             kubeadm certs renew all --config {SHORT_LIVED}"
        ),
    );
}

fn expire_kubelet(hosts: &Hosts, node: &str) {
    let issue = format!(
        "kubeadm kubeconfig user --config {SHORT_LIVED} --validity-period 1s --client-name system:node:{node} \
         --org system:nodes | sed -n 's/^ *client-[a-z]*-data: //p' | base64 -d"
    );
    let pem = hosts.on("ant", &issue);
    hosts.on(
        node,
        &format!(
            "cd /var/lib/kubelet/pki; echo '{pem}' >short.pem
             ln -sfn $PWD/short.pem kubelet-client-current.pem; sleep 2; systemctl restart kubelet"
        ),
    );
}

fn api_certificate(hosts: &Hosts) -> String {
    hosts.on(
        "ant",
        "openssl s_client -connect 127.0.0.1:6443 2>/dev/null | openssl x509 -noout -text",
    )
}

pub fn they_are_renewed_after_they_have_expired() {
    let hosts = chain::take_or_build(&["ant"]);
    shorten(&hosts, "1s");
    expire_kubelet(&hosts, "bee");
    expire_kubelet(&hosts, "ant");
    until("the API's certificate is refused", || {
        let direct = format!("--server https://{}:6443 get nodes", hosts.address("ant"));
        let tried = Ran::of(&mut hosts.kubectl_command(&direct)).succeeded();
        tried.err().filter(|said| said.contains("expired")).ok_or("it works".into())
    });
    hosts.run("renew-certs -y").exits(0);
    hosts.on("ant", HAS_A_YEAR);
    assert_eq!(hosts.ready_nodes(), ["ant", "bee", "cat"]);
    assert_eq!(hosts.plan(), [""; 0]);
    chain::pass_on(hosts, &["ant"]);
}

pub fn they_are_renewed_near_their_end_and_when_asked() {
    let hosts = chain::take_or_build(&["ant"]);
    shorten(&hosts, "240h");
    assert!(hosts.try_on("ant", HAS_A_YEAR).is_err());
    assert_eq!(hosts.apply(), ["restart node ant"]);
    hosts.on("ant", HAS_A_YEAR);

    let before = api_certificate(&hosts);
    hosts.run("renew-certs -y").exits(0);
    assert_ne!(api_certificate(&hosts), before);
}

pub fn names_follow_the_file_and_new_addresses_are_repaired() {
    let hosts = Hosts::preloaded(new_lab(), "1.34.3", &["ant", "bee"]);
    hosts.describe_hosts(&["ant"], &["bee"], "api: {extraNames: [old.example.com]}");
    hosts.apply();
    hosts.kubectl("create configmap kept");
    let api = "api: {extraNames: [new.example.com]}";
    hosts.describe_hosts(&["ant"], &["bee"], api);
    assert_eq!(hosts.apply(), ["restart node ant"]);
    let certificate = api_certificate(&hosts);
    assert!(certificate.contains("new.example.com") && !certificate.contains("old.example.com"));

    let addresses = ["ant", "bee"].map(|name| hosts.change_address(name).to_string());
    hosts.describe_hosts(&["ant"], &["bee"], api);
    hosts.apply();
    hosts.kubectl("get configmap kept");
    let reported = "get nodes -o jsonpath={.items[*].status.addresses[0].address}";
    assert_eq!(hosts.kubectl(reported), addresses.join(" "));
    assert_eq!(hosts.plan(), [""; 0]);
    hosts.run("doctor").exits(0);
}
