//! The standard profile, each part by its effect.

use std::fs;

use hullwright_lab::{Hosts, Lab, Mirrors, Ran, until};
use hullwright_model::software::{Image, upstream};
use serde_json::{Value, json};

use crate::mirrored;
use crate::shared::{VERSION, deployment, lifeline, new_lab, web_is_running, with_cluster};
use crate::takeover::released;

const AUDIT_LOG: &str = "/var/log/hullwright/audit/audit.log";

fn kubectl(lab: &Lab, line: &str) -> Ran {
    Ran::of(&mut lab.kubectl_command(line))
}

fn try_to_create(lab: &Lab, object: &Value) -> Ran {
    fs::write(lab.home().join("tried.json"), object.to_string()).unwrap();
    kubectl(lab, "create --dry-run=server -f tried.json")
}

fn privileged_pod() -> Value {
    let container = json!({"name": "main", "image": "x", "securityContext": {"privileged": true}});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "root"}, "spec": {"containers": [container]}})
}

/// Admits to the pods of `app` only those of `from`.
fn policy(app: &str, from: &str) -> Value {
    let those = |app: &str| json!({"matchLabels": {"app": app}});
    let spec =
        json!({"podSelector": those(app), "ingress": [{"from": [{"podSelector": those(from)}]}]});
    json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": app}, "spec": spec})
}

/// The files under these paths that hold the text, once etcd has written it out.
pub fn files_with(lab: &Lab, node: &str, text: &str, paths: &str) -> String {
    lab.ssh(node, &format!("sleep 0.3; grep -rlaF {text} {paths} || true"))
}

/// As the kubelet of `node`, asks for a serving certificate with these names.
fn request_certificate(lab: &Lab, node: &str, request: &str, owner: &str, names: &str) {
    lab.ssh(node, &format!(
        r#"csr=$(openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout /dev/null 2>/dev/null \
             -subj /O=system:nodes/CN=system:node:{owner} -addext 'subjectAltName={names}' | base64 -w 0)
           echo '{{"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", "metadata": {{"name": "{request}"}},
             "spec": {{"signerName": "kubernetes.io/kubelet-serving", "usages": ["digital signature", "server auth"], "request": "'$csr'"}}}}' |
             kubectl --kubeconfig /etc/kubernetes/kubelet.conf create --validate=false -f -"#
    ));
}

fn only_a_nodes_own_names_are_approved(lab: &Lab) {
    let address = |node: &str| {
        lab.kubectl(&format!("get node {node} -o jsonpath={{.status.addresses[0].address}}"))
    };
    let own = format!("DNS:worker-1,IP:{}", address("worker-1"));
    let requests = [
        ("own", "worker-1", own.clone()),
        ("of-the-api", "worker-1", format!("{own},DNS:kubernetes.default")),
        ("others-address", "worker-1", format!("{own},IP:{}", address("worker-2"))),
        ("others-name", "worker-1", "DNS:worker-2".into()),
        ("wildcard", "worker-1", "DNS:*".into()),
        ("of-a-site", "worker-1", format!("{own},URI:https://worker-1")),
    ];
    for (request, owner, names) in &requests {
        request_certificate(lab, "worker-1", request, owner, names);
    }
    lab.ssh(
        "master-1",
        "systemctl is-active hullwright-approve.timer; systemctl start hullwright-approve.service",
    );
    let all = requests.map(|(request, ..)| request).join(" ");
    let approved = lab.kubectl(&format!(
        "get csr {all} -o jsonpath={{.items[?(@.status.conditions)].metadata.name}}"
    ));
    assert_eq!(approved, "own");
    lab.kubectl(&format!("delete csr {all}"));
}

