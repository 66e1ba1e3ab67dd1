//! An account on a stand-in server, which ends when this is dropped. It starts as a new one:
//! with first quotas, the types of a free plan, closed locations and unregistered providers.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub struct Account {
    /// `aws` or `azure`.
    pub provider: &'static str,
    pub region: &'static str,
    pub endpoint: String,
    /// The credentials, and all else that a client needs.
    pub env: BTreeMap<String, String>,
    is_grown: bool,
    server: Mutex<(Child, BufReader<ChildStdout>)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// A 500, without effect.
    Fail,
    /// It takes effect, and the connection drops.
    Lose,
    /// It takes effect, and is never answered.
    Hang,
    /// `quota`, `capacity`, `permission`, `expired`, `throttled` or `unavailable`.
    Refuse(&'static str),
}

/// Which calls a fault befalls.
#[derive(Debug, Clone, Copy)]
pub enum Strike<'a> {
    /// Counted from now, and from 1.
    Call(usize),
    /// The next so many calls of an action.
    Action(&'a str, usize),
}

/// Zero is off.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Conditions {
    pub latency_ms: u32,
    pub rate_limits: bool,
    /// Reads that do not yet show a new resource.
    pub stale_reads: u32,
    pub page_size: u32,
    /// Polls before a long operation or a change of state ends.
    pub slowness: u32,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Call {
    pub action: String,
    pub mutates: bool,
    /// 0 if the client got no answer.
    pub status: u16,
    /// `fail`, `lose`, `hang` or `refuse`.
    pub fault: Option<String>,
    /// In seconds since the last reset.
    pub start: f64,
    pub end: f64,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Resource {
    pub kind: String,
    pub id: String,
    pub tags: BTreeMap<String, String>,
    /// Changes if the resource does.
    pub digest: String,
}

/// A program from the virtual environment that `scripts/test` makes.
pub fn python_program(name: &str) -> PathBuf {
    let folder = std::env::var_os("HULLWRIGHT_TEST_PYTHON");
    folder
        .map_or_else(|| crate::cache_folder().join("python"), PathBuf::from)
        .join("bin")
        .join(name)
}

impl Account {
    /// With the rights in `docs/policies/aws-NAME.json` for each name, or with all rights for none.
    pub fn aws(policies: &[&str]) -> Self {
        Self::start("aws", policies, Command::new(python_program("python")))
    }

    pub fn azure() -> Self {
        Self::start("azure", &[], Command::new(python_program("python")))
    }

    pub(crate) fn start(provider: &'static str, policies: &[&str], mut python: Command) -> Self {
        let lab = Path::new(env!("CARGO_MANIFEST_DIR"));
        let policy = |name| lab.join(format!("../../docs/policies/{provider}-{name}.json"));
        python
            .args(["-B", "-m", &format!("standins.{provider}")])
            .args(policies.iter().map(policy));
        python.current_dir(lab.join("clouds")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = python.spawn().expect("the Python that scripts/test installs");
        let mut answers = BufReader::new(child.stdout.take().expect("a pipe"));

        #[derive(Deserialize)]
        struct Greeting {
            endpoint: String,
            env: BTreeMap<String, String>,
        }
        let Greeting { endpoint, env } = read(&mut answers);
        let region = if provider == "aws" { "eu-west-1" } else { "swedencentral" };
        Self {
            provider,
            region,
            endpoint,
            env,
            is_grown: false,
            server: Mutex::new((child, answers)),
        }
    }

    /// As after years of use, with none of a new account's limits. A reset keeps it so.
    pub fn grown(mut self) -> Self {
        self.is_grown = true;
        self.reset();
        self
    }

    /// Empties the account, and forgets faults, conditions and calls.
    pub fn reset(&self) {
        self.order::<Value>("POST", "/reset", json!({}));
        if self.is_grown {
            self.seed(json!({"what": "grown-account"}));
        }
    }

    pub fn inject(&self, fault: Fault, strike: Strike) {
        let mut order = match strike {
            Strike::Call(at) => json!({"at": at}),
            Strike::Action(action, times) => json!({"action": action, "times": times}),
        };
        order["kind"] = json!(match fault {
            Fault::Fail => "fail",
            Fault::Lose => "lose",
            Fault::Hang => "hang",
            Fault::Refuse(code) => {
                order["code"] = json!(code);
                "refuse"
            }
        });
        self.order::<Value>("POST", "/faults", order);
    }

    pub fn clear_faults(&self) {
        self.order::<Value>("DELETE", "/faults", json!({}));
    }

    pub fn set(&self, conditions: Conditions) {
        self.order::<Value>("POST", "/conditions", json!(conditions));
    }

    /// One that hangs is listed once it has taken effect.
    pub fn calls(&self) -> Vec<Call> {
        self.order("GET", "/calls", json!({}))
    }

    pub fn clear_calls(&self) {
        self.order::<Value>("DELETE", "/calls", json!({}));
    }

    /// All that the account holds beyond what it began with, sorted.
    pub fn resources(&self) -> Vec<Resource> {
        let mut resources: Vec<_> = self.order("GET", "/resources", json!({}));
        resources.sort();
        resources
    }

    /// Acts as someone other than the client. Each server's `seeds.py` has the orders.
    pub fn seed(&self, mut order: Value) -> Value {
        order["region"] = json!(self.region);
        self.order("POST", "/seed", order)
    }

    /// Gives a machine, by its id in the world, the console output that holds its host keys.
    pub fn set_console(&self, machine: &str, text: &str) {
        self.order::<Value>("POST", "/console", json!({"id": machine, "text": text}));
    }

    pub fn order<T: DeserializeOwned>(&self, method: &str, path: &str, order: Value) -> T {
        let (child, answers) = &mut *self.server.lock().unwrap_or_else(PoisonError::into_inner);
        let line = format!("{}\n", json!([method, path, order]));
        child.stdin.as_mut().expect("a pipe").write_all(line.as_bytes()).expect("the stand-in");
        read(answers)
    }
}

fn read<T: DeserializeOwned>(answers: &mut impl BufRead) -> T {
    let mut line = String::new();
    answers.read_line(&mut line).expect("the stand-in");
    serde_json::from_str(&line).unwrap_or_else(|why| panic!("the stand-in said {line:?}: {why}"))
}

impl Drop for Account {
    fn drop(&mut self) {
        // Waiting closes its input first, which is what ends it.
        let _ = self.server.get_mut().unwrap_or_else(PoisonError::into_inner).0.wait();
    }
}
