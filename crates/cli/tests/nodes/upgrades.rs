//! From one minor to the next.

use hullwright_lab::{Lab, Ran, until};
use hullwright_model::software::Image;
use serde_json::json;

use crate::chain;
use crate::shared::{VERSION, deployment};

/// Two replicas that say when they are ready, outlast their endpoints, and have a budget.
pub fn serve(lab: &Lab, image: &str) -> String {
    let mut web = deployment("web", image, 2);
    let pod = &mut web["spec"]["template"]["spec"];
    pod["terminationGracePeriodSeconds"] = 8.into();
    pod["topologySpreadConstraints"][0]["whenUnsatisfiable"] = "ScheduleAnyway".into();
    let container = &mut pod["containers"][0];
    container["command"] =
        json!(["sh", "-c", "echo ok >/tmp/index.html; exec httpd -f -p 8080 -h /tmp"]);
    container["readinessProbe"] =
        json!({"httpGet": {"port": 8080}, "periodSeconds": 1, "timeoutSeconds": 5});
    container["lifecycle"] = json!({"preStop": {"sleep": {"seconds": 6}}});
    lab.create(&web);
    lab.kubectl("create poddisruptionbudget web --selector app=web --min-available 1");
    lab.kubectl("expose deployment web --port 8080");
    lab.kubectl("rollout status deployment web --timeout 120s");
    lab.kubectl("get service web -o jsonpath={.spec.clusterIP}")
}

/// The virtual IP is away for a moment after its only holder's kubelet has restarted.
fn versions(lab: &Lab) -> String {
    let ask = || lab.kubectl_command("get nodes -o jsonpath={..kubeletVersion}");
    until("the API answers", || Ran::of(&mut ask()).succeeded())
}

pub fn no_request_fails_though_the_first_run_is_killed() {
    let hosts = chain::build("1.33.4", &["ant"]);
    let describe = |version: &str| chain::describe(&hosts, version, &["ant"]);
    let fetch = format!(
        "curl -sS --max-time 5 http://{}:8080",
        serve(&hosts, &Image::Probe.reference("1.33.4"))
    );
    until("the Service answers", || hosts.try_on("ant", &fetch));
    hosts.on(
        "ant",
        &format!(
            "systemd-run --unit poll sh -c 'while sleep 0.2; do {fetch}; done >/run/answers 2>&1'"
        ),
    );

    // As a rebuild by 0.1.0 has left it.
    let stored =
        "-n kube-system get configmap kubeadm-config -o jsonpath={.data.ClusterConfiguration}";
    let settings = hosts.kubectl(stored);
    assert!(settings.contains("proxy: {}") && !settings.contains("disabled"), "{settings}");
    let disabled = settings.replace("proxy: {}", "proxy: {disabled: true}");
    let mut patch = hosts.kubectl_command("-n kube-system patch configmap kubeadm-config --patch");
    Ran::of(patch.arg(json!({"data": {"ClusterConfiguration": disabled}}).to_string())).exits(0);

    describe("1.34.3");
    let shown = hosts.plan();
    assert!(shown.contains(&format!("create backup {}", hosts.name)), "{shown:?}");
    let mut run = hosts.start_until("apply -y", "bee: drain");
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(versions(&hosts), "v1.34.3 v1.33.4 v1.33.4");
    assert_eq!(std::fs::read_dir(hosts.home().join("state/backups")).unwrap().count(), 1);
    describe("1.33.4");
    hosts.run("apply -y").exits(1).says("cannot be downgraded");
    describe("1.34.3");
    hosts.apply();

    let answers = hosts.on("ant", "systemctl stop poll; cat /run/answers");
    assert_eq!(Vec::from_iter(answers.lines().filter(|line| *line != "ok")), [""; 0]);
    assert!(answers.lines().count() > 100);
    eprint!("({} requests) ", answers.lines().count());
    assert_eq!(versions(&hosts), "v1.34.3 v1.34.3 v1.34.3");
    let images =
        hosts.kubectl("-n kube-system get pods -o jsonpath={.items[*].spec.containers[*].image}");
    assert!(images.contains("kube-proxy:v1.34.3") && !images.contains("v1.33"), "{images}");
    assert_eq!(hosts.on("ant", "find /etc/kubernetes/tmp -name 'kubeadm-backup-etcd-*'"), "");
    assert_eq!(hosts.ready_nodes(), ["ant", "bee", "cat"]);
    assert_eq!(hosts.plan(), [""; 0]);
    assert!(!hosts.kubectl(stored).contains("disabled"));

    hosts.kubectl("delete deployment,service,poddisruptionbudget web");
    let old = Image::Proxy.reference("1.33.4");
    hosts.kubectl(&format!("-n kube-system set image daemonset kube-proxy kube-proxy={old}"));
    assert_eq!(hosts.apply(), ["restart addon kube-proxy"]);
    assert_eq!(hosts.plan(), [""; 0]);
    hosts.preload(VERSION);
    chain::pass_on(hosts, &["ant"]);
}
