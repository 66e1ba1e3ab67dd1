//! Runs a page of the manual, as a reader would type it.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use crate::{Lab, Ran, bundle};

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs");
const BETWEEN: &str = "--- the next block ---";

impl Lab {
    /// Runs the page's `sh` blocks in one shell, which ends at the first failure. Each line of a
    /// `text` block must be in what the block before it printed, where `…` stands for anything.
    ///
    /// `edits` are made to the page first. The cluster that it calls `shop` gets the lab's name.
    #[track_caller]
    pub fn follow(&self, page: &str, edits: &[(&str, &str)]) {
        let mut text = fs::read_to_string(Path::new(DOCS).join(page)).expect("the page");
        for (written, meant) in edits {
            assert!(text.contains(written), "{page} no longer has {written:?}");
            text = text.replace(written, meant);
        }
        let text = text.replace("Cluster\nname: shop", &format!("Cluster\nname: {}", self.name));
        let (mut script, mut expected) = (
            "set -euo pipefail; exec 2>&1; trap 'jobs -p | xargs -r kill' EXIT\n".to_owned(),
            Vec::new(),
        );
        for block in text.split("```").skip(1).step_by(2) {
            match block.split_once('\n').expect("a block") {
                ("sh", commands) => {
                    script += &format!("{commands}echo '{BETWEEN}'\n");
                    expected.push("");
                }
                ("text", output) => *expected.last_mut().expect("commands before it") = output,
                _ => {}
            }
        }
        assert!(!expected.is_empty(), "{page} has no commands");

        let tools = self.home().join(".tools");
        fs::create_dir_all(&tools).expect("a folder");
        let _ = symlink(&self.program, tools.join("hullwright"));
        let _ = symlink(bundle().program("kubectl"), tools.join("kubectl"));
        // The tests are root already, and their variables must get through.
        self.add_tool("sudo", r#"exec "$@""#);
        let path = format!("{}:{}", tools.display(), std::env::var("PATH").expect("a path"));
        fs::write(tools.join("page.sh"), script).expect("the script");
        let ran =
            Ran::of(self.as_user("bash").arg(tools.join("page.sh")).env("PATH", path)).exits(0);
        for (printed, expected) in ran.stdout.split(BETWEEN).zip(expected) {
            let missing = expected.lines().find(|line| !printed.lines().any(|it| fits(it, line)));
            assert!(missing.is_none(), "{page} says {missing:?}, but the output is:\n{printed}");
        }
    }

    /// A shell script on the path of [`Lab::follow`].
    pub fn add_tool(&self, name: &str, script: &str) {
        let path = self.home().join(".tools").join(name);
        fs::create_dir_all(path.with_file_name("")).expect("a folder");
        fs::write(&path, format!("#!/bin/sh\n{script}\n")).expect("a tool");
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).expect("a tool");
    }
}

fn fits(printed: &str, expected: &str) -> bool {
    let plain = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let printed = plain(printed);
    let mut parts = expected.split('…').map(plain);
    parts.try_fold(printed.as_str(), |rest, part| Some(rest.split_once(&part)?.1)).is_some()
}
