//! The files that we write for the user.

mod adopted;
mod cloud;

pub use adopted::Adoption;
pub use cloud::CloudAnswers;
use hullwright_model::DistributionName;
use hullwright_model::distributions::microk8s;
use hullwright_model::document::scalar;
use hullwright_model::software::NEWEST_MINOR;

use crate::sections::names::DEFAULT_NAME;
use crate::sections::network::{DEFAULT_PODS, DEFAULT_SERVICES};
use crate::syntax::{API_VERSION, KIND};

/// What `init` asks for.
#[derive(Debug, Clone)]
pub struct Answers {
    pub name: String,
    /// Empty for the newest that can be had.
    pub version: String,
    pub workers: String,
    pub is_closed: bool,
}

impl Default for Answers {
    fn default() -> Self {
        Self {
            name: DEFAULT_NAME.into(),
            version: String::new(),
            workers: "2".into(),
            is_closed: false,
        }
    }
}

/// The shortest file: everything is left to the defaults.
pub fn minimal(name: &str) -> String {
    format!("apiVersion: {API_VERSION}\nkind: {KIND}\nname: {}\n", scalar(name))
}

fn heading(name: &str, id: &str) -> String {
    let (name, id) = (scalar(name), scalar(id));
    format!(
        "\
# `hullwright plan` shows what this file would change, and `hullwright apply` does it.
# `hullwright schema` prints every field, for your editor.
apiVersion: {API_VERSION}
kind: {KIND}
name: {name}
# Tells this cluster from any other of the same name. Keep it.
id: {id}"
    )
}

/// What is no number stays text, to be refused when the file is read.
fn count(text: &str) -> String {
    text.parse::<u32>().map_or_else(|_| scalar(text), |count| count.to_string())
}

pub fn commented(answers: &Answers, id: &str) -> String {
    let Answers { name, version, workers, is_closed } = answers;
    let (heading, closing) = (heading(name, id), if *is_closed { "" } else { "# " });
    let version = match version.as_str() {
        "" => format!("# version: \"1.{NEWEST_MINOR}\""),
        given => format!("version: {}", scalar(given)),
    };
    let workers = count(workers);
    format!(
        "\
{heading}

provider:
  # Nodes are containers on this machine.
  local:
    {closing}uplink: false    # keeps them from the outside world, and from pulling images
    # registry: {{port: 5001}}
    # ports: [{{hostPort: 8080, nodePort: 30080}}]
    # mounts: [{{hostPath: ./src, nodePath: /src, readOnly: true}}]

distribution: kubeadm
# Left out, it is the newest that this machine can get, which is then kept.
{version}

# Fixed once the cluster exists.
network:
  podCidr: {DEFAULT_PODS}
  serviceCidr: {DEFAULT_SERVICES}
  plugin: routes

pools:
  - name: master
    role: control-plane
    count: 1
  - name: worker
    role: worker
    count: {workers}
    # labels: {{tier: web}}
    # taints: [{{key: dedicated, value: web, effect: NoSchedule}}]

# A default StorageClass on the nodes' disks, so that a claim binds.
storage: {{}}
"
    )
}

/// The lines that choose a distribution, and those of `network` that go with it. kubeadm alone
/// gets `more`.
fn lines_of(distribution: DistributionName, more: &str) -> (String, String) {
    let (about, pods, services, plugin) = match distribution {
        DistributionName::Microk8s => (
            format!(
                "# The snap's channel. Refreshes are held.\nversion: \"{}\"\n\
                 # DNS and RBAC are always on.\n# addons: [ingress]",
                microk8s::channel::track(microk8s::channel::NEWEST)
            ),
            microk8s::USUAL_PODS,
            microk8s::USUAL_SERVICES,
            "calico",
        ),
        _ => (
            format!(
                "# Its newest patch at creation, which is then kept.\n\
                 version: \"1.{NEWEST_MINOR}\"\n{more}"
            ),
            DEFAULT_PODS,
            DEFAULT_SERVICES,
            "flannel",
        ),
    };
    (
        format!("distribution: {}\n{about}", distribution.as_str()),
        format!("  podCidr: {pods}\n  serviceCidr: {services}\n  plugin: {plugin}"),
    )
}

/// For the user's own hosts, each given as `[USER@]ADDRESS[:PORT]`.
pub fn for_hosts(
    distribution: DistributionName,
    name: &str,
    id: &str,
    control_planes: &[String],
    workers: &[String],
) -> String {
    let heading = heading(name, id);
    let (distribution, network) = lines_of(distribution, "software:\n  source: upstream");
    let list = |hosts: &[String]| match hosts {
        [] => " []".into(),
        _ => hosts.iter().map(|host| format!("\n      - {}", scalar(host))).collect::<String>(),
    };
    let (control_planes, workers) = (list(control_planes), list(workers));
    format!(
        "\
{heading}
# true refuses `hullwright delete`.
protect: false

provider:
  # Machines of your own, reached with your ssh, its agent and ~/.ssh/config.
  ssh: {{}}

# access:
#   user: ubuntu                    # root, or a user whose sudo asks for no password
#   identityFile: ~/.ssh/id_ed25519
#   bastion: jump@bastion.example.com
#   authorizedKeys: []              # your teammates' public keys

{distribution}

# Fixed once the cluster exists.
network:
{network}

# A host is [USER@]ADDRESS[:PORT], or {{address, privateAddress, name, user, port, hostKey}}.
pools:
  - name: master
    role: control-plane
    # One, three or five.
    hosts:{control_planes}
  - name: worker
    role: worker
    hosts:{workers}
"
    )
}
