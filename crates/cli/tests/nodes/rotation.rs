//! `rotate`, while an application is called and a pod calls the API.

use std::fs;

use hullwright_lab::{Lab, Ran, until};
use hullwright_model::software::Image;
use serde_json::json;

use crate::security::files_with;
use crate::shared::{VERSION, deployment, new_lab};

/// A replicated application, and on the worker two callers that log each answer. One calls the
/// application. The other calls the API with a pod's token and CA, which it reads as a client library
/// does: the token once a minute.
fn start_callers(lab: &Lab, pools: &str) {
    lab.describe(&format!("pools: [{pools}, {{name: worker, role: worker, count: 1}}]"));
    lab.apply();
    let image = Image::Probe.reference(VERSION);
    let mut web = deployment("web", &image, 2);
    let pod = &mut web["spec"]["template"]["spec"];
    pod["terminationGracePeriodSeconds"] = 6.into();
    let main = &mut pod["containers"][0];
    main["command"] =
        json!(["sh", "-c", "echo ok >/tmp/index.html; exec httpd -f -p 8080 -h /tmp"]);
    main["readinessProbe"] = json!({"tcpSocket": {"port": 8080}, "periodSeconds": 1});
    lab.create(&web);
    lab.kubectl("expose deploy web --port 80 --target-port 8080");
    lab.kubectl("rollout status deploy/web --timeout 120s");
    let address = lab.kubectl("get service web -o jsonpath={.spec.clusterIP}");
    let calls = format!("while sleep 0.5; do timeout 10 wget -qO- {address} || echo failed; done");
    let container = json!({"name": "main", "image": image, "command": ["sh", "-c", calls]});
    let spec = json!({"terminationGracePeriodSeconds": 0, "containers": [container]});
    lab.create(
        &json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "caller"}, "spec": spec}),
    );
    lab.kubectl("wait pod/caller --for condition=Ready --timeout 120s");
    lab.kubectl("create secret generic kept --from-literal word=sealed-90b3f1");
    lab.kubectl("create rolebinding caller --clusterrole edit --serviceaccount default:default");

    let uid = lab.kubectl("get pod caller -o jsonpath={.metadata.uid}");
    lab.ssh("worker-1", &format!(
        r#"cat >/root/call.sh <<'END'
cd /var/lib/kubelet/pods/{uid}/volumes/kubernetes.io~projected/kube-api-access-*
server=$(sed -n 's/^ *server: //p' /etc/kubernetes/kubelet.conf)
while token=$(cat token); do
  until=$(($(date +%s) + 60))
  while sleep 0.5 && [ "$(date +%s)" -lt $until ]; do
    curl -so /dev/null -m 10 -w '%{{http_code}} %{{exitcode}}\n' --cacert ca.crt -H "Authorization: Bearer $token" \
      "$server/api/v1/namespaces/default/secrets/kept" >>/root/answers
  done
done
END
systemd-run --quiet sh /root/call.sh"#
    ));
}

/// An API server that restarts refuses connections, and as it starts it has yet to read the roles.
/// But none may doubt the token, be doubted, or fail to decrypt.
fn no_call_has_failed(lab: &Lab) {
    let answers = until("the log", || Ran::of(&mut lab.kubectl_command("logs caller")).succeeded());
    assert!(answers.lines().count() > 20 && answers.lines().all(|line| line == "ok"), "{answers}");
    let answers = lab.ssh("worker-1", "sort /root/answers | uniq -c");
    eprintln!("{answers}");
    let is_wrong =
        |line: &str| line.contains(" 401 ") || line.contains(" 500 ") || line.ends_with(" 60");
    assert!(answers.contains(" 200 0") && !answers.lines().any(is_wrong), "{answers}");
}

/// Each run is killed as it reaches the next of these steps, and the last one finishes.
fn rotate(lab: &Lab, key: &str, killed_at: &[&str], finish: &str) {
    let line = format!("rotate {key} -y");
    for landmark in killed_at {
        let mut run = lab.start_until(&line, landmark);
        std::thread::sleep(std::time::Duration::from_millis(700));
        run.kill().and_then(|()| run.wait()).unwrap();
    }
    lab.run(finish).exits(0);
    assert_eq!(lab.plan(), [""; 0]);
}

