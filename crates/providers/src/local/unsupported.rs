//! The `local` provider on a system that cannot run it.

use std::env::consts::OS;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use hullwright_model::{Error, Result};
use hullwright_software::Cache;

use crate::Provider;

pub const HELPER_ARGUMENT: &str = "__local-helper";

pub fn open(
    _cluster_name: &str,
    _cache: Cache,
    _program: PathBuf,
    _sudo_user: Option<u32>,
) -> Result<Arc<dyn Provider>> {
    Err(Error::usage(format!("the local provider needs Linux, and this is {OS}"))
        .hint("run hullwright inside a Linux virtual machine"))
}

pub fn cluster_names() -> Result<Vec<String>> {
    Ok(Vec::new())
}

pub fn helper_main(_args: Vec<OsString>) -> ExitCode {
    ExitCode::from(2)
}
