//! A client that writes to the API for as long as the soak lasts, whatever happens to the cluster.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;

use serde_json::{Value, json};

use crate::{Lab, Ran, clients, until};

const INTERVAL: Duration = Duration::from_millis(500);
const NAMESPACE: &str = "soak";
/// A bootstrap token, as no rotation ends one.
const TOKEN: [&str; 2] = ["soaker", "0123456789abcdef"];

#[derive(Default)]
struct Writes {
    is_paused: bool,
    /// Each as `NAME=UID`. A copy that was made later would have another uid.
    acknowledged: Vec<String>,
    last_failure: String,
}

/// It stops when it is dropped.
#[derive(Default)]
pub struct Writer(Arc<Mutex<Writes>>);

impl Writer {
    pub fn start(lab: &Lab) -> Self {
        let [id, secret] = TOKEN;
        lab.kubectl(&format!("create namespace {NAMESPACE}"));
        lab.kubectl(&format!(
            "-n kube-system create secret generic bootstrap-token-{id} \
             --type bootstrap.kubernetes.io/token --from-literal token-id={id} \
             --from-literal token-secret={secret} --from-literal usage-bootstrap-authentication=true"
        ));
        lab.kubectl(&format!(
            "-n {NAMESPACE} create rolebinding writer --clusterrole edit --user system:bootstrap:{id}"
        ));
        let server = lab.kubectl("config view --minify -o jsonpath={..server}");
        let (writer, network) = (Self::default(), lab.own_network());
        let writes = Arc::downgrade(&writer.0);
        std::thread::spawn(move || {
            if let Some(network) = network {
                clients::enter(network).expect("the hosts' network");
            }
            keep_writing(&server, &writes);
        });
        writer
    }

    fn writes(&self) -> MutexGuard<'_, Writes> {
        self.0.lock().expect("the writer")
    }

    pub fn pause(&self, is_paused: bool) {
        self.writes().is_paused = is_paused;
    }

    pub fn acknowledged(&self) -> usize {
        self.writes().acknowledged.len()
    }

    /// Waits for one more write, and looks for all.
    pub fn check(&self, lab: &Lab) {
        let before = self.acknowledged();
        let written = until("one more write is acknowledged", || match &*self.writes() {
            Writes { acknowledged, .. } if acknowledged.len() > before => Ok(acknowledged.clone()),
            Writes { last_failure, .. } => Err(last_failure.clone()),
        });
        let each = r#"{range.items[*]}{.metadata.name}={.metadata.uid}{"\n"}{end}"#;
        let list = format!("-n {NAMESPACE} get configmaps,secrets -o jsonpath={each}");
        let found = Ran::of(&mut lab.kubectl_command(&list)).exits(0).stdout;
        let found = HashSet::<&str>::from_iter(found.lines());
        let lost = Vec::from_iter(written.iter().filter(|it| !found.contains(it.as_str())));
        assert!(lost.is_empty(), "these acknowledged writes were lost: {lost:?}");
    }
}

fn keep_writing(server: &str, writes: &Weak<Mutex<Writes>>) {
    let agent = clients::agent();
    for number in 0.. {
        std::thread::sleep(INTERVAL);
        let Some(writes) = writes.upgrade() else { return };
        // Held for the whole write, so that none is under way once `pause` returns.
        let mut writes = writes.lock().expect("the soak");
        if !writes.is_paused {
            match write(&agent, server, number) {
                Ok(object) => writes.acknowledged.push(object),
                Err(why) => writes.last_failure = why.to_string(),
            }
        }
    }
}

/// Some are Secrets, which must still decrypt after a rotation.
fn write(agent: &ureq::Agent, server: &str, number: u32) -> Result<String, ureq::Error> {
    let kind = if number.is_multiple_of(5) { "secrets" } else { "configmaps" };
    let object = json!({"metadata": {"name": format!("w{number}")}, "data": {"word": "c29haw=="}});
    let answer = agent
        .post(format!("{server}/api/v1/namespaces/{NAMESPACE}/{kind}"))
        .header("Authorization", format!("Bearer {}", TOKEN.join(".")))
        .content_type("application/json")
        .send(object.to_string())?;
    let stored: Value = serde_json::from_slice(&answer.into_body().read_to_vec()?).expect("JSON");
    Ok(format!("w{number}={}", stored["metadata"]["uid"].as_str().expect("a uid")))
}
