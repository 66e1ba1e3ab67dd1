//! The tutorial, with Podman in Docker's place.

use hullwright_lab::{Lab, Part, Ran, bundle};
use hullwright_model::software::{Image, upstream};
use hullwright_software::oci::{self, Contents, Entry};

use crate::shared::new_lab;

/// With a store in the lab's folder, which has the bundle's BusyBox under Docker Hub's name.
fn provide_docker(lab: &Lab) {
    let home = lab.home().display();
    let store =
        format!("--root {home}/.podman --runroot {home}/.podman-run --tmpdir {home}/.podman-tmp");
    let flags = "--storage-driver vfs --cgroup-manager cgroupfs --events-backend none";
    lab.add_tool("docker", &format!(r#"exec podman {store} {flags} "$@""#));
    // An archive of ours begins with its only layer.
    let import = r#"tar -xOf "$0" "$(tar -tf "$0" | sed -n 1p)" |
        .tools/docker import --change 'ENV PATH=/bin' - docker.io/library/busybox:1.37"#;
    Ran::of(lab.as_user("sh").args(["-c", import]).arg(bundle().image(Image::Probe))).exits(0);
}

pub fn it_works_as_written() {
    let lab = new_lab();
    provide_docker(&lab);
    let mut contents = Contents::default();
    let program = Part::METRICS_SERVER.programs().join("metrics-server");
    contents.add("metrics-server", Entry::File(program, 0o755));
    contents.entrypoint = vec!["/metrics-server"];
    oci::write(&contents, upstream::METRICS_SERVER, &lab.home().join("metrics.tar")).unwrap();

    // The nodes can pull nothing here, so metrics-server's image comes with the application's.
    let load = "hullwright load localhost/shop:1";
    let verified = "kubectl get apiservice v1beta1.metrics.k8s.io -o jsonpath={.spec} >spec
                    grep -q caBundle spec && ! grep -q insecureSkipTLSVerify spec || exit 1
                    kubectl top nodes";
    lab.follow(
        "tutorial.md",
        &[(load, &format!("{load} metrics.tar")), ("kubectl top nodes", verified)],
    );
    assert!(lab.home().join("site/index.html").exists());
    assert_eq!(lab.remains(), Default::default());
}
