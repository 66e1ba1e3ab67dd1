//! `doctor` and `explain`.

mod files;

use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hullwright_doctor::{Audit, Report as Diagnosis, Verdict, audit, diagnose};
use hullwright_engine::{DoctorTarget, Fixed, support};
use hullwright_host::Destination;
use hullwright_model::{Error, Result};
use serde_json::json;

use crate::args::{Common, DEFAULT_FILE, DoctorArgs};
use crate::folders;
use crate::report::Report;
use crate::target::{Target, hosts};
use crate::terminal::Terminal;

pub async fn run(args: &DoctorArgs, common: &Common, terminal: &Arc<Terminal>) -> Result<Report> {
    let names_ours = common.file.is_some() || common.name.is_some();
    let names_another = args.kubeconfig.is_some() || !common.hosts.is_empty();
    if (names_ours && names_another) || (args.kubeconfig.is_some() && !common.hosts.is_empty()) {
        return Err(Error::usage("that names two clusters")
            .hint("give only one of -f, --name, --host and --kubeconfig"));
    }
    let is_bare = args.paths.is_empty() && !names_ours && !names_another;
    let reads_stdin =
        is_bare && !args.fix && !Path::new(DEFAULT_FILE).exists() && stdin_is_redirected();
    let paths = if reads_stdin { &[PathBuf::from("-")] } else { args.paths.as_slice() };

    let (archives, others): (Vec<_>, Vec<_>) = paths.iter().partition(|it| support::is_archive(it));
    let mut collector = match archives.as_slice() {
        [] => hullwright_doctor::collector(jiff::Timestamp::now()),
        [only] if !names_ours && !names_another => support::read(only).await?,
        _ => {
            return Err(
                Error::usage("that names two clusters").hint("give an archive of logs alone")
            );
        }
    };
    let apart = others.iter().map(|path| files::read(path, args.security, &mut collector));
    let apart = apart.collect::<Result<Vec<_>>>()?.concat();
    let with_the_rest = |report| judged(&apart.into_iter().fold(report, Diagnosis::and));

    let examined = if let Some(path) = &args.kubeconfig {
        DoctorTarget::by_kubeconfig(path, args.context.as_deref()).await?
    } else if !common.hosts.is_empty() {
        terminal.log_to(folders::state()?.join("logs"));
        let given =
            common.hosts.iter().map(|host| destination(host, common)).collect::<Result<_>>()?;
        let bastion = hosts::dialer().gateway(&hosts::route(common)?).await?;
        DoctorTarget::by_ssh(given, bastion)
    } else if names_ours || paths.is_empty() {
        let target = Target::choose(common, terminal)?;
        let session = if args.fix { target.changeable()? } else { target }.session;
        DoctorTarget::managed(session.observer)
    } else if args.security {
        return Ok(scored(&audit(&collector.finish())));
    } else {
        return Ok(with_the_rest(diagnose(&collector.finish())));
    };

    let other_ways = |error: Error| match is_bare {
        true => error.hint(
            "give doctor files, `-` for a paste, `--kubeconfig FILE` or `--host USER@ADDRESS`",
        ),
        false => error,
    };
    if args.security {
        return Ok(scored(&examined.audit(collector).await.map_err(other_ways)?));
    }
    if !args.fix {
        return Ok(with_the_rest(examined.diagnose(collector).await.map_err(other_ways)?));
    }
    let Fixed { changes, old_files, report } =
        hullwright_engine::fix(&examined, terminal.clone()).await?;
    let mut result = judged(&report);
    let kept =
        |folder| format!(" The files that were replaced are kept under {folder} on their nodes.");
    let done = match changes.is_empty() {
        true => "Nothing here has a safe fix.".into(),
        false => format!("Done.{} Checked again:", old_files.map(kept).unwrap_or_default()),
    };
    result.text = format!("{done}\n\n{}", result.text);
    result.json["changes"] = json!(changes);
    Ok(result)
}

pub fn explain(rule: Option<&str>) -> Result<Report> {
    let Some(rule) = rule else {
        let ids = Vec::from_iter(hullwright_doctor::rule_ids());
        return Ok(Report::new(hullwright_doctor::list_rules(), json!({"rules": ids})));
    };
    let text = hullwright_doctor::explain(rule).map_err(|unknown| {
        Error::usage(unknown.to_string())
            .hint(format!("try `hullwright explain {}`", unknown.nearest))
    })?;
    Ok(Report::new(text.clone(), json!({"rule": rule, "text": text})))
}

fn judged(report: &Diagnosis) -> Report {
    Report::new(report.to_string(), json!(report)).exiting(status(report.verdict()))
}

fn scored(audit: &Audit) -> Report {
    Report::new(audit.to_string(), json!(audit)).exiting(status(audit.verdict()))
}

fn status(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::NothingFound => 0,
        Verdict::Problems => 1,
        Verdict::NothingToJudge => 4,
    }
}

fn destination(host: &str, common: &Common) -> Result<Destination> {
    let mut destination = Destination::parse(host)?;
    destination.identity_file = common.identity_file.clone();
    destination.config_file = common.ssh_config.clone();
    Ok(destination)
}

fn stdin_is_redirected() -> bool {
    let stdin = std::io::stdin().as_fd().try_clone_to_owned();
    let metadata = stdin.and_then(|stdin| File::from(stdin).metadata());
    metadata.is_ok_and(|metadata| metadata.is_file() || metadata.file_type().is_fifo())
}