fn key_name(lab: &Lab) -> String {
    lab.ssh(
        "master-1",
        "grep -o 'hullwright-[0-9]*-[0-9a-f]*' /etc/kubernetes/pki/hullwright-encryption.yaml",
    )
}

fn each_old_key_stops_working(lab: &Lab, kills: [&[&str]; 3]) {
    let old = key_name(lab);
    // The node may finish the last phase by itself, and `rotate` would then begin another.
    rotate(lab, "encryption-key", kills[0], "apply -y");
    assert!(key_name(lab).starts_with("hullwright-2-") && key_name(lab).lines().count() == 1);
    assert_eq!(files_with(lab, "master-1", &format!("v1:{old}:"), "/var/lib/etcd/member/snap"), "");
    assert_eq!(lab.kubectl("get secret kept -o jsonpath={.data.word}"), "c2VhbGVkLTkwYjNmMQ==");

    let stored =
        json!({"name": "stored", "annotations": {"kubernetes.io/service-account.name": "default"}});
    lab.create(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": stored, "type": "kubernetes.io/service-account-token"}));
    let stored = || lab.kubectl("get secret stored -o go-template={{.data.token|base64decode}}");
    let is_taken = |token: &str| {
        let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview", "spec": {"token": token}});
        fs::write(lab.home().join("review.json"), review.to_string()).unwrap();
        lab.kubectl("create -f review.json -o jsonpath={.status.authenticated}") == "true"
    };
    lab.kubectl("wait secret/stored --for jsonpath={.data.token} --timeout 90s");
    let old = [lab.kubectl("create token default"), stored()];
    assert!(old.iter().all(|token| is_taken(token)));
    let finish = if kills[1].is_empty() { "rotate service-account-key -y" } else { "apply -y" };
    rotate(lab, "service-account-key", kills[1], finish);
    assert!(!old.iter().any(|token| is_taken(token)) && is_taken(&stored()));

    let kubeconfig = lab.state_folder().join("kubeconfig");
    fs::copy(&kubeconfig, lab.home().join("leaked")).unwrap();
    let pods = || lab.kubectl("get pods -l app=web -o name --field-selector status.phase=Running");
    let before = pods();
    rotate(lab, "ca", kills[2], "rotate ca -y");
    let leaked = "--kubeconfig leaked --insecure-skip-tls-verify get nodes";
    Ran::of(&mut lab.kubectl_command(leaked)).exits(1).says("must be logged in");
    assert!(pods().lines().all(|pod| !before.contains(pod)));
    let clients = lab.kubectl("get -n kube-system configmap extension-apiserver-authentication -o jsonpath={.data.client-ca-file}");
    assert_eq!(clients, lab.ssh("worker-1", "cat /etc/kubernetes/pki/ca.crt"));
    no_call_has_failed(lab);
    lab.run("doctor --security").exits(0);
}

pub fn each_is_finished_though_it_is_killed_in_every_phase() {
    let lab = &new_lab();
    start_callers(lab, "{name: master, role: control-plane}");
    each_old_key_stops_working(
        lab,
        [
            &["write with the new key", "drop their old revisions"],
            &[
                "make a new one",
                "sign with the new key",
                "renew the pods' tokens",
                "drop the old key",
            ],
            &[
                "trust both CAs",
                "roll the workloads out",
                "sign with the new CA",
                "get new certificates",
                "drop the old CA",
            ],
        ],
    );
    // With the new CA, and the new keys in its backup.
    lab.run("backup saved.tar").exits(0);
    lab.destroy("master-1");
    lab.run("restore saved.tar -y").exits(0);
    assert_eq!(lab.kubectl("get secret kept -o jsonpath={.data.word}"), "c2VhbGVkLTkwYjNmMQ==");
}

pub fn three_control_planes_take_each_phase_in_turn() {
    let lab = &new_lab();
    start_callers(lab, "{name: master, role: control-plane, count: 3}");
    each_old_key_stops_working(lab, [&["read with the new key", "drop the old key"], &[], &[]]);
}
