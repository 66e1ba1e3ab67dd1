//! Where secrets are read from, and that none comes out again.

use std::fs;

use hullwright_lab::Ran;

use crate::shared::with_cluster;

const SECRET: &str = r#"quoted"zebra\99"#;
const TEMPLATE: &str = r#"{{ if .Values.fail }}{{ $it := .Values.pw }}
{{ fail (printf "bad %q %s %s %x" $it (print "u:" $it | b64enc) (urlquery $it) $it) }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: quiet}
data: {pw: {{ .Values.pw | b64enc | quote }} }
"#;

pub fn a_secret_comes_from_its_own_folder_and_is_never_shown() {
    with_cluster(|lab| {
        let write = |path: &str, text: &str| {
            let path = lab.home().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        let usual = fs::read_to_string(lab.home().join("cluster.yaml")).unwrap();
        let describe = |fail: bool| {
            let values = format!("{{pw: {{fromFile: pw}}, fail: {fail}}}");
            write(
                "project/cluster.yaml",
                &format!(
                    "{usual}\nreleases: [{{name: quiet, chart: ./chart, values: {values}}}]\n"
                ),
            );
        };
        write("project/pw", SECRET);
        write("project/chart/Chart.yaml", "apiVersion: v2\nname: quiet\nversion: 1.0.0\n");
        write("project/chart/templates/all.yaml", TEMPLATE);
        write("pw", "another-secret");
        describe(false);
        lab.run("apply -y -f project/cluster.yaml").exits(0);

        let by_name = ["plan", "--exit-code", "--name", &lab.name];
        Ran::of(&mut lab.command(&by_name)).exits(0);
        let as_teammate = |words: &[&str]| {
            Ran::of(lab.command(words).env("HULLWRIGHT_HOME", lab.home().join("theirs")))
        };
        as_teammate(&by_name).exits(2).says("with -f");
        as_teammate(&["config", "--name", &lab.name]).exits(0);
        write("project/pw", "\n");
        Ran::of(&mut lab.command(&by_name)).exits(2).says("is empty");
        write("project/pw", "a-new-secret");
        Ran::of(&mut lab.command(&by_name)).exits(3).says("a secret has changed");

        write("project/pw", SECRET);
        describe(true);
        let failed = lab.run("apply -y -v -o json -f project/cluster.yaml").exits(1).says("bad ");
        for shown in [&failed.json().to_string(), &failed.stderr] {
            assert!(shown.matches("[secret]").count() >= 4 && !shown.contains("zebra"), "{shown}");
        }
        let mut search = std::process::Command::new("grep");
        Ran::of(search.args(["-r", "zebra"]).arg(lab.state_folder())).exits(1);
        lab.apply();
    });
}
