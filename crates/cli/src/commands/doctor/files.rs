//! Reads the files and folders that `doctor` is given.

use std::fmt::Display;
use std::fs::File;
use std::path::{Path, PathBuf};

use hullwright_doctor::{Report, collector, diagnose};
use hullwright_facts::Collector;
use hullwright_facts::folder::{self, Case};
use hullwright_model::{Error, Result};
use jiff::Timestamp;
use walkdir::{DirEntry, WalkDir};

/// These hold others' code and history, not the user's own evidence.
const SKIPPED_FOLDERS: [&str; 4] = [".git", ".terraform", ".terragrunt-cache", "node_modules"];

/// Returns the reports on those parts of a folder that are judged apart from the rest, of
/// which there are none if it is read `as_one`.
pub fn read(path: &Path, as_one: bool, into: &mut Collector) -> Result<Vec<Report>> {
    let failed = |error| unreadable(path, &error);
    if path == Path::new("-") {
        into.read_text("stdin", std::io::stdin().lock()).map_err(failed)?;
    } else if path.is_dir() {
        // So that an empty folder is told what to collect, as an empty file is.
        into.read_text(&path.to_string_lossy(), std::io::empty()).map_err(failed)?;
        return read_folder(path, as_one, into);
    } else {
        let read = |file| into.read_text(&path.to_string_lossy(), file);
        File::open(path).and_then(read).map_err(failed)?;
    }
    Ok(Vec::new())
}

fn read_folder(root: &Path, as_one: bool, into: &mut Collector) -> Result<Vec<Report>> {
    let files = files_in(root)?;
    let inner = |path: &PathBuf| path.strip_prefix(root).unwrap_or(path).display().to_string();
    let names = Vec::from_iter(files.iter().map(inner));
    let read_case = |case: &Case, into: &mut Collector| {
        case.iter().try_for_each(|&(at, kind)| {
            let read = |file| into.read_as(kind, &files[at].to_string_lossy(), file);
            File::open(&files[at]).and_then(read).map_err(|error| unreadable(&files[at], &error))
        })
    };
    let cases = folder::cases(&Vec::from_iter(names.iter().map(String::as_str)));
    let (together, apart) = cases.split_at(if as_one { cases.len() } else { 1 });
    together.iter().try_for_each(|case| read_case(case, into))?;
    let apart = apart.iter().map(|case| {
        let mut own = collector(Timestamp::now());
        read_case(case, &mut own).map(|()| diagnose(&own.finish()))
    });
    apart.collect()
}

fn files_in(root: &Path) -> Result<Vec<PathBuf>> {
    let is_skipped = |entry: &DirEntry| {
        entry.depth() > 0 && SKIPPED_FOLDERS.iter().any(|name| entry.file_name() == *name)
    };
    let mut files = Vec::new();
    for entry in
        WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(|it| !is_skipped(it))
    {
        let entry = entry.map_err(|error| {
            unreadable(error.path().unwrap_or(root), error.io_error().map_or(&error, |error| error))
        })?;
        // A pipe that merely lies in a folder could block for ever.
        files.extend(Some(entry.into_path()).filter(|path| path.is_file()));
    }
    Ok(files)
}

fn unreadable(path: &Path, error: &dyn Display) -> Error {
    Error::usage(format!("cannot read {}: {error}", path.display()))
        .hint("give files, folders, or `-` for standard input")
}
