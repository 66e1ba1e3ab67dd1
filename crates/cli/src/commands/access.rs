//! `access`.

use hullwright_engine::Session;
use hullwright_engine::access::{self, Revoked};
use hullwright_model::shell::quote;
use hullwright_model::{Error, Result};
use serde_json::json;

use crate::args::Access;
use crate::kubeconfig_file;
use crate::report::{Report, table};
use crate::terminal::Terminal;

const TIME: &str = "%F %T UTC";

pub async fn run(session: &Session, command: &Access, terminal: &Terminal) -> Result<Report> {
    match command {
        Access::Grant { user, role, namespace, ttl } => {
            let issued = access::grant(session, user, (role, namespace.as_deref()), *ttl).await?;
            terminal.say(&format!(
                "{user} has the role {} until {}. `hullwright access revoke {}` ends that sooner.",
                scoped(role, namespace.as_deref()),
                issued.expires.strftime(TIME),
                quote(user)
            ));
            let config = issued.config.reveal();
            Ok(Report::data(kubeconfig_file::to_yaml(config)?, config.clone()))
        }
        Access::List => list(session).await,
        Access::Revoke { user } => Ok(revoked(user, &access::revoke(session, user).await?)),
    }
}

fn scoped(role: &str, namespace: Option<&str>) -> String {
    namespace
        .map_or(format!("{role} in the whole cluster"), |it| format!("{role} in namespace {it}"))
}

async fn list(session: &Session) -> Result<Report> {
    let all = access::list(session).await?;
    let rows = all.iter().map(|it| {
        let namespace = it.namespace.clone().unwrap_or("(all)".into());
        [it.user.clone(), it.role.clone(), namespace, it.expires.strftime(TIME).to_string()]
    });
    let heading = ["USER", "ROLE", "NAMESPACE", "EXPIRES"].map(String::from);
    let text = match all.is_empty() {
        true => "Nobody has been granted access.\n".into(),
        false => table("", [heading].into_iter().chain(rows)),
    };
    Ok(Report::new(text, json!({"access": all})))
}

fn revoked(user: &str, Revoked { ended, remaining }: &Revoked) -> Report {
    let lines = ended.iter().map(|it| {
        format!("{user} no longer has the role {}.\n", scoped(&it.role, it.namespace.as_deref()))
    });
    let error = match (&ended[..], &remaining[..]) {
        ([], []) => Some(Error::failed(format!("{user} has been granted nothing")).hint(
            "`hullwright access list` shows who has; only `hullwright rotate ca` ends a certificate of `hullwright kubeconfig`",
        )),
        (_, []) => None,
        _ => Some(Error::failed(format!("{user} still has rights through {}", remaining.join(" and ")))
            .hint("hullwright did not make that, so take the user out of it with kubectl")),
    };
    Report::new(String::from_iter(lines), json!({"revoked": ended, "remaining": remaining}))
        .failing(error)
}