pub fn each_default_has_its_effect() {
    with_cluster(|lab| {
        lab.kubectl("create secret generic kept --from-literal word=sealed-7c41e9");
        lab.kubectl("create configmap open --from-literal word=plain-7c41e9");
        assert_ne!(files_with(lab, "master-1", "plain-7c41e9", "/var/lib/etcd"), "");
        let anywhere = format!("/var/lib/etcd {AUDIT_LOG}");
        assert_eq!(files_with(lab, "master-1", "sealed-7c41e9", &anywhere), "");
        assert_eq!(files_with(lab, "master-1", "c2VhbGVkLTdjNDFlOQ", &anywhere), "");
        lab.ssh(
            "master-1",
            &format!(r#"grep '"verb":"create"' {AUDIT_LOG} | grep -q '"name":"kept"'"#),
        );
        kubectl(lab, "get --raw /debug/pprof/").exits(1).says("NotFound");

        lab.run("backup checked.tar").exits(0);
        let checked = lab.json("backup --check checked.tar");
        let secrets = lab.kubectl("get secrets -A -o name").lines().count();
        assert_eq!(checked["decrypted"], secrets, "{checked}");
        lab.kubectl("delete secret/kept configmap/open");

        let served = "openssl s_client -connect 127.0.0.1:10250 -CAfile /etc/kubernetes/pki/ca.crt \
                      -verify_hostname worker-2 -verify_return_error </dev/null";
        lab.ssh("worker-2", served);
        lab.ssh(
            "master-1",
            "pgrep -af kube-apiserver | grep -q kubelet-certificate-authority=/etc",
        );
        only_a_nodes_own_names_are_approved(lab);

        try_to_create(lab, &privileged_pod()).exits(0).says("would violate PodSecurity \"baseline");
        try_to_create(lab, &policy("web", "web")).exits(0).says("has no effect");
        let homes =
            lab.kubectl("get pods -n kube-system -l k8s-app=kube-dns -o jsonpath={..nodeName}");
        assert!(
            matches!(Vec::from_iter(homes.split(' '))[..], [one, other] if one != other),
            "{homes}"
        );
        lab.run("doctor --security").exits(0);
        assert_eq!(lab.json("status")["lacks"], json!([]));

        let (config, manifest) =
            ("/var/lib/kubelet/config.yaml", "/etc/kubernetes/manifests/kube-apiserver.yaml");
        lab.ssh(
            "worker-1",
            &format!(
                "cp -a {config} /root/was; sed -i 's/mode: Webhook/mode: AlwaysAllow/' {config}"
            ),
        );
        lab.ssh("master-1", &format!("chmod 644 {manifest}"));
        lab.run("plan --exit-code").exits(3).says("-  mode: AlwaysAllow").says("others may read");
        lab.ssh("worker-1", &format!("mv /root/was {config}"));
        lab.ssh("master-1", &format!("chmod 600 {manifest}"));
    });
}

pub fn access_ends_when_it_is_revoked() {
    with_cluster(|lab| {
        let grant = |file: &str, line: &str| {
            let issued = lab.run(&format!("access grant {line}")).exits(0).stdout;
            fs::write(lab.home().join(file), issued).unwrap();
        };
        let with = |file: &str, line: &str| kubectl(lab, &format!("--kubeconfig {file} {line}"));
        grant("ada", "ada --role view --namespace default --ttl 90d");
        grant("bob", "bob@example.com --role cluster-admin");
        with("ada", "get pods").exits(0);
        with("ada", "get pods -n kube-system").exits(1).says("User \"ada\" cannot list");
        with("ada", "delete deploy web --dry-run=server").exits(1).says("Forbidden");
        lab.run("access list")
            .exits(0)
            .says("ada              view           default")
            .says("bob@example.com");
        lab.run("access grant cy --role veiw").exits(2).says("no role called");
        lab.run("access grant cy --role view --namespace nowhere").exits(2).says("no namespace");
        lab.run("access grant system:kube-scheduler --role view").exits(2);

        lab.run("access revoke ada").exits(0);
        let is_refused = || with("ada", "get pods").succeeded().err().ok_or("it works".to_owned());
        until("ada is refused", is_refused);
        with("bob", "get nodes").exits(0);
        grant("again", "ada --role view");
        with("again", "get pods").exits(0);
        is_refused().unwrap();

        lab.kubectl("create rolebinding theirs --clusterrole view --user ada");
        lab.run("access revoke ada").exits(1).says("RoleBinding default/theirs");
        lab.kubectl("delete rolebinding theirs");
        lab.run("access revoke bob@example.com").exits(0);
        lab.run("access revoke bob@example.com").exits(1).says("granted nothing");
        assert_eq!(lab.json("access list"), json!({"access": []}));
    });
}

/// Serves an issuer on the control plane's loopback. Gives its CA, and a token for each audience.
fn start_issuer(lab: &Lab) -> (String, [String; 2]) {
    lab.ssh("master-1", include_str!("issuer.sh"));
    let file = |name: &str| lab.ssh("master-1", &format!("cat /srv/issuer/{name}"));
    (file("tls.crt"), ["cluster.token", "other.token"].map(file))
}

/// A pod that is told to end notes that on its node, a moment later.
fn a_shutdown_ends_pods_gracefully(lab: &Lab) {
    let mut leaving = deployment("leaving", &Image::Probe.reference(VERSION), 1);
    let pod = &mut leaving["spec"]["template"]["spec"];
    pod["terminationGracePeriodSeconds"] = 15.into();
    pod["volumes"] = json!([{"name": "out", "hostPath": {"path": "/srv"}}]);
    pod["containers"][0]["volumeMounts"] = json!([{"name": "out", "mountPath": "/out"}]);
    // systemd alone would run no hook, and kill it after three seconds.
    pod["containers"][0]["lifecycle"] =
        json!({"preStop": {"exec": {"command": ["sh", "-c", "sleep 5; touch /out/ended"]}}});
    leaving["metadata"]["namespace"] = "kube-system".into();
    lab.create(&leaving);
    lab.kubectl("rollout status -n kube-system deploy/leaving --timeout 120s");
    let boot = crate::shared::boot_id(lab, "worker-1");
    lab.run("ssh worker-1 -- systemctl reboot");
    until("the worker is back, and the hook has run", || {
        let said = Ran::of(&mut lab.command(&[
            "ssh",
            "worker-1",
            "--",
            "cat /srv/ended /proc/sys/kernel/random/boot_id",
        ]));
        said.succeeded()
            .and_then(|now| if now.trim() == boot { Err("it is still up".into()) } else { Ok(()) })
    });
    lab.kubectl("delete -n kube-system deploy/leaving --wait=false");
}

pub fn a_cluster_of_the_release_is_brought_up_to_the_profile() {
    let lab = &new_lab();
    let describe = |security: &str| {
        let pools = "[{name: master, role: control-plane}, {name: worker, role: worker, count: 1}]";
        lab.describe(&format!("version: {VERSION}\npools: {pools}\n{security}"));
    };
    describe("");
    released(lab, "apply -y");
    lab.create(&deployment("web", &Image::Probe.reference(VERSION), 2));
    lab.kubectl("create secret generic old --from-literal word=before-5d02aa");
    web_is_running(lab);
    let data = "/var/lib/etcd/member/snap";
    assert_ne!(files_with(lab, "master-1", "before-5d02aa", data), "");
    let life = lifeline(lab, "master-1");
    lab.run("plan --exit-code").exits(0).says("lacks: encrypted Secrets, an audit log");
    lab.run("status").exits(0).says("profile: standard");
    lab.run("rotate encryption-key -y").exits(1).says("not encrypted");
    lab.run("doctor --security").exits(1);
    assert_eq!((lab.apply(), lifeline(lab, "master-1")), (vec![], life));

    let (ca, [token, strangers]) = start_issuer(lab);
    fs::write(lab.home().join("issuer.crt"), ca.replace('\n', "\r\n")).unwrap();
    let containers = || lab.kubectl("get pods -l app=web -o jsonpath={..containerID}");
    let before = containers();
    describe(
        "security: {profile: standard, podSecurity: baseline, oidc: \
         {issuer: 'https://127.0.0.1:8444', clientId: cluster, groupsClaim: groups, caFile: issuer.crt}}",
    );
    eprintln!("{}", lab.run("apply -y").exits(0).stderr);
    assert_eq!((lab.plan(), containers()), (vec![], before));
    assert_eq!(files_with(lab, "master-1", "before-5d02aa", data), "");
    assert_eq!(lab.kubectl("get secret old -o jsonpath={.data.word}"), "YmVmb3JlLTVkMDJhYQ==");
    try_to_create(lab, &privileged_pod()).exits(1).says("violates PodSecurity");
    lab.run("doctor --security").exits(0);

    let ask = |token: &str| {
        let server =
            "--server https://127.0.0.1:6443 --certificate-authority /etc/kubernetes/pki/ca.crt";
        let line = format!("kubectl --kubeconfig /dev/null {server} --token {token} auth whoami");
        Ran::of(&mut lab.command(&["ssh", "master-1", "--", &line]))
    };
    let known = until("the issuer's token is taken", || ask(&token).succeeded());
    assert!(
        known.contains("oidc:ada") && known.contains("[oidc:system:masters system:authenticated]"),
        "{known}"
    );
    ask(&strangers).exits(1).says("Unauthorized");
    a_shutdown_ends_pods_gracefully(lab);

    let manifest = "/etc/kubernetes/manifests/kube-apiserver.yaml";
    lab.ssh("master-1", &format!("sed -i 's/mode=Node,RBAC/mode=AlwaysAllow/' {manifest}"));
    lab.run("apply -y").exits(0).says("loosened by `--authorization-mode=AlwaysAllow`");
    until("strangers are refused again", || {
        let answer = kubectl(lab, "auth can-i list secrets --as nobody").stdout;
        if answer.trim() == "no" { Ok(()) } else { Err(answer) }
    });
    lab.run("doctor").exits(0);
}

pub fn a_denied_connection_fails_and_an_allowed_one_works() {
    let hosts = Hosts::bare(new_lab(), &["ant", "bee"]);
    let mut mirrors = Mirrors::serve(&hosts);
    mirrors.add_kube_router(&hosts, "ant");
    let fields = format!("version: {VERSION}\n{}", mirrored::software(&mut mirrors, &[VERSION]));
    hosts.describe_hosts(&["ant"], &["bee"], &fields);
    hosts.apply();
    assert_eq!(hosts.plan(), [""; 0]);
    for (app, node) in
        [("server", "bee"), ("friend", "ant"), ("stranger", "ant"), ("neighbour", "bee")]
    {
        let mut workload = deployment(app, upstream::pinned(Image::Probe).unwrap(), 1);
        let pod = &mut workload["spec"]["template"]["spec"];
        pod["nodeName"] = node.into();
        pod["containers"][0]["imagePullPolicy"] = "IfNotPresent".into();
        pod["containers"][0]["command"] =
            json!(["sh", "-c", "echo ok >/tmp/index.html; exec httpd -f -p 8080 -h /tmp"]);
        hosts.create(&workload);
    }
    hosts.kubectl("expose deploy server --port 80 --target-port 8080");
    let reaches = |wanted: [bool; 3]| {
        until(&format!("the calls end as {wanted:?}"), || {
            let call = |app| {
                kubectl(&hosts, &format!("exec deploy/{app} -- timeout 3 wget -qO- server")).stdout
                    == "ok\n"
            };
            let found = ["friend", "stranger", "neighbour"].map(call);
            if found == wanted {
                Ok(())
            } else {
                Err(format!("{found:?}\n{}", hosts.kubectl("get pods -A")))
            }
        });
    };
    reaches([true; 3]);
    assert_eq!(try_to_create(&hosts, &policy("server", "friend")).exits(0).stderr, "");
    hosts.create(&policy("server", "friend"));
    reaches([true, false, false]);
    hosts.run("verify").exits(0);
    hosts.run("doctor").exits(0);
    hosts.kubectl("delete networkpolicy server");
    reaches([true; 3]);
    hosts.run("delete -y").exits(0);
    assert_eq!(hosts.on("ant", "iptables-save | grep KUBE- || true; ipset list -name"), "");
}
