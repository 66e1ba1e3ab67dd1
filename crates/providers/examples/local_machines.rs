//! Drives the local provider with no Kubernetes on top. The tests run it as their helper program.

use std::process::ExitCode;
use std::sync::Arc;

use hullwright_model::{Context, Error, MachineNetwork, MachineSpec, Result, Role};
use hullwright_providers::local::{self, Local};
use hullwright_providers::{Progress, Provider};
use hullwright_software::Cache;

const USAGE: &str = "usage: local_machines CACHE CLUSTER \
    (up VERSION|bare MACHINE... | run MACHINE SCRIPT | stop MACHINE | show | delete)";

fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|word| word == local::HELPER_ARGUMENT) {
        return local::helper_main(std::env::args_os().collect());
    }
    let words: Vec<_> = std::env::args().skip(1).collect();
    match drive(&words.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}\nhint: {}", error.hint.as_deref().unwrap_or("none"));
            ExitCode::FAILURE
        }
    }
}

#[tokio::main]
async fn drive(words: &[&str]) -> Result<()> {
    let [cache, cluster, command @ ..] = words else { return Err(Error::usage(USAGE)) };
    let program = std::env::current_exe().context("cannot find this program")?;
    let local = Local::new(cluster, Cache::new(cache.into()), program)?;
    let progress: Progress = Arc::new(|doing| eprintln!("{doing}"));
    match command {
        ["up", version, machines @ ..] => {
            let preload = (*version != "bare")
                .then(|| hullwright_model::Preloaded::Assembled(version.to_string()));
            let site = MachineNetwork {
                cluster_id: cluster.to_string(),
                api_port: 6443,
                reserved: Vec::new(),
                links: Default::default(),
                preload,
            };
            local.set_up_network(&site, None, progress.clone()).await?;
            let spec = |name: &&str| MachineSpec {
                name: name.to_string(),
                pool: "any".into(),
                role: Role::ControlPlane,
            };
            let specs: Vec<_> = machines.iter().map(spec).collect();
            let creations = specs.iter().map(|spec| local.create(spec, None, progress.clone()));
            futures::future::try_join_all(creations).await.map(drop)
        }
        ["run", name, script] => {
            let machine = local.observe().await?.machines.into_iter().find(|it| it.name == *name);
            let machine = machine.ok_or(Error::usage("no such machine"))?;
            let output = local.connect(&machine).await?.run(script).await?;
            print!("{}{}", output.stdout, output.stderr);
            (output.status == 0).then_some(()).ok_or(Error::failed("the script failed"))
        }
        ["stop", name] => local.stop(name).await,
        ["show"] => local.observe().await.map(|inventory| println!("{inventory:#?}")),
        ["delete"] => local.delete(false).await.map(drop),
        _ => Err(Error::usage(USAGE)),
    }
}
