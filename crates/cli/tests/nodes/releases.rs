//! Helm releases, and agents on every node.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use hullwright_lab::{Lab, Ran, cache_folder, until};
use hullwright_model::software::Image;
use hullwright_software::Cache;
use serde_json::json;

use crate::changes::declare;
use crate::shared::{VERSION, deployment, new_lab, with_cluster};

const NOTHING: [&str; 0] = [];
const CANARY: &str = "canary-41d8e2b6";

/// A DaemonSet that can be switched off, and a ConfigMap with the values.
pub fn write_chart(lab: &Lab, version: &str) {
    let folder = lab.home().join("agent");
    fs::create_dir_all(folder.join("templates")).unwrap();
    let mut agent = deployment("{{ .Release.Name }}", "{{ .Values.image }}", 0);
    agent["kind"] = "DaemonSet".into();
    agent["spec"].as_object_mut().unwrap().remove("replicas");
    agent["spec"]["template"]["spec"].as_object_mut().unwrap().remove("topologySpreadConstraints");
    let data = json!({"word": "{{ .Values.word }}", "version": "{{ .Chart.Version }}"});
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "{{ .Release.Name }}"}, "data": data});
    let values = json!({"image": Image::Probe.reference(VERSION), "agent": true, "word": "stock"});
    for (name, text) in [
        ("Chart.yaml", format!("apiVersion: v2\nname: agent\nversion: {version}\n")),
        ("values.yaml", values.to_string()),
        ("templates/map.yaml", map.to_string()),
        ("templates/agent.yaml", format!("{{{{ if .Values.agent }}}}\n{agent}\n{{{{ end }}}}")),
    ] {
        fs::write(folder.join(name), text).unwrap();
    }
}

/// Helm, as the user would run it.
#[track_caller]
fn helm(lab: &Lab, line: &str) -> String {
    let mut command = Command::new(Cache::new(cache_folder()).helm(&|_| ()).unwrap());
    command.args(line.split(' ')).current_dir(lab.home()).env("HOME", lab.home());
    Ran::of(command.env("KUBECONFIG", lab.state_folder().join("kubeconfig"))).exits(0).stdout
}

fn with_releases(lab: &Lab, releases: &str) {
    declare(lab, "", "count: 2", &format!("releases: [{releases}]"));
}

fn value(lab: &Lab, release: &str, key: &str) -> String {
    lab.kubectl(&format!("get configmap {release} -o jsonpath={{.data.{key}}}"))
}

fn nodes_of(lab: &Lab, selection: &str) -> Vec<String> {
    let names = lab.kubectl(&format!("get pods {selection} -o jsonpath={{..spec.nodeName}}"));
    let mut names: Vec<_> = names.split_whitespace().map(String::from).collect();
    names.sort();
    names
}

pub fn an_agent_runs_on_every_node_and_a_claim_binds() {
    with_cluster(|lab| {
        write_chart(lab, "1.0.0");
        let release = "releases: [{name: agent, chart: agent, everyNode: true}]";
        declare(lab, "", "count: 2", &format!("storage: {{}}\n{release}"));
        lab.run("apply -y").exits(0).says("each of 3 nodes has a ready pod").says("a claim bound");
        assert_eq!(nodes_of(lab, "-l app=agent"), ["master-1", "worker-1", "worker-2"]);
        assert_eq!(lab.plan(), NOTHING);

        with_releases(lab, "");
        assert_eq!(lab.apply(), ["remove storage local", "remove release agent"]);
        assert_eq!(lab.kubectl("get daemonsets,storageclasses -o name"), "");
    });
}

pub fn a_release_is_upgraded_rolled_back_and_taken_over() {
    with_cluster(|lab| {
        write_chart(lab, "1.0.0");
        let agent =
            |fields: &str| with_releases(lab, &format!("{{name: agent, chart: agent, {fields}}}"));
        agent("everyNode: true, values: {agent: false}");
        lab.run("apply -y").exits(1).says("renders no DaemonSet");
        assert_eq!(helm(lab, "list --short"), "");

        helm(lab, "install agent ./agent --set word=theirs");
        agent("");
        lab.run("plan").exits(1).says("takeOver");
        lab.run("apply -y").exits(1).says("did not install");
        agent("takeOver: true, timeout: 30s, values: {image: example.test/absent}");
        lab.run("apply -y").exits(1).says("The release was rolled back");
        with_releases(lab, "");
        assert_eq!((lab.plan(), value(lab, "agent", "word")), (vec![], "theirs".into()));

        fs::write(lab.home().join("word"), CANARY).unwrap();
        let good = "takeOver: true, everyNode: true, values: {word: {fromFile: word}}";
        agent(good);
        let mut run = lab.start_until("apply -y", "install release agent");
        let mut saw_helm = false;
        while run.try_wait().unwrap().is_none() {
            let processes = Ran::of(Command::new("ps").args(["axeww"])).stdout;
            assert!(!processes.contains(CANARY));
            saw_helm |= processes.contains("helm --namespace=default upgrade agent");
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        assert!(saw_helm && run.wait().unwrap().success());
        assert_eq!(value(lab, "agent", "word"), CANARY);
        Ran::of(Command::new("grep").args(["-r", CANARY]).arg(lab.state_folder())).exits(1);
        assert!(!lab.ssh("master-1", "cat /var/lib/hullwright/record.json").contains(CANARY));

        agent("everyNode: true, timeout: 30s, values: {image: example.test/absent}");
        lab.run("plan").says("+image: example.test/absent");
        lab.run("apply -y").exits(1).says("is not present with pull policy").says("rolled back");
        assert_eq!(value(lab, "agent", "word"), CANARY);
        agent(good);
        assert_eq!(lab.plan(), NOTHING);

        helm(lab, "upgrade agent ./agent --set word=by-hand");
        lab.run("plan").says("was made by hand");
        lab.run("verify --timeout 25s").exits(1).says("has no pod on master-1");
        assert_eq!(lab.apply(), ["update release agent"]);
        assert_eq!(value(lab, "agent", "word"), CANARY);

        agent("everyNode: true, values: {image: example.test/absent}");
        let mut run = lab.start_until("apply -y", "is not present");
        Ran::of(Command::new("kill").args(["-KILL", "--", &format!("-{}", run.id())])).exits(0);
        run.wait().unwrap();
        agent(good);
        lab.run("apply -y").exits(0).says("is pending-upgrade");
        assert_eq!(lab.plan(), NOTHING);
    });
}

/// Serves a folder's files on the loopback, for as long as the tests run.
fn serve(folder: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let name = head[0].split([' ', '/']).nth(2).unwrap();
            let (status, body) = fs::read(folder.join(name)).map_or((404, vec![]), |it| (200, it));
            let head = format!("HTTP/1.0 {status} X\r\nContent-Length: {}\r\n\r\n", body.len());
            stream.write_all(&[head.into_bytes(), body].concat()).unwrap();
        }
    });
    address
}

