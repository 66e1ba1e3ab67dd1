//! Where a cluster's parts are on this host, and what is stored about them.

use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};

use hullwright_model::{Context, Error, HostLinks, MachineSpec, Result};
use ipnet::Ipv4Net;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::files;
use super::helper::Helper;

const CLUSTERS: &str = "/var/lib/hullwright/clusters";
const FORMAT_VERSION: u64 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SharedState {
    pub cluster_id: String,
    pub subnet: Ipv4Net,
    /// Between the cluster's namespace and the user-space network. Set aside even with no uplink.
    pub uplink_subnet: Ipv4Net,
    /// Addresses are handed out in turn, from the one after this.
    pub last_address: Ipv4Addr,
    pub api_port: u16,
    /// On the host's loopback.
    pub forwarded_port: u16,
    #[serde(flatten)]
    pub links: HostLinks,
    pub preload: Option<String>,
    pub private_key: String,
    pub public_key: String,
    /// The user who made it through sudo, and may look at it without.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<u32>,
    /// Where the image cache keeps its files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache: Option<PathBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MachineState {
    /// 32 hexadecimal digits; also its `/etc/machine-id`.
    pub id: String,
    #[serde(flatten)]
    pub spec: MachineSpec,
    pub address: Ipv4Addr,
    pub host_key: String,
}

#[derive(Clone)]
pub struct Cluster {
    pub name: String,
    pub folder: PathBuf,
}

#[derive(Clone)]
pub struct MachineFolder {
    pub cluster: Cluster,
    pub name: String,
    pub folder: PathBuf,
}

impl Cluster {
    pub fn named(name: &str) -> Result<Self> {
        check_name("cluster", name, 40)?;
        Ok(Self { name: name.into(), folder: Path::new(CLUSTERS).join(name) })
    }

    /// Leaves out a name that has nothing but a lease.
    pub fn all() -> Result<Vec<Self>> {
        let (names, mut clusters) = (files::names(Path::new(CLUSTERS))?, Vec::new());
        for it in names.iter().flat_map(|it| Self::named(it)).filter(|it| it.folder.is_dir()) {
            clusters.extend((!it.contents()?.is_empty()).then_some(it));
        }
        Ok(clusters)
    }

    /// Everything in the folder except the lease, which outlives the cluster.
    pub fn contents(&self) -> Result<Vec<PathBuf>> {
        let lease = [self.lease(), files::temporary(&self.lease())];
        let paths = files::names(&self.folder)?.into_iter().map(|name| self.folder.join(name));
        Ok(paths.filter(|path| !lease.contains(path)).collect())
    }

    pub fn lease(&self) -> PathBuf {
        self.folder.join("lease")
    }

    pub fn record(&self) -> PathBuf {
        self.folder.join("record")
    }

    pub fn state_file(&self) -> PathBuf {
        self.folder.join("site.json")
    }

    pub fn image(&self) -> PathBuf {
        self.folder.join("image")
    }

    pub fn preloads(&self) -> PathBuf {
        self.folder.join("preload")
    }

    pub fn machines(&self) -> PathBuf {
        self.folder.join("machines")
    }

    /// Where the forwarder tells which Services it serves.
    pub fn services(&self) -> PathBuf {
        self.folder.join("services.json")
    }

    pub fn snapshots(&self) -> PathBuf {
        self.folder.join("snapshots")
    }

    /// It is laid out as the cluster is.
    pub fn snapshot(&self, name: &str) -> Result<Self> {
        check_name("snapshot", name, 63)?;
        Ok(Self { name: self.name.clone(), folder: self.snapshots().join(name) })
    }

    pub fn namespace(&self) -> PathBuf {
        format!("/run/netns/hullwright-{}", self.name).into()
    }

    pub fn forwarder(&self) -> Helper {
        Helper::new(&self.folder, &["forwarder", &self.name])
    }

    pub fn uplink(&self) -> Helper {
        Helper::new(&self.folder, &["uplink", &self.name])
    }

    pub fn registry(&self) -> Helper {
        Helper::new(&self.folder, &["registry", &self.name])
    }

    /// All that the registry sees: its program and its images.
    pub fn registry_root(&self) -> PathBuf {
        self.folder.join("registry")
    }

    pub fn state(&self) -> Result<Option<SharedState>> {
        load(&self.state_file())
    }

    pub fn existing(&self) -> Result<SharedState> {
        self.state()?.ok_or_else(|| {
            Error::failed(format!("there is no local cluster named {}", self.name))
                .hint("run `hullwright apply` to create it")
        })
    }

    pub fn save(&self, shared: &SharedState) -> Result<()> {
        save(&self.state_file(), shared)
    }

    pub fn machine(&self, name: &str) -> Result<MachineFolder> {
        check_name("machine", name, 63)?;
        let folder = self.machines().join(name);
        Ok(MachineFolder { cluster: self.clone(), name: name.into(), folder })
    }

