//! A local cluster as a developer uses it: ports, folders, images, manifests, logs and snapshots.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::process::Command;
use std::time::Duration;

use hullwright_lab::{Lab, Ran, bundle, until};
use hullwright_model::software::Image;
use serde_json::{Value, json};

use crate::shared::{VERSION, boot_id, new_lab};

const PASSWORD: &str = "correct-horse-battery";
const HOOKS: &str = "hooks: {beforeJoin: 'test ! -e /etc/kubernetes/kubelet.conf; echo $HULLWRIGHT_NODE >/out/joined', \
                     beforeRemove: 'echo $HULLWRIGHT_NODE >/out/left'}";
const APP: &str = r#"apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}, annotations: {note: "{{ stays }} <no value>"}}
    spec:
      terminationGracePeriodSeconds: 1
      nodeSelector: {kubernetes.io/hostname: master-1}
      tolerations: [{operator: Exists, effect: NoSchedule}]
      containers:
        - name: web
          image: shop:dev
          command: [sh, -c, 'echo "logging in with $DB"; exec httpd -f -p 8080 -h /www']
          envFrom: [{secretRef: {name: shop}}]
          volumeMounts: [{name: src, mountPath: /www}, {name: data, mountPath: /data}]
      volumes: [{name: src, hostPath: {path: /src}}, {name: data, persistentVolumeClaim: {claimName: shop}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: shop}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec: {type: LoadBalancer, selector: {app: shop}, ports: [{port: 8080, nodePort: 30080}]}
"#;
const EXTRAS: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: offers.shop.test}
spec:
  group: shop.test
  scope: Namespaced
  names: {plural: offers, kind: Offer}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
{apiVersion: shop.test/v1, kind: Offer, metadata: {name: winter}}
---
{apiVersion: v1, kind: Service, metadata: {name: names, namespace: kube-system}, spec: {
  type: LoadBalancer, selector: {k8s-app: kube-dns}, ports: [{port: 5300, targetPort: 53, protocol: UDP}]}}
";

fn write(lab: &Lab, path: &str, text: &str) {
    let path = lab.home().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

pub fn page(address: &str) -> Result<String, String> {
    let fetch = || {
        let (mut stream, mut answer) = (TcpStream::connect(address)?, String::new());
        stream.set_read_timeout(Some(Duration::from_secs(5)))?;
        stream.write_all(b"GET / HTTP/1.0\r\n\r\n")?;
        stream.read_to_string(&mut answer).map(|_| answer)
    };
    let answer = fetch().map_err(|error| error.to_string())?;
    answer.split_once("\r\n\r\n").map(|(_, body)| body.into()).ok_or(answer)
}

/// Where `status` says that the host reaches it.
pub fn address_of(lab: &Lab, service: &str) -> String {
    until("`status` tells of the Service", || {
        let status = lab.run("status -o json").json();
        let found =
            status["services"].as_array().into_iter().flatten().find(|it| it["service"] == service);
        let via = &found.ok_or_else(|| status.to_string())?["via"];
        Ok(format!("{}:{}", via["address"].as_str().unwrap(), via["hostPort"]))
    })
}

fn describe(lab: &Lab, local: &str, workers: u32, more: &str) {
    lab.describe(&format!(
        "provider: {{local: {{{local}}}}}\nstorage: {{}}\n{more}\npools:\n- {{name: master, role: control-plane}}\n\
         - {{name: worker, role: worker, count: {workers}, {HOOKS}}}"
    ));
}

/// With the bundle's kubectl at hand, which builds kustomizations.
fn run(lab: &Lab, line: &str) -> Ran {
    let kubectl = bundle().program("kubectl");
    let path =
        format!("{}:{}", kubectl.parent().unwrap().display(), std::env::var("PATH").unwrap());
    Ran::of(lab.command(&Vec::from_iter(line.split(' '))).env("PATH", path))
}

pub fn an_application_is_reached_changed_broken_and_returned_to() {
    let lab = new_lab();
    let source = "mounts: [{hostPath: src, nodePath: /src, readOnly: true}";
    write(&lab, "src/index.html", "one");
    write(&lab, "out/kept", "");
    describe(&lab, &format!("{source}]"), 0, "");
    lab.run("apply -y").exits(0).says("kubectl now uses it");
    Ran::of(lab.kubectl_command("get nodes").env_remove("KUBECONFIG")).exits(0).says("master-1");
    lab.run("ssh master-1 -- touch /src/new").exits(1).says("Read-only");

    // Its layer is on the node already, so only its index travels.
    let (ctr, image) = ("ctr -n k8s.io images", "docker.io/library/shop:dev");
    let probe = Image::Probe.reference(VERSION);
    let export =
        format!("{ctr} tag {probe} {image} >&2; {ctr} export - {image}; {ctr} remove {image} >&2");
    let archive = || lab.home().join("shop.tar");
    Ran::of(
        lab.command(&["ssh", "master-1", "--", &export]).stdout(File::create(archive()).unwrap()),
    )
    .exits(0);
    Ran::of(lab.command(&["load", "-"]).stdin(File::open(archive()).unwrap())).exits(0).says(image);

    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "shop"}, "stringData": {"DB": PASSWORD}});
    write(&lab, "app/shop.yaml", APP);
    write(&lab, "app/secret.json", &secret.to_string());
    write(&lab, "extras/all.yaml", EXTRAS);
    write(&lab, "extras/kustomization.yaml", "resources: [all.yaml]");
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, booted) = (taken.local_addr().unwrap(), boot_id(&lab, "master-1"));
    let mounts = format!("{source}, {{hostPath: ./out, nodePath: /out}}]");
    let local = format!("{mounts}, ports: [{{hostPort: {}, nodePort: 30080}}]", port.port());
    describe(&lab, &local, 0, "manifests: [app, extras]");
    run(&lab, "apply -y").exits(1).says(&format!("cannot listen on {port}/tcp"));
    drop(taken);
    run(&lab, "apply -y").exits(0).says("hullwright-manifests");
    assert_eq!(boot_id(&lab, "master-1"), booted);
    assert_eq!(lab.kubectl("get deployment shop -o jsonpath={..note}"), "{{ stays }} <no value>");
    assert_eq!(lab.kubectl("get offers -o jsonpath={..name}"), "winter");

    let (shop, port) = (address_of(&lab, "default/shop"), port.to_string());
    let told = lab.kubectl("get service shop -o jsonpath={.status.loadBalancer.ingress[0].ip}");
    assert!(shop.starts_with(&format!("{told}:")), "{shop} {told}");
    assert_eq!(until("the balancer serves", || page(&shop)), "one");
    write(&lab, "src/index.html", "two");
    assert_eq!(page(&port).unwrap(), "two");
    answers_over_udp(&address_of(&lab, "kube-system/names"));

    // A new worker gets the folders and the image, and runs its hooks.
    write(&lab, "app/shop.yaml", &APP.replace("Seconds: 1", "Seconds: 2"));
    describe(&lab, &mounts, 1, "manifests: [app]");
    let applied = run(&lab, "apply -y").exits(0).says("+        terminationGracePeriodSeconds: 2");
    assert!(!applied.stdout.contains(PASSWORD));
    assert!(page(&port).is_err());
    assert_eq!(lab.kubectl("get offers -o name"), "");
    assert!(lab.ssh("worker-1", &format!("{ctr} ls -q; cat /src/index.html")).ends_with("two"));
    assert!(lab.ssh("worker-1", &format!("{ctr} check -q")).contains(image));
    assert_eq!(fs::read_to_string(lab.home().join("out/joined")).unwrap(), "worker-1\n");
    assert_eq!(lab.plan(), [""; 0]);

    let in_pod =
        |line: &str| Ran::of(&mut lab.kubectl_command(&format!("exec deployment/shop -- {line}")));
    in_pod("touch /data/before").exits(0);
    lab.run("snapshot save installed -y").exits(0).says("Snapshot installed is saved");
    lab.run("snapshot save installed -y").exits(2).says("already");
    until("the pod is back", || in_pod("mv /data/before /data/after").succeeded());
    describe(&lab, &mounts, 0, "manifests: [app]");
    lab.run("apply -y").exits(0);
    assert_eq!(fs::read_to_string(lab.home().join("out/left")).unwrap(), "worker-1\n");

    logs_hold_the_cause_and_no_secret(&lab);
    lab.run("snapshot restore installed").exits(2).says("LOSES DATA");
    lab.run("snapshot restore installed -y").exits(0).says("ok  dns");
    assert_eq!(lab.ready_nodes(), ["master-1", "worker-1"]);
    assert_eq!(until("the pod is back", || in_pod("ls /data").succeeded()).trim(), "before");
    assert_eq!(until("the balancer serves", || page(&shop)), "two");

    assert_eq!(lab.json("snapshot list")["snapshots"][0]["nodes"], json!(["master-1", "worker-1"]));
    lab.run("snapshot delete installed -y").exits(0);
    lab.run("snapshot restore installed -y").exits(2).says("it has none");
    lab.run("delete -y").exits(0);
    assert!(lab.home().join("out/kept").exists() && page(&shop).is_err());
    assert!(!fs::read_to_string(lab.home().join(".kube/config")).unwrap().contains(&lab.name));
}

