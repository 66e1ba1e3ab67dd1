//! A question for the probe, and what its answer must look like.

use crate::quote;

/// Its shell runs in a subshell with no input, and has the functions of `reading.sh`. It is unknown
/// if it ends with a status other than 0, or if a program that it runs fails or runs out of time.
#[derive(Clone, Debug)]
pub struct Section {
    pub label: &'static str,
    pub shell: String,
    /// False if no plan reads it, so that a node need not be left alone for want of it.
    pub is_needed: bool,
    shape: Shape,
}

/// A program may print a banner or a warning and still end with 0.
#[derive(Clone, Copy, Debug)]
pub(super) enum Shape {
    /// Only the shell's own commands print it, or it is checked on the node.
    Any,
    Lines(fn(&str) -> bool),
    Whole(fn(&str) -> bool),
}

impl Section {
    pub fn new(label: &'static str, shell: impl Into<String>) -> Self {
        Self { label, shell: shell.into(), is_needed: true, shape: Shape::Any }
    }

    /// A file's very bytes.
    pub fn file(label: &'static str, path: &str) -> Self {
        Self::new(label, format!("contents {}", quote(path)))
    }

    /// The names in a folder, one on each line.
    pub fn folder(label: &'static str, path: &str) -> Self {
        Self::new(label, format!("names {}", quote(path)))
    }

    /// A script that a plan can do without, and that tells of its own failures. It has one deadline in all.
    pub fn advice(label: &'static str, script: &str) -> Self {
        Self { is_needed: false, ..Self::new(label, format!("run /bin/sh -c {}", quote(script))) }
    }

    /// It is unknown unless each line that is not blank passes.
    #[must_use]
    pub fn of_lines(self, fits: fn(&str) -> bool) -> Self {
        Self { shape: Shape::Lines(fits), ..self }
    }

    /// It is unknown unless the whole text passes.
    #[must_use]
    pub fn shaped(self, fits: fn(&str) -> bool) -> Self {
        Self { shape: Shape::Whole(fits), ..self }
    }

    pub(super) fn shape(&self) -> Shape {
        self.shape
    }
}

impl Shape {
    /// The text is not quoted, as a section may hold secrets.
    pub const MISFIT: &str = "a program printed something other than its answer";

    pub fn fits(self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Lines(fits) => text.lines().filter(|line| !line.trim().is_empty()).all(fits),
            Self::Whole(fits) => fits(text),
        }
    }

    /// Of a section of `settings.sh`.
    pub fn of_setting(label: &str) -> Self {
        match label.split(' ').next().unwrap_or(label) {
            "kernel" => Self::Whole(|text| {
                text.contains("/hostname:") && Self::Lines(|it| it.starts_with("/proc/")).fits(text)
            }),
            "cpus" => Self::Whole(|text| text.trim().parse::<u32>().is_ok()),
            "container" => Self::Whole(|text| pattern!(r"^[a-z][a-z-]*$").is_match(text.trim())),
            "addresses" => Self::Whole(|text| {
                !text.is_empty() && Self::Lines(|it| pattern!(r"^\d+: ").is_match(it)).fits(text)
            }),
            "units" => Self::Whole(|text| {
                let is_property = |line: &str| pattern!(r"^[A-Za-z]+=").is_match(line);
                text.contains("Id=") && Self::Lines(is_property).fits(text)
            }),
            "modules" => Self::Lines(|line| {
                matches!(line.split_once(' '), Some((_, "loaded" | "built-in" | "present")))
            }),
            "swap-scripts" => Self::Lines(|line| line.starts_with('/')),
            "certificate" => Self::Whole(|text| {
                text.lines().next().is_none_or(|first| first.contains("BEGIN CERTIFICATE"))
            }),
            "kubeconfig" => Self::Lines(|line| {
                let key = line.trim_start().split(':').next().unwrap_or(line);
                ["server", "certificate-authority-data", "client-certificate-data"].contains(&key)
            }),
            _ => Self::Any,
        }
    }
}
