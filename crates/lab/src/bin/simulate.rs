//! `simulate plan|estimate|export|apply|stop|start|delete|delete-volumes FILE`: the real planner and a real cloud
//! provider, on hosts that are never logged in to. Each step on a host or the API counts as done.
//! It starts from no memory, as a teammate would, and prints what `plan` finds still to do.

use std::process::ExitCode;
use std::sync::Arc;

use futures::future::join_all;
use hullwright_config::ClusterFile;
use hullwright_model::{Cluster, Context, Error, Holder, Lease, Result, Secret};
use hullwright_planner::{
    Approved, Backend, Goal, Look, Observed, Op, Plan, Question, Request, Step,
};
use hullwright_providers::cloud::CloudTarget;
use hullwright_providers::{Infrastructure, Provider, run_graph};
use jiff::Timestamp;

#[tokio::main]
async fn main() -> ExitCode {
    let [_, command, path] = &Vec::from_iter(std::env::args())[..] else { panic!("COMMAND FILE") };
    let Err(error) = run(command, path).await else { return ExitCode::SUCCESS };
    eprintln!("error: {error}\nhint: {}", error.hint.as_deref().unwrap_or_default());
    ExitCode::FAILURE
}

async fn run(command: &str, path: &str) -> Result<()> {
    let file = ClusterFile::parse(path, &std::fs::read(path).context(path)?)?;
    let cluster = file.resolve(file.id().unwrap_or_default(), None)?;
    if command == "export" {
        print!("{}", hullwright_providers::export_terraform(&cluster, &[])?);
        return Ok(());
    }
    let provider = hullwright_providers::open_cloud(CloudTarget {
        name: cluster.name.clone(),
        provider: cluster.provider.clone(),
        wanted: Some(cluster.clone()),
        folder: Some(".".into()),
        route: Default::default(),
        dialer: None,
        remembered: None,
        keep: Box::new(|_| ()),
    });
    let provider = provider.await?;
    let mut run = Run {
        provider: &*provider,
        cloud: provider.infrastructure().expect("a cloud"),
        cluster,
        file,
    };
    let inventory = provider.observe().await?;
    if inventory.network.as_ref().is_some_and(|site| site.cluster_id != run.cluster.id) {
        return Err(Error::failed("another cluster has this name"));
    }
    if command == "plan" {
        let Plan { changes, steps, is_last, .. } = run.plan(&Goal::None).await?;
        for change in changes.iter().filter(|_| !is_last && !steps.is_empty()) {
            println!("{} {} {}", change.action().as_str(), change.target.kind, change.target.name);
        }
        return Ok(());
    }
    if command == "estimate" {
        let bills = run.plan(&Goal::None).await?.bills;
        println!("{}", serde_json::json!(run.cloud.estimate(&bills).await?));
        return Ok(());
    }
    run.take_lease().await?;
    // As the engine does, since another run may have held the lease until now.
    provider.observe().await?;
    let outcome = match command {
        "apply" => hullwright_planner::run(Goal::None, true, &mut run).await.map(drop),
        "stop" | "start" => {
            let names = inventory.machines.iter().map(|machine| &machine.name);
            let turn =
                |name| if command == "start" { provider.start(name) } else { provider.stop(name) };
            join_all(names.map(|name| turn(name))).await.into_iter().collect()
        }
        _ => run.delete(command == "delete-volumes").await,
    };
    let _ = provider.swap_lease(None, None).await;
    outcome
}

struct Run<'a> {
    provider: &'a dyn Provider,
    cloud: &'a dyn Infrastructure,
    cluster: Cluster,
    file: ClusterFile,
}

impl Run<'_> {
    /// An earlier holder is known to be dead.
    async fn take_lease(&self) -> Result<()> {
        let (since, pid) = (Timestamp::now(), std::process::id());
        let [user, host, command, process_table] = ["lab"; 4].map(String::from);
        let lease = Lease::new(
            Holder { user, host, command, since, pid, started: None, process_table },
            since,
        )
        .to_json();
        while !self
            .provider
            .swap_lease(self.provider.read_lease().await?.as_deref(), Some(&lease))
            .await?
        {}
        Ok(())
    }

    async fn perform(&self, step: &Step) -> Result<()> {
        let (provider, quiet) = (self.provider, Arc::new(|_: &str| ()));
        match &step.op {
            Op::SetUpNetwork(network, it) => {
                provider.set_up_network(network, it.as_deref(), quiet).await
            }
            Op::SaveRecord(record) => provider.save_record(&record.to_json()).await,
            Op::CreateMachine(machine, it) => provider.create(machine, it.as_deref(), quiet).await,
            Op::StartMachine => provider.start(&step.subject).await,
            Op::DestroyMachine(name, _) => provider.destroy(name).await,
            Op::Prune(Some(desired)) => self.cloud.prune(desired).await,
            _ => Ok(()),
        }
    }

    async fn delete(&self, with_volumes: bool) -> Result<()> {
        self.cloud.review_deletion(with_volumes).await?;
        self.provider.delete(with_volumes).await?.iter().for_each(|kept| println!("kept {kept}"));
        Ok(())
    }
}

impl Backend for Run<'_> {
    /// The provider is asked after each stage, so that the calls are those of the engine.
    async fn observe(&mut self, _: Look) -> Result<bool> {
        Ok(true)
    }

    async fn plan(&mut self, goal: &Goal) -> Result<Plan> {
        let observed = Observed { inventory: self.provider.recall().await?, ..Observed::default() };
        let request = Request {
            cluster: &self.cluster,
            distribution: hullwright_distros::of(self.cluster.distribution),
            file: self.file.text(),
            only: None,
            replace: None,
            now: Timestamp::now(),
            entropy: Secret::new([0; 32]),
            azure_machines: None,
            survey: &Default::default(),
        };
        let infra = self
            .cloud
            .review(&self.cluster, &hullwright_planner::nodes(&request, goal, &observed)?)
            .await?;
        hullwright_planner::plan(&request, goal, &observed, &infra)
    }

    async fn approve(&mut self, _: Question, _: &Plan) -> Result<()> {
        Ok(())
    }

    async fn execute(&mut self, stage: &Approved) -> Result<()> {
        let steps = stage.steps();
        let waits_for: Vec<_> = steps.iter().map(|step| step.after.as_slice()).collect();
        match run_graph(&waits_for, |id| self.perform(&steps[id])).await.pop() {
            Some(failure) => Err(failure),
            None => self.provider.observe().await.map(drop),
        }
    }
}