fn answers_over_udp(server: &str) {
    let mut question = b"hw\x01\0\0\x01\0\0\0\0\0\0".to_vec();
    question.extend(b"\x0akubernetes\x07default\x03svc\x07cluster\x05local\0\0\x01\0\x01");
    let (socket, mut answer) = (UdpSocket::bind("127.0.0.1:0").unwrap(), [0; 512]);
    socket.set_read_timeout(Some(Duration::from_secs(2))).unwrap();
    socket.connect(server).unwrap();
    let length = until("CoreDNS answers", || {
        socket.send(&question).and_then(|_| socket.recv(&mut answer)).map_err(|it| it.to_string())
    });
    assert!(answer[..length].ends_with(&[10, 96, 0, 1]), "{:?}", &answer[..length]);
}

/// Leaves the API down.
fn logs_hold_the_cause_and_no_secret(lab: &Lab) {
    let unpacked = || {
        let mut tar = Command::new("tar");
        Ran::of(tar.arg("-xzOf").arg(lab.home().join("logs.tar.gz"))).exits(0).stdout
    };
    lab.run("logs cluster.yaml").exits(2).says("is not an earlier archive");
    lab.run("logs logs.tar.gz").exits(0).says("from master-1, the API");
    let all = unpacked();
    assert!(all.contains("logging in with [secret]") && all.contains("Started kubelet.service"));
    let key = lab.ssh("master-1", "sed -n 's/.*client-key-data: //p' /etc/kubernetes/admin.conf");
    assert!(!all.contains(PASSWORD) && !all.contains(&key[60..100]));
    let rules = |line: &str| -> Vec<Value> {
        let found = lab.run(&format!("{line} -o json")).json()["findings"].take();
        found.as_array().unwrap().iter().map(|it| it["rule"].clone()).collect()
    };
    assert_eq!(rules("doctor logs.tar.gz"), rules("doctor"));

    lab.ssh("master-1", "systemctl disable --now kubelet; pkill -KILL kube-apiserver");
    lab.run("logs logs.tar.gz").exits(0).says("Not from the API");
    lab.run("doctor logs.tar.gz").exits(1).says("master-1: the kubelet is");
}