struct Registry(Child, String);

impl Registry {
    fn start(folder: &Path) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let storage = json!({"filesystem": {"rootdirectory": folder.join("registry")}});
        let config = json!({"version": 0.1, "storage": storage, "http": {"addr": address}});
        fs::write(folder.join("registry.yaml"), config.to_string()).unwrap();
        let mut command = Command::new("docker-registry");
        command.arg("serve").arg(folder.join("registry.yaml"));
        let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let registry = Self(child.expect("docker-registry"), format!("oci://{address}/charts"));
        until("it listens", || std::net::TcpStream::connect(address).map_err(|it| it.to_string()));
        registry
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn charts_come_from_a_repository_or_a_registry() {
    with_cluster(|lab| {
        let (repository, registry) =
            (serve(lab.home().join("served")), Registry::start(lab.home()));
        let publish = |version: &str| {
            write_chart(lab, version);
            helm(lab, "package agent --destination served");
            helm(lab, "repo index served");
            helm(lab, &format!("push served/agent-{version}.tgz {} --plain-http", registry.1));
        };
        let both = |fields: &str| {
            let one = |name: &str, repo: &str| {
                format!(
                    "{{name: {name}, repo: '{repo}', chart: agent, valuesFiles: ['my, values.yaml'], {fields}}}"
                )
            };
            with_releases(
                lab,
                &format!("{}, {}", one("served", &repository), one("pushed", &registry.1)),
            );
            lab.apply();
            ["served", "pushed"]
                .map(|it| format!("{} {}", value(lab, it, "version"), value(lab, it, "word")))
        };
        let word = |word: &str| {
            fs::write(lab.home().join("my, values.yaml"), format!("word: {word}\nagent: false"))
                .unwrap()
        };
        publish("1.0.0");
        word("first");
        assert_eq!(both(""), ["1.0.0 first"; 2]);

        publish("1.1.0");
        assert_eq!(lab.plan(), NOTHING);
        word("second");
        assert_eq!(both(""), ["1.0.0 second"; 2]);
        assert_eq!(both("version: 1.1.0, values: {word: third}"), ["1.1.0 third"; 2]);
    });
}

/// The example as it stands, but for its name.
pub fn consul_has_an_agent_on_the_master_and_nothing_else() {
    let lab = &new_lab();
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    Ran::of(Command::new("cp").arg("-r").arg(examples.join("consul")).arg(lab.home())).exits(0);
    let example = fs::read_to_string(examples.join("consul.yaml")).unwrap();
    let example = example.split_once("\nname: consul\n").unwrap().1;
    let has_agents = |nodes: &[&str]| {
        until("Consul lists them", || {
            let members = lab.kubectl("-n consul exec consul-server-0 -- consul members");
            let clients =
                members.lines().filter(|it| it.contains(" alive ") && it.contains(" client "));
            let clients: Vec<_> = clients.filter_map(|line| line.split(' ').next()).collect();
            if clients == nodes { Ok(()) } else { Err(members) }
        });
    };

    lab.describe(example);
    lab.follow(
        "how-to/agent.md",
        &[("examples/consul/", "consul/"), ("-f examples/consul.yaml", "")],
    );
    has_agents(&["master-1", "worker-1", "worker-2", "worker-3"]);
    assert_eq!(lab.plan(), NOTHING);
    let mut ordinary = deployment("web", &Image::Probe.reference(VERSION), 10);
    ordinary["spec"]["template"]["spec"]["topologySpreadConstraints"] = json!([]);
    lab.create(&ordinary);
    lab.kubectl("rollout status deployment web --timeout 120s");
    assert!(nodes_of(lab, "-l app=web").iter().all(|node| node.starts_with("worker-")));
    assert_eq!(lab.plan(), NOTHING);

    lab.describe(&example.replace("everyNode: true", "everyNode: false"));
    lab.apply();
    has_agents(&["worker-1", "worker-2", "worker-3"]);
    lab.run("doctor").says("daemonset-untolerated-taint").says("master-1").says("consul-client");

    let infra =
        "  - {name: infra, role: worker, taints: [{key: infra, effect: NoExecute}]}\nstorage:";
    lab.describe(&example.replace("storage:", infra));
    lab.run("apply -y").exits(0).says("each of 5 nodes has a ready pod");
    has_agents(&["infra-1", "master-1", "worker-1", "worker-2", "worker-3"]);
}
