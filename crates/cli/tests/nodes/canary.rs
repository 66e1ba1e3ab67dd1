//! A canary in every secret input, which must be found only where the file sends it.

use std::collections::BTreeSet;
use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hullwright_lab::{Hosts, Ran};

use crate::shared::{VERSION, new_lab};

/// It runs only with the first token.
const PICKY_UNIT: &str = r#"cat >/etc/systemd/system/app.service <<'END'
[Service]
ExecStart=/bin/sh -c "grep -q first /etc/app/token && exec sleep 9999"
END
systemctl start app"#;

/// The nodes' processes are this machine's too.
fn command_lines() -> impl Iterator<Item = String> {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let lines = processes.filter_map(|process| fs::read(process.path().join("cmdline")).ok());
    lines.map(|line| String::from_utf8_lossy(&line).replace('\0', " "))
}

pub fn no_secret_is_in_any_output_log_process_list_or_record() {
    let hosts = Hosts::preloaded(new_lab(), VERSION, &["ant", "bee"]);
    hosts.add_user("ops");
    let canary = format!("canary{}", &hosts.name[4..]);
    let write = |path: &str, text: &str| {
        let path = hosts.home().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let mut lock = hosts.inside("ssh-keygen");
    Ran::of(lock.args(["-q", "-p", "-a", "1", "-N", &canary, "-f"]).arg(hosts.private_key()))
        .exits(0);
    write("secrets/token", &format!("first-{canary}\n"));
    write("secrets/values.yaml", &format!("fromValuesFile: {canary}\n"));
    write("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n");
    let template = "apiVersion: v1\nkind: Secret\nmetadata: {name: sent}\nstringData: {word: '{{ .Values.word }}'}\n";
    write("chart/templates/secret.yaml", template);
    let describe = |restart: &str| {
        hosts.describe(&format!(
            "provider: {{ssh: {{}}}}\naccess: {{user: ops}}\nnetwork: {{plugin: routes}}\n\
             software: {{source: bundle, proxy: {{fromEnv: PROXY}}}}\n\
             releases: [{{name: chart, chart: ./chart, valuesFiles: [secrets/values.yaml], values: {{word: {{fromEnv: WORD}}}}}}]\n\
             pools:\n- {{name: master, role: control-plane, hosts: {}}}\n\
             - name: worker\n  role: worker\n  hosts: {}\n  files:\n\
             \x20 - {{path: /etc/app/word, content: {{fromEnv: WORD}}}}\n\
             \x20 - {{path: /etc/app/token, content: {{fromFile: secrets/token}}, restart: [{restart}]}}",
            hosts.list(&["ant"]),
            hosts.list(&["bee"])
        ));
    };
    // A closed port on the lab's own network.
    let proxy = format!("http://user:{canary}@{}:9", hosts.gateway());
    let run = |line: &str, status| {
        let mut command = hosts.command(&line.split(' ').collect::<Vec<_>>());
        command.envs([
            ("WORD", &canary),
            ("HULLWRIGHT_SSH_PASSPHRASE", &canary),
            ("PROXY", &proxy),
        ]);
        let ran = Ran::of(&mut command).exits(status);
        assert!(
            !(ran.stdout.clone() + &ran.stderr).contains(&canary),
            "{}{}",
            ran.stdout,
            ran.stderr
        );
        ran
    };

    let ended = AtomicBool::new(false);
    let seen = std::thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            let mut seen = BTreeSet::new();
            while !ended.load(Ordering::Relaxed) {
                seen.extend(command_lines());
                std::thread::sleep(Duration::from_millis(50));
            }
            seen
        });
        let story = scope.spawn(|| {
            describe("");
            run("plan -v", 0);
            run("apply -y -v", 0);
            write("secrets/token", &format!("second-{canary}\n"));
            run("plan", 0).says("/etc/app/token");
            for line in ["plan -o json", "config -o json", "status -o json", "doctor -o json"] {
                run(line, 0);
            }

            // A failure is reported with more of what was seen.
            hosts.on("bee", PICKY_UNIT);
            describe("app");
            run("apply -y -v", 1).says("app");
            write("secrets/token", &format!("first-{canary}\n"));
            describe("");
            write("chart/templates/bad.yaml", "{{ fail (print \"no use for \" .Values.word) }}");
            run("apply -y -v", 1).says("no use for");
        });
        let told = story.join();
        ended.store(true, Ordering::Relaxed);
        told.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        watcher.join().unwrap()
    });

    assert!(seen.iter().any(|line| line.contains("kubeadm join")), "the nodes were not watched");
    assert_eq!(Vec::from_iter(seen.iter().filter(|line| line.contains(&canary))), [""; 0]);
    assert_eq!(hosts.on("bee", "cat /etc/app/word"), canary);
    let secret = |name: &str, key: &str| {
        let mut get = hosts.kubectl_command(&format!("get secret {name} -o"));
        get.arg(format!("go-template={{{{index .data \"{key}\" | base64decode}}}}"));
        Ran::of(&mut get).exits(0).stdout
    };
    assert_eq!(secret("sent", "word"), canary);
    let record = secret("hullwright-record -n kube-system", "record.json");
    assert!(record.contains("fromEnv") && !record.contains(&canary));

    let in_state = Ran::of(hosts.inside("grep").args(["-rl", &canary, "state"]));
    assert_eq!((in_state.status, in_state.stdout.as_str()), (Some(1), ""));
    for name in ["ant", "bee"] {
        // The journal has every command line that went through sudo.
        let journal = hosts.on(name, "journalctl --output export | tr -cd '[:print:]\\n'");
        assert!(journal.contains("COMMAND=") && !journal.contains(&canary), "{name}");
        let search = format!(
            "{{ find /var/log /var/lib/hullwright/record.json -type f || true
               runuser -u ops -- find /etc /var/lib/hullwright /run /tmp -xdev -type f -readable
             }} 2>/dev/null | xargs -d '\\n' grep -ls {canary} || true"
        );
        assert_eq!(hosts.on(name, &search), "", "{name}");
    }
}
