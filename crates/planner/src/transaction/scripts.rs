//! The scripts of one node's transaction. The node keeps the old bytes and a plain script that
//! puts them back, and runs that by itself unless the change is confirmed in time.

use base64::prelude::{BASE64_STANDARD, Engine};
use hullwright_model::shell::command;

use super::{Edit, HealthCheck, Write};
use crate::prelude::*;

pub const ARMED: &str = "/var/lib/hullwright/transaction/armed";
const ORIGINALS: &str = "/var/lib/hullwright/settings/originals";
/// How long after it last heard from us a node undoes the change.
pub const UNDO_DELAY: Duration = Duration::from_secs(45);

#[derive(Clone, Copy)]
pub struct Transaction<'a> {
    /// Tells this change from an earlier one that the node still keeps.
    pub id: &'a str,
    pub edit: &'a Edit,
}

/// As the shell's functions are named.
fn kind_of(path: &str) -> &str {
    if path.starts_with("/proc/sys/") { "sysctl" } else { "file" }
}

fn original_of(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or_default();
    format!("{ORIGINALS}/{}-{name}", &sha256(path)[..16])
}

fn library() -> Script {
    Script::of(include_str!("transaction.sh"))
}

fn write_file<'a>(
    script: &'a mut Script,
    path: &str,
    mode: Option<u32>,
    content: &Secret<String>,
) -> &'a mut Script {
    let mode = mode.map_or("same".into(), |mode| format!("{mode:o}"));
    script.feed(&command(["write_file", path, &mode]), &BASE64_STANDARD.encode(content.reveal()))
}

/// Undoes whichever change is open.
pub fn undo_any() -> Script {
    library().text(r#"if [ -e "$home/armed" ]; then exec /bin/sh "$home/undo.sh"; fi"#).clone()
}

impl Transaction<'_> {
    /// Keeps the old bytes, arms their return, and only then writes and restarts.
    pub fn change(self) -> Script {
        let mut script = self.script();
        script.set("originals", ORIGINALS).set("delay", &UNDO_DELAY.as_secs().to_string());
        script.text(include_str!("arm.sh")).text(include_str!("change.sh"));
        script.text(include_str!("write_file.sh"));
        self.for_each_path(&mut script, "keep");
        self.edit.units.iter().for_each(|unit| _ = script.run(["keep_unit", unit]));
        script.feed(r#"cat >"$home/undo.new""#, &self.undo_script().render());
        script.text("mv \"$home/undo.new\" \"$home/undo.sh\"\narm\nstart_timer");
        if let Some(words) = &self.edit.first {
            script
                .text(r#": >"$home/restarting""#)
                .run(["restart_by".to_owned()].iter().chain(words));
        }

        for write in &self.edit.writes {
            let (path, original) = (write.path(), &original_of(write.path()));
            let kind = kind_of(path);
            match write {
                Write::File { mode, content, .. } => write_file(&mut script, path, *mode, content),
                Write::Remove { .. } => script.run(["rm", "-f", "--", path]),
                Write::Sysctl { value, .. } => script.run(["write_sysctl", path, value]),
                Write::SetAside { .. } => {
                    script.run([&format!("set_{kind}_aside"), path, original])
                }
                Write::GiveBack { .. } => {
                    script.run([&format!("give_{kind}_back"), original, path])
                }
            };
        }
        script.text(r#"remove_folders "$home/spare-folders""#);
        self.reload(&mut script);
        script.text(r#": >"$home/restarting""#);
        self.restart_all(&mut script, "restart");
        script.text("wind_timer 2>/dev/null").clone()
    }

    /// For an edit that [needs no gate](Edit::needs_no_gate). Its note comes last, so one that is
    /// cut short is planned again.
    pub fn at_once(self) -> Script {
        let mut script = library();
        script.text(include_str!("write_file.sh"));
        for write in &self.edit.writes {
            if let Write::File { path, mode, content } = write {
                write_file(&mut script, path, *mode, content);
            }
        }
        script
    }

    /// Prints `open` and winds the timer up again, or prints `closed`; then a line for each check.
    pub fn look(self) -> Script {
        let mut script = self.script();
        script.text(
            r#"if is_ours && [ -e "$home/armed" ] && [ ! -e "$home/undoing" ]; then
  wind_timer || true
  echo open
else
  echo closed
fi
say() { printf '%s\n' "$(sh -c "$1" sh "$home/id" 2>&1 | tail -n 1)"; }"#,
        );
        for check in &self.edit.checks {
            script.run(["say", &check.state.render()]);
        }
        script
    }

    /// What a check has logged since the change began.
    pub fn log(self, check: &HealthCheck) -> Script {
        let mut script = library();
        script.set("log", &check.log.render());
        script.text(r#"sh -c "$log" sh "$home/id" | head -n 2000 | cut -c -2000"#).clone()
    }

    /// The node keeps the change, and the means to undo it should a later node fail.
    pub fn confirm(self) -> Script {
        let mut script = self.script();
        script.text(
            r#"lock
if ! is_ours || [ -e "$home/undoing" ]; then
  echo 'the node has undone the change, as it had not heard from us in time'
  exit 1
fi
disarm"#,
        );
        script
    }

    /// Undoes the change, confirmed or not. Without one, it does nothing.
    pub fn undo(self) -> Script {
        let mut script = self.script();
        script.text(include_str!("arm.sh")).text(
            r#"lock
is_ours || exit 0
if [ ! -e "$home/undo.sh" ]; then exec rm -rf "$home"; fi
[ -e "$home/armed" ] || arm
exec /bin/sh "$home/undo.sh" 9>&-"#,
        );
        script
    }

    /// Drops the old bytes, once every node has the change.
    pub fn forget(self) -> Script {
        let drop = r#"if is_ours && [ ! -e "$home/armed" ]; then rm -rf "$home"; fi"#;
        self.script().text("lock").text(drop).clone()
    }

    fn script(self) -> Script {
        let is_ours = r#"is_ours() { [ "$(cat "$home/id" 2>/dev/null)" = "$id" ]; }"#;
        library().set("id", self.id).text(is_ours).clone()
    }

    fn undo_script(self) -> Script {
        let mut script = library();
        script.text(include_str!("undo.sh"));
        self.for_each_path(&mut script, "restore");
        script.text(r#"remove_folders "$home/new-folders""#);
        self.reload(&mut script);
        self.restart_all(&mut script, "restore");
        script.text("disarm\nrm -rf \"$home\"").clone()
    }

    /// Each has a number, which names the copy of its old bytes.
    fn for_each_path(self, script: &mut Script, verb: &str) {
        let mut paths = std::collections::BTreeSet::new();
        for write in &self.edit.writes {
            paths.insert(write.path().to_owned());
            if matches!(write, Write::SetAside { .. } | Write::GiveBack { .. }) {
                let original = original_of(write.path());
                paths.extend([format!("{original}.folders"), original]);
            }
        }
        for (number, path) in paths.iter().enumerate() {
            script.run([&format!("{verb}_{}", kind_of(path)), &number.to_string(), path]);
        }
    }

    fn restart_all(self, script: &mut Script, verb: &str) {
        for unit in &self.edit.units {
            script.run([&format!("{verb}_unit"), unit]);
        }
        for words in &self.edit.commands {
            script.run([&format!("{verb}_by")].into_iter().chain(words));
        }
    }

    fn reload(self, script: &mut Script) {
        if self.edit.writes.iter().any(|write| write.path().contains("/systemd/")) {
            script.run(["systemctl", "daemon-reload"]);
        }
    }
}
