//! Turns the YAML of the catalog and the benchmark into JSON, which loads in a fraction of the time.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use serde_json::Value;

/// Among findings of equal rank, the order here and within each file decides which comes first.
const FILES: &str = "nodes packages hosts runtimes kubelet clouds kubeadm joining etcd certificates \
    networks dns microk8s distributions storage openshift admission services scheduling helm \
    workloads objects reboot security setup symptoms health";

fn read(path: &str) -> Result<Value, Box<dyn Error>> {
    println!("cargo::rerun-if-changed={path}");
    let parsed = serde_saphyr::from_str(&fs::read_to_string(path)?);
    Ok(parsed.map_err(|error| format!("{path}: {error}"))?)
}

fn write(name: &str, value: &Value) -> Result<(), Box<dyn Error>> {
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join(name), serde_json::to_vec(value)?)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let groups = FILES.split_whitespace().map(|name| read(&format!("src/catalog/{name}.yaml")));
    write("catalog.json", &groups.collect::<Result<_, _>>()?)?;
    write("benchmark.json", &read("src/benchmark/checks.yaml")?)
}