    /// Whole machines, and the remains of others.
    pub fn machine_folders(&self) -> Result<Vec<MachineFolder>> {
        let names = files::names(&self.machines())?;
        let machines = names.iter().flat_map(|name| self.machine(name));
        Ok(machines.filter(|machine| machine.folder.is_dir()).collect())
    }
}

impl MachineFolder {
    /// Made last and removed first: a machine exists only while this does.
    pub fn marker(&self) -> PathBuf {
        self.folder.join("whole")
    }

    /// What the machine has written over the image.
    pub fn changes(&self) -> PathBuf {
        self.folder.join("changes")
    }

    /// A layer over the image, empty on a bare machine.
    pub fn programs(&self) -> PathBuf {
        self.folder.join("programs")
    }

    pub fn containerd(&self) -> PathBuf {
        self.folder.join("containerd")
    }

    pub fn supervisor(&self) -> Helper {
        Helper::new(&self.folder, &["supervisor", &self.cluster.name, &self.name])
    }

    /// Also of a machine that is half made or half destroyed.
    pub fn state(&self) -> Result<Option<MachineState>> {
        load(&self.folder.join("machine.json"))
    }

    pub fn whole(&self) -> Result<Option<MachineState>> {
        if self.marker().exists() { self.state() } else { Ok(None) }
    }

    pub fn existing(&self) -> Result<MachineState> {
        self.whole()?.ok_or_else(|| {
            Error::failed(format!("cluster {} has no machine {}", self.cluster.name, self.name))
                .hint("run `hullwright status` to see its machines")
        })
    }

    pub fn save(&self, state: &MachineState) -> Result<()> {
        save(&self.folder.join("machine.json"), state)
    }
}

fn check_name(kind: &str, name: &str, longest: usize) -> Result<()> {
    let is_allowed = |letter| matches!(letter, 'a'..='z' | '0'..='9' | '-');
    let is_plain = name.chars().all(is_allowed) && name.trim_matches('-') == name;
    if is_plain && (1..=longest).contains(&name.len()) {
        return Ok(());
    }
    Err(Error::usage(format!("{name:?} cannot be the name of a {kind}")).hint(format!(
        "use up to {longest} lower-case letters, digits and hyphens, with no hyphen at either end"
    )))
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u64,
    #[serde(flatten)]
    state: T,
}

pub fn save(path: &Path, state: &impl Serialize) -> Result<()> {
    let text = serde_json::to_string_pretty(&Versioned { version: FORMAT_VERSION, state });
    files::write(path, &text.context("cannot encode the state")?)
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(text) = files::read(path)? else { return Ok(None) };
    let damaged = |error: serde_json::Error| {
        Error::failed(format!("{} is damaged at line {}", path.display(), error.line()))
            .hint("restore it from a backup, or run `hullwright delete`")
    };
    let text = text.trim_start_matches('\u{feff}');
    let Versioned::<Value> { version, .. } = serde_json::from_str(text).map_err(damaged)?;
    if version != FORMAT_VERSION {
        return Err(Error::failed(format!("{} has format version {version}", path.display()))
            .hint("use the newer hullwright that made this cluster"));
    }
    serde_json::from_str(text).map(Some).map_err(damaged)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_names_become_paths() {
        for name in ["", ".", "..", "a/b", "A", "-a", "a-", "a b", "a,b", "é", &"a".repeat(64)] {
            assert!(Cluster::named(name).is_err(), "{name}");
            assert!(Cluster::named("a").unwrap().machine(name).is_err(), "{name}");
        }
        assert!(Cluster::named(&"a".repeat(41)).is_err());
        assert!(Cluster::named(&"a".repeat(40)).unwrap().machine(&"7".repeat(63)).is_ok());
    }

    #[test]
    fn the_first_releases_state_opens_whole() {
        fn is_whole<T: Serialize + DeserializeOwned>(sample: &str) {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, sample).unwrap();
            save(file.path(), &load::<T>(file.path()).unwrap().unwrap()).unwrap();
            assert_eq!(std::fs::read_to_string(&file).unwrap(), sample);
        }
        is_whole::<SharedState>(include_str!(
            "../../../cli/tests/formats/samples/local-site-1.json"
        ));
        is_whole::<MachineState>(include_str!(
            "../../../cli/tests/formats/samples/local-machine-1.json"
        ));
    }

    #[test]
    fn stored_state_is_read_only_in_a_known_format() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("machine.json");
        let load = |text: &str| {
            std::fs::write(&path, text).unwrap();
            load::<MachineState>(&path).map(|state| state.unwrap().spec.name)
        };
        let first = r#"{"version": 1, "id": "0", "name": "a-1", "pool": "a", "role": "worker",
            "address": "10.0.0.2", "hostKey": "k"}"#;
        assert_eq!(load(first).unwrap(), "a-1");
        assert!(load(r#"{"version": 2}"#).unwrap_err().message.ends_with("format version 2"));
        assert!(load(&first[..40]).unwrap_err().message.ends_with("damaged at line 1"));
    }
}
