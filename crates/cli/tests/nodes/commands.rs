//! The everyday commands.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use hullwright_lab::{Ran, bundle};
use hullwright_model::software::Image;

use crate::shared::{NODES, VERSION, describe, new_lab, with_cluster};

pub fn a_teammate_carries_on_from_an_empty_state_folder() {
    with_cluster(|lab| {
        let (elsewhere, name) = (new_lab(), &lab.name);
        let status = elsewhere.json(&format!("status --name {name}"));
        assert_eq!((&status["name"], &status["healthy"]), (&name.as_str().into(), &true.into()));
        for (node, name) in status["nodes"].as_array().unwrap().iter().zip(NODES) {
            assert_eq!(
                (node["name"].as_str(), node["ready"].as_bool(), node["version"].as_str()),
                (Some(name), Some(true), Some(VERSION))
            );
            assert!(lab.ssh(name, "hostname -I").contains(node["address"].as_str().unwrap()));
        }
        let listed = elsewhere.json("list");
        assert!(
            listed["clusters"]
                .as_array()
                .unwrap()
                .iter()
                .any(|cluster| cluster["id"] == status["id"] && cluster["running"] == 3)
        );
        assert_eq!(
            elsewhere.run(&format!("config --name {name}")).stdout,
            fs::read_to_string(lab.home().join("cluster.yaml")).unwrap()
        );
        elsewhere
            .run(&format!("apply --name {name}"))
            .exits(0)
            .says("using the one last applied")
            .says("No changes.");

        lab.kubectl("-n kube-system delete secret hullwright-record");
        assert_eq!(lab.plan(), [format!("update record {name}")]);
    });
}

pub fn ansible_reaches_every_node_through_the_inventory() {
    with_cluster(|lab| {
        assert_eq!(lab.ansible_ping(), NODES);
        let listing = lab.run("inventory --list").exits(0).json();
        for (group, nodes) in [
            (format!("cluster_{}", lab.name.replace('-', "_")), &NODES[..]),
            ("role_control_plane".into(), &NODES[..1]),
            ("pool_worker".into(), &NODES[1..]),
        ] {
            assert_eq!(listing[&group]["hosts"], serde_json::json!(nodes));
        }
        assert_eq!(lab.json("inventory --host worker-2"), listing["_meta"]["hostvars"]["worker-2"]);
        lab.run("inventory --host worker-9").exits(2).says("the nodes are master-1");
        assert_eq!(fs::metadata(lab.state_folder().join("ssh/key")).unwrap().mode() & 0o777, 0o600);
    });
}

pub fn ssh_passes_on_arguments_input_and_status() {
    with_cluster(|lab| {
        let ssh = |words: &[&str]| {
            Ran::of(&mut lab.command(&[&["ssh", "worker-1", "--"], words].concat()))
        };
        assert_eq!(
            ssh(&["printf", "%s|", "a b", "$(hostname)", "';"]).stdout,
            "a b|$(hostname)|';|"
        );
        let failed = ssh(&["hostname; echo oops >&2; exit 7"]).exits(7);
        assert_eq!((failed.stdout.as_str(), failed.stderr.as_str()), ("worker-1\n", "oops\n"));
        lab.run("ssh worker-9 -- true")
            .exits(255)
            .says("its nodes are master-1, worker-1, worker-2");

        let archive = File::open(bundle().image(Image::Probe)).unwrap();
        let length = archive.metadata().unwrap().len();
        assert_eq!(
            Ran::of(lab.command(&["ssh", "worker-1", "--", "wc -c"]).stdin(archive)).stdout,
            format!("{length}\n")
        );
    });
}

