//! `hostsFrom`, with real OpenTofu and real Ansible. ssh notes each login here, and connects to
//! nothing.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use hullwright_lab::{Lab, Ran};

const SSH_CONFIG: &str = "User usual\nProxyCommand sh -c 'echo %r@%h:%p >>\"$HOME/logins\"'\n";

fn lab() -> Lab {
    let lab = Lab::new(env!("CARGO_BIN_EXE_hullwright"));
    write(&lab, "site/ssh_config", SSH_CONFIG);
    lab
}

fn write(lab: &Lab, path: &str, content: impl AsRef<[u8]>) {
    let path = lab.home().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// The file lies in a folder of its own, from which its paths start.
fn plan(lab: &Lab, masters: &str, workers: &str) -> Ran {
    let file = format!(
        "apiVersion: hullwright/v1\nkind: Cluster\nname: demo\n\
         provider: {{ssh: {{configFile: ssh_config}}}}\nsoftware: {{source: bundle}}\npools:\n\
         - {{name: master, role: control-plane, hostsFrom: {{{masters}}}}}\n\
         - {{name: web-tier, role: worker, hostsFrom: {{{workers}}}}}\n"
    );
    write(lab, "site/cluster.yaml", file);
    write(lab, "logins", "");
    Ran::of(lab.command(&["plan", "-f", "site/cluster.yaml"]).env("LC_ALL", "C.UTF-8"))
}

#[track_caller]
fn logins(lab: &Lab, masters: &str, workers: &str) -> Vec<String> {
    plan(lab, masters, workers).exits(1).says("cannot be reached");
    let noted = fs::read_to_string(lab.home().join("logins")).unwrap();
    let mut logins: Vec<_> = noted.lines().map(String::from).collect();
    logins.sort();
    logins.dedup();
    logins
}

#[track_caller]
fn refuses(lab: &Lab, masters: &str, workers: &str, words: &str) -> Ran {
    let ran = plan(lab, masters, workers).exits(2).says(words).says("Nothing was changed");
    ran.says("hint: ")
}

#[test]
#[ignore = "needs OpenTofu"]
fn opentofu_is_read_from_its_folder_its_state_and_what_it_printed() {
    let lab = lab();
    let tofu = |line: &str| {
        Ran::of(lab.inside("tofu").arg("-chdir=site/infra").args(line.split(' '))).exits(0).stdout
    };
    write(
        &lab,
        "site/infra/main.tf",
        r#"resource "terraform_data" "web" {
             for_each = { ant = "192.0.2.21", bee = "192.0.2.22" }
             input    = each.value
           }
           output "master" { value = "192.0.2.10" }
           output "web_tier" { value = { for name, it in terraform_data.web : name => it.output } }
           output "exported" {
             value = [{ address = "192.0.2.31", privateAddress = "10.0.0.5", name = "w-1", user = "ops" }]
           }
           output "none" { value = [] }
           output "password" {
             value     = "hunter22"
             sensitive = true
           }"#,
    );
    let folder = "terraform: infra";
    refuses(&lab, folder, folder, "it has no outputs");

    tofu("apply -auto-approve");
    write(&lab, "site/outputs.json", tofu("output -json"));
    write(&lab, "site/shown.json", tofu("show -json"));
    for path in ["infra", "infra/terraform.tfstate", "outputs.json", "shown.json"] {
        let source = format!("terraform: {path}");
        assert_eq!(
            logins(&lab, &source, &source),
            ["usual@192.0.2.10:22", "usual@192.0.2.21:22", "usual@192.0.2.22:22"],
            "{path}"
        );
    }
    write(&lab, "site/one.json", tofu("output -json exported"));
    for source in ["terraform: infra, output: exported", "terraform: one.json"] {
        assert_eq!(logins(&lab, folder, source), ["ops@192.0.2.31:22", "usual@192.0.2.10:22"]);
    }

    refuses(&lab, folder, "terraform: infra, output: none", "lists no host");
    refuses(&lab, folder, "terraform: infra, output: master", "two hosts have the address");
    refuses(&lab, folder, "terraform: infar", "it does not exist");
    let misspelt = refuses(&lab, folder, "terraform: infra, output: web", "web_tier");
    assert!(!misspelt.stderr.contains("hunter22"));

    write(&lab, "site/infra/backend.tf", "terraform {\nbackend \"local\" { path = \"other\" }\n}");
    refuses(&lab, folder, folder, "Backend initialization required");
}

#[test]
#[ignore = "needs Ansible"]
fn ansible_settles_groups_ranges_and_variables() {
    let lab = lab();
    let ini = "[master]\nboss ansible_host=192.0.2.10 ansible_user=root\n\
               [blue]\n192.0.2.[21:22]\n[green]\n192.0.2.23:2200\n[spare]\n\
               [web_tier:children]\nblue\ngreen\n[web_tier:vars]\nansible_user={{ team }}\n\
               [green:vars]\nansible_user=green\n";
    write(&lab, "site/inventory/hosts.ini", ini);
    write(&lab, "site/inventory/group_vars/all.yml", "team: ops");
    write(&lab, "site/inventory/host_vars/192.0.2.22.yml", "ansible_port: 2022");
    let expected =
        ["green@192.0.2.23:2200", "ops@192.0.2.21:22", "ops@192.0.2.22:2022", "root@192.0.2.10:22"];
    let source = "ansible: inventory/hosts.ini";
    assert_eq!(logins(&lab, source, source), expected);

    let mut list = lab.inside("ansible-inventory");
    list.args(["--list", "-i", "site/inventory"]).env("LC_ALL", "C.UTF-8");
    write(&lab, "site/saved.json", Ran::of(&mut list).exits(0).stdout);
    let saved = "ansible: saved.json";
    assert_eq!(logins(&lab, saved, saved), expected);
    refuses(&lab, saved, "ansible: saved.json, group: spare", "lists no host");
    refuses(&lab, saved, "ansible: saved.json, group: bleu", "no group called \"bleu\"");

    write(&lab, "site/hosts.yml", "master:\r\n  hosts:\r\n    192.0.2.11:\r\n");
    write(
        &lab,
        "site/dynamic",
        "#!/bin/sh\necho '{\"k8s\": [\"192.0.2.41\"], \"_meta\": {\"hostvars\": {}}}'",
    );
    fs::set_permissions(lab.home().join("site/dynamic"), PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(
        logins(&lab, "ansible: hosts.yml", "ansible: dynamic, group: k8s"),
        ["usual@192.0.2.11:22", "usual@192.0.2.41:22"]
    );

    // Left to itself, Ansible would list the hosts of the files that it can read.
    write(&lab, "site/inventory/more", "[blue\n192.0.2.24\n");
    refuses(&lab, saved, "ansible: inventory", "ansible-inventory failed");
    write(&lab, "site/marked.ini", format!("\u{feff}{ini}"));
    refuses(&lab, saved, "ansible: marked.ini", "byte order mark");
}
