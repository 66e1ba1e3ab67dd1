//! Logins that print and read, and what must arrive whole all the same.

use std::fs;

use hullwright_lab::{Lab, Ran};

use crate::shared::with_cluster;

const START_UP: &str = "printf Welcome; echo Welcome >&2; read -r -t 2 _; trap 'echo Goodbye' EXIT";

/// As an earlier release stored it: with the noise in `part`, under a checksum that matches.
fn spoil(lab: &Lab, backup: &str, part: &str) {
    let script = r#"rm -rf parts; mkdir parts; tar -xf "$1" -C parts; names=$(tar -tf "$1"); cd parts
        old=$(sha256sum <"$2"); { printf Welcome; cat "$2"; } >new; mv new "$2"; new=$(sha256sum <"$2")
        sed -i "s/${old%% *}/${new%% *}/" manifest.json; tar -cf ../spoilt.tar $names"#;
    let mut shell = std::process::Command::new("sh");
    Ran::of(shell.args(["-ec", script, "sh", backup, part]).current_dir(lab.home())).exits(0);
}

pub fn backups_are_whole_or_absent() {
    with_cluster(|lab| {
        let folder = lab.home().join("several");
        fs::create_dir(&folder).unwrap();
        let authority = lab.ssh("master-1", "cat /etc/kubernetes/pki/ca.crt");
        let greet = format!("cp .bashrc quiet; {{ echo \"{START_UP}\"; cat quiet; }} >.bashrc");
        lab.ssh("master-1", &format!("cd; touch .bashrc; {greet}"));
        let saved = std::thread::scope(|scope| {
            let runs = [(); 3].map(|()| scope.spawn(|| lab.run("backup several -o json")));
            runs.map(|run| run.join().unwrap())
        });
        let planned = lab.run("plan --exit-code");
        assert!(lab.ssh("master-1", "cd; mv quiet .bashrc").contains("Welcome"));
        planned.exits(0);
        let saved = saved.map(|ran| ran.exits(0).json()["file"].as_str().unwrap().to_owned());
        for backup in &saved {
            let mut tar = std::process::Command::new("tar");
            tar.args(["-xOf", backup, "pki/ca.crt"]).current_dir(lab.home());
            assert_eq!(Ran::of(&mut tar).exits(0).stdout.trim_end(), authority.trim_end());
        }
        // It is whole, so only consent is lacking.
        lab.run(&format!("restore {} -y", saved[0])).exits(1).says("--allow-data-loss");
        for part in ["snapshot.db", "pki/sa.key", "pki/etcd/ca.crt"] {
            spoil(lab, &saved[0], part);
            lab.run("restore spoilt.tar -y").exits(2).says(part).says("Nothing was changed");
        }

        let key = "/etc/kubernetes/pki/front-proxy-ca.key";
        lab.ssh(
            "master-1",
            &format!("cp -p {key} /root/key; cat /etc/kubernetes/pki/ca.key >{key}"),
        );
        let refused = lab.run("backup several");
        lab.ssh("master-1", &format!("mv /root/key {key}"));
        refused.exits(1).says("front-proxy-ca.key is not the private key");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
        // They bear the cluster's name, and `delete` rightly keeps them.
        fs::remove_dir_all(folder).unwrap();
        assert_eq!(lab.ssh("master-1", "ls /var/lib/etcd").trim_end(), "member");
    });
}