pub fn kubeconfigs_work_with_kubectl() {
    with_cluster(|lab| {
        let kubectl = |file: &str, line: &str| {
            Ran::of(lab.kubectl_command(line).env("KUBECONFIG", lab.home().join(file)))
        };
        fs::write(
            lab.home().join("ada"),
            lab.run("kubeconfig --user ada --ttl 1h --group readers").exits(0).stdout,
        )
        .unwrap();
        kubectl("ada", "auth whoami").exits(0).says("ada").says("readers");
        kubectl("ada", "get nodes").exits(1).says("Forbidden");
        lab.run("kubeconfig --user ada").exits(2).says("--admin");
        lab.run("kubeconfig --user ada --admin --ttl 31d").exits(2).says("at most 30 days");

        let own = lab.run("kubeconfig").exits(0).says(" until ");
        fs::write(lab.home().join("own"), own.stdout).unwrap();
        kubectl("own", "auth whoami").exits(0).says("root@").says("kubeadm:cluster-admins");
        let lasts = |seconds: u32| {
            let check = "sed -n 's/.*client-certificate-data: //p' own | tr -d '\"' | base64 -d | openssl x509 -checkend $0";
            let mut shell = std::process::Command::new("sh");
            Ran::of(shell.args(["-c", check, &seconds.to_string()]).current_dir(lab.home()))
        };
        lasts(7 * 3600).exits(0);
        lasts(9 * 3600).says("will expire");

        kubectl("mine", "config set-context prod --namespace shop").exits(0);
        kubectl("mine", "config use-context prod").exits(0);
        let mine = lab.home().join("mine");
        const NOBODY: u32 = 65534;
        Ran::of(
            lab.command(&["kubeconfig", "--merge"])
                .env("KUBECONFIG", &mine)
                .env("SUDO_UID", NOBODY.to_string()),
        )
        .exits(0);
        kubectl("mine", &format!("--context hullwright-{} get nodes", lab.name))
            .exits(0)
            .says("worker-2");
        assert_eq!(kubectl("mine", "config current-context").stdout, "prod\n");
        let metadata = fs::metadata(&mine).unwrap();
        assert_eq!((metadata.uid(), metadata.permissions().mode() & 0o777), (NOBODY, 0o600));
    });
}

pub fn a_loaded_image_runs_on_every_node() {
    with_cluster(|lab| {
        let (ctr, image) = ("ctr -n k8s.io images", "example.test/mine:1");
        let export = format!(
            "{ctr} tag {} {image} >&2; {ctr} export - {image} | gzip; {ctr} remove {image} >&2",
            Image::Probe.reference(VERSION)
        );
        let archive = File::create(lab.home().join("mine.tar.gz")).unwrap();
        Ran::of(lab.command(&["ssh", "master-1", "--", &export]).stdout(archive)).exits(0);

        lab.run("load mine.tar.gz").exits(0).says(&format!("Loaded on 3 nodes: {image}"));
        for node in NODES {
            let placed = format!(r#"--overrides={{"spec":{{"nodeName":"{node}"}}}}"#);
            lab.kubectl(&format!("run on-{node} --image {image} --image-pull-policy Never --restart Never {placed} -- true"));
        }
        lab.kubectl("wait pod -l run --for jsonpath={.status.phase}=Succeeded --timeout 90s");
        lab.kubectl("delete pod -l run");
        lab.run("load cluster.yaml").exits(2).says("not a whole archive of images");
        lab.run("load absent.tar -y").exits(2);
    });
}

pub fn nothing_changes_unasked_or_under_another_id() {
    with_cluster(|lab| {
        describe(lab, "count: 3");
        lab.run("apply").exits(2).says("create  node worker-3").says("add -y");
        for command in ["stop", "reboot", "replace worker-1", "delete"] {
            lab.run(command).exits(2).says("node worker-1");
        }
        lab.describe("id: another-cluster");
        for command in ["plan", "apply -y", "stop -y", "delete -y"] {
            lab.run(command).exits(1).says("but the file says another-cluster");
        }
        lab.describe("network: {podCidr: 10.1.0.0/16}");
        lab.run("apply -y").exits(2).says("podCidr cannot be changed").says("cluster.yaml:4");
        // A range that is left out stays what it was, not the default.
        lab.describe("");
        assert_eq!(lab.plan(), [""; 0]);
        assert_eq!(lab.ready_nodes(), NODES);
    });
}
