//! The checks, as data, and the few kinds of test that they are made of.

use std::net::{IpAddr, SocketAddr};
use std::sync::LazyLock;

use hullwright_facts::security::{Component, File, FileKind, Host, Settings};
use hullwright_facts::{Origin, Seen, StrExt, quote};
use itertools::Itertools;
use serde::Deserialize;

pub static CHECKS: LazyLock<Vec<Check>> = LazyLock::new(|| {
    let json = include_str!(concat!(env!("OUT_DIR"), "/benchmark.json"));
    serde_json::from_str(json).expect("a valid list of checks")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub number: &'static str,
    pub of: Component,
    /// What holds where it passes.
    pub title: String,
    test: Test,
    /// Said after the fix that the test itself gives.
    #[serde(default)]
    caution: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Test {
    /// Each must hold.
    Settings(Vec<Setting>),
    /// No bit beyond these, in octal.
    Mode(FileKind, String),
    Owner(FileKind, String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Setting {
    flag: String,
    /// Its path in the component's configuration file.
    key: Option<String>,
    want: Want,
    /// Upstream's.
    default: Option<String>,
    /// The kubelet's, if it has no configuration file.
    bare_default: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Want {
    Set,
    Unset,
    Is(bool),
    Not(String),
    AtLeast(i64),
    Loopback,
    /// These two are about lists, which add up.
    Has(String),
    Lacks(String),
    /// A feature gate in beta, which is on by default.
    Gate(String),
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Passed,
    Failed {
        evidence: Vec<Origin>,
        fix: String,
    },
    /// It does not hold, and making it hold would do harm.
    Waived(String),
    Unseen(String),
}

impl Check {
    pub fn numbered(number: &str) -> &'static Self {
        CHECKS.iter().find(|check| check.number == number).expect("a check of that number")
    }

    /// One view that fails is enough, since either it runs now or it will after a restart.
    pub fn on(&self, name: &str, host: &Host) -> Outcome {
        let (Test::Mode(kind, _) | Test::Owner(kind, _)) = &self.test else {
            let views = host.views.iter().filter(|view| view.component == self.of);
            let outcomes = views.map(|view| self.in_view(view));
            let rank = |outcome: &Outcome| match outcome {
                Outcome::Failed { .. } => 0,
                Outcome::Passed => 1,
                _ => 2,
            };
            let none = || Outcome::Unseen(format!("{} was not seen", self.of));
            return outcomes.min_by_key(rank).unwrap_or_else(none);
        };
        let Some(files) = &host.files else {
            return Outcome::Unseen("files are seen only through a login to the node".into());
        };
        let files = files.iter().filter(|it| it.component == self.of && it.kind == *kind);
        self.on_files(name, host, &files.collect_vec())
    }

    fn on_files(&self, name: &str, host: &Host, files: &[&File]) -> Outcome {
        let (wrong, command): (Vec<&&File>, _) = match &self.test {
            _ if files.is_empty() => return Outcome::Unseen("no such file was found".into()),
            Test::Mode(_, mode) => {
                let allowed = u32::from_str_radix(mode, 8).expect("an octal mode");
                let is_loose = |file: &&&File| file.mode & 0o777 & !allowed != 0;
                (files.iter().filter(is_loose).collect(), format!("chmod {mode}"))
            }
            Test::Owner(FileKind::Data, _)
                if host.has_etcd_user == Some(false)
                    && files.iter().all(|file| file.owner == "root:root") =>
            {
                let why = "root owns it, and the host has no user etcd; a new owner would only be \
                           one more account that can read every Secret";
                return Outcome::Waived(why.into());
            }
            Test::Owner(_, owner) => {
                (files.iter().filter(|it| it.owner != *owner).collect(), format!("chown {owner}"))
            }
            Test::Settings(_) => unreachable!("it is no test of files"),
        };
        let shown = |File { path, mode, owner, .. }: &File| {
            Origin::new(format!("{name}:{path}"), None, &format!("mode {mode:o}, owner {owner}"))
        };
        let paths = wrong.iter().map(|file| quote(&file.path)).join(" ");
        self.outcome(
            wrong.iter().map(|file| shown(file)).collect(),
            format!("Run `{command} {paths}`."),
        )
    }

    /// For a test of settings.
    pub fn in_view(&self, view: &Settings) -> Outcome {
        let Test::Settings(settings) = &self.test else {
            return Outcome::Unseen("it is about files".into());
        };
        let (mut evidence, mut fixes, mut unseen) = (Vec::new(), Vec::new(), None);
        for setting in settings {
            match setting.fault(view) {
                Ok(None) => {}
                Ok(Some(origin)) => {
                    fixes.push(setting.fix(view, &origin));
                    evidence.push(origin);
                }
                Err(why) => unseen = Some(why),
            }
        }
        match unseen.filter(|_| evidence.is_empty()) {
            Some(why) => Outcome::Unseen(why),
            None => self.outcome(evidence, fixes.join(" ")),
        }
    }

    fn outcome(&self, evidence: Vec<Origin>, fix: String) -> Outcome {
        let fix = format!("{fix} {}", self.caution).trim_end().into();
        if evidence.is_empty() { Outcome::Passed } else { Outcome::Failed { evidence, fix } }
    }
}

impl Setting {
    /// Where it is wrong, if it is. The error says why that cannot be told.
    fn fault(&self, view: &Settings) -> Result<Option<Origin>, String> {
        let (values, origin) = match view.get(&self.flag, self.key.as_deref()) {
            Seen::Known(given) => given,
            Seen::Unknown(why) => return Err(why.cause),
            Seen::Absent => {
                let bare = self.bare_default.as_ref().filter(|_| !view.has_config_file);
                let default = bare.or(self.default.as_ref());
                let key = self.key.clone().filter(|_| view.has_config_file);
                let name = key.unwrap_or_else(|| format!("--{}", self.flag));
                let so = default.map(|it| format!(", and is {it} by default")).unwrap_or_default();
                let origin = view.origin.saying(&format!("{name} is not set{so}"));
                (Vec::from_iter(default.cloned()), origin)
            }
        };
        let is_compared = !matches!(self.want, Want::Set | Want::Unset);
        if is_compared && values.iter().any(|value| value.contains('$')) {
            return Err(format!("--{} takes its value from a variable", self.flag));
        }
        Ok((!self.holds(&values)).then_some(origin))
    }

    fn holds(&self, values: &[String]) -> bool {
        let given = values.last().filter(|value| !value.is_empty());
        // An empty text in a configuration file stands for the default.
        let last = given.or(self.default.as_ref()).map_or("", String::as_str);
        let list = || values.iter().flat_map(|value| value.split(',')).map(str::trim);
        match &self.want {
            Want::Set => given.is_some(),
            Want::Unset => given.is_none(),
            Want::Is(wanted) => truth(last) == Some(*wanted),
            Want::Not(value) => last != value,
            Want::AtLeast(least) => last.parse().is_ok_and(|number: i64| number >= *least),
            Want::Loopback => {
                let address = last.parse().or_else(|_| last.parse().map(|it: SocketAddr| it.ip()));
                address.is_ok_and(|it: IpAddr| it.is_loopback())
            }
            Want::Has(item) => list().any(|it| it == item),
            Want::Lacks(item) => list().all(|it| it != item),
            Want::Gate(gate) => {
                let gates =
                    list().filter_map(|it| it.after_last(":").split_once('=')).collect_vec();
                let state = |name: &str| gates.iter().rfind(|it| it.0.trim() == name);
                let decisive = state(gate).or_else(|| state("AllBeta"));
                decisive.is_none_or(|(_, value)| truth(value.trim()) == Some(true))
            }
        }
    }

    /// It names the flag or the key, whichever the evidence does.
    fn fix(&self, view: &Settings, evidence: &Origin) -> String {
        let key = self.key.as_ref().filter(|key| evidence.text.starts_with(*key));
        let (flag, of) = (&self.flag, view.component);
        let name = key.map_or_else(
            || format!("{of}'s `--{flag}`"),
            |key| format!("`{key}` in {of}'s configuration"),
        );
        match &self.want {
            Want::Set => format!("Set {name}."),
            Want::Unset => format!("Remove {name}."),
            Want::Is(value) => format!("Set {name} to {value}."),
            Want::Not(value) => format!("Set {name} to something other than {value}."),
            Want::AtLeast(least) => format!("Set {name} to {least} or more."),
            Want::Loopback => format!("Set {name} to 127.0.0.1."),
            Want::Has(item) => format!("Add {item} to {name}."),
            Want::Lacks(item) => format!("Give {name} a list without {item}."),
            Want::Gate(gate) => format!("Add {gate}=true to {name}."),
        }
    }
}

/// As Go reads it.
fn truth(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}
