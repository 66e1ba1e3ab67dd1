//! Runs Helm against the API's tunnel. What is secret travels on its input or in a private folder.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use hullwright_model::{Chart, Context, Error, Release, Result, Script};
use hullwright_planner::data::chart_objects;
use hullwright_planner::releases::{Install, Revision};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::local::charts;
use crate::{Api, Folder, Software, Task, blocking, run_program};

/// The first argument by which Helm calls this program back, with the tolerations as the second.
pub const POST_RENDER_ARGUMENT: &str = "__tolerate";
/// Helm drops what a post-renderer says as it fails, so that goes to this file.
const COMPLAINT: &str = "complaint";
const PLUGIN: &str = "hullwright-every-node";

/// Helm, for one namespace.
pub struct Helm<'a> {
    program: PathBuf,
    namespace: &'a str,
    folder: &'a Folder,
    private: TempDir,
}

impl<'a> Helm<'a> {
    pub async fn new(
        api: &Api,
        namespace: &'a str,
        software: Software<'a>,
        task: &Task,
    ) -> Result<Self> {
        let (cache, progress) = (software.cache.clone(), task.progress.clone());
        let program = blocking(move || cache.helm(&*progress)).await?;
        let tunnel = api.tunnel.as_ref().ok_or_else(|| Error::failed("the API has no tunnel"))?;
        let private = tempfile::Builder::new()
            .prefix("hullwright-helm-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()
            .context("cannot make a temporary folder")?;
        write(&private.path().join("kubeconfig"), tunnel.local_kubeconfig()?.reveal())?;
        Ok(Self { program, namespace, folder: software.folder, private })
    }

    /// Its objects and its hooks.
    pub async fn objects_of(&self, revision: &Revision) -> Result<Value> {
        let which = format!("--revision={}", revision.number);
        let get = async |part: &str| self.run(&["get", part, &revision.name, &which], "").await;
        let (objects, hooks) = tokio::try_join!(get("manifest"), get("hooks"))?;
        chart_objects(&format!("{objects}\n---\n{hooks}"), self.namespace)
    }

    /// The objects and the hooks that it would have. `upgrade --dry-run` refuses a pending release.
    pub async fn render(&self, api: &Api, install: &Install, is_upgrade: bool) -> Result<Value> {
        if let Chart::Manifests(_) = install.release.chart {
            let objects = charts::objects(&install.release).iter();
            return chart_objects(&charts::stream(objects), self.namespace);
        }
        let newest = history(api, self.namespace, &install.release.name).await?.pop();
        let mut arguments = self.arguments("template", &install.release, newest.as_ref()).await?;
        arguments.push(format!("--is-upgrade={is_upgrade}").into());
        let values = install.values.reveal().to_string();
        let run =
            async |flag: &str| self.run(&[&arguments[..], &[flag.into()]].concat(), &values).await;
        let manifests = match run("--dry-run=server").await {
            // The server does not know the kinds that a new chart is about to define.
            Err(error) if !is_upgrade => run("--dry-run=client").await.or(Err(error)),
            rendered => rendered,
        };
        chart_objects(&manifests?, self.namespace)
    }

    /// For a command that takes a name, a chart and values.
    pub async fn arguments(
        &self,
        command: &str,
        release: &Release,
        newest: Option<&Revision>,
    ) -> Result<Vec<OsString>> {
        let version = self.version(release, newest).await?;
        let mut flags = Vec::from_iter(version.map(|version| format!("--version={version}")));
        // Absolute, as Helm takes `a/b` for a chart in one of the user's repositories.
        let on_disk = |path: &str| {
            std::path::absolute(self.folder.find(path)?).context(format!("cannot find {path}"))
        };
        let chart: OsString = match &release.chart {
            Chart::Path(path) => on_disk(path)?.into(),
            Chart::Manifests(_) | Chart::Metrics => self.own_chart(release)?.into(),
            Chart::Repository { url, name } => {
                flags.push(format!("--repo={url}"));
                name.into()
            }
            Chart::Oci(address) => {
                let host = address.trim_start_matches("oci://").split([':', '/']).next();
                if matches!(host, Some("localhost" | "127.0.0.1")) {
                    flags.push("--plain-http".into());
                }
                address.into()
            }
        };
        for file in &release.values_files {
            // The flag takes a CSV record.
            let path = on_disk(file)?.to_string_lossy().replace('"', "\"\"");
            flags.push(format!("--values=\"{path}\""));
        }
        flags.push("--values=-".into());
        let start = [command.into(), release.name.clone().into(), chart];
        Ok(start.into_iter().chain(flags.into_iter().map(Into::into)).collect())
    }

    fn own_chart(&self, release: &Release) -> Result<PathBuf> {
        let folder = self.private.path().join("chart");
        fs::create_dir_all(folder.join("templates")).context("cannot make a temporary folder")?;
        charts::files(release)
            .iter()
            .try_for_each(|(path, text)| write(&folder.join(path), text))?;
        Ok(folder)
    }

    /// The file's, or else the one that is installed, unless that is of another chart.
    async fn version(
        &self,
        release: &Release,
        newest: Option<&Revision>,
    ) -> Result<Option<String>> {
        let chart = match &release.chart {
            Chart::Repository { name, .. } => Some(name.as_str()),
            Chart::Oci(address) => address.rsplit('/').next(),
            Chart::Path(_) | Chart::Manifests(_) | Chart::Metrics => None,
        };
        let is_installed = newest.is_some_and(|it| it.status != "uninstalled");
        if release.version.is_some() || !is_installed || chart.is_none() {
            return Ok(release.version.clone());
        }
        let said = self.run(&["get", "metadata", &release.name, "--output=json"], "").await?;
        let found: Value = serde_json::from_str(&said).context("cannot read Helm's answer")?;
        Ok(found["version"].as_str().filter(|_| found["chart"].as_str() == chart).map(Into::into))
    }

    /// Makes the plugin that adds the tolerations, and gives the flag that names it.
    pub fn post_renderer(&self, tolerations: &[Value]) -> Result<String> {
        let folder = self.private.path().join("plugins").join(PLUGIN);
        fs::create_dir_all(&folder).context("cannot make a temporary folder")?;
        let ourselves = std::env::current_exe().context("cannot find this program's own file")?;
        let mut script = Script::new();
        let tolerations = json!(tolerations).to_string();
        script.set("complaint", &self.private.path().join(COMPLAINT).to_string_lossy());
        script.text(r#"exec 2>"$complaint""#);
        script.run(["exec", &ourselves.to_string_lossy(), POST_RENDER_ARGUMENT, &tolerations]);
        // Helm splits a command at spaces and expands its variables, so those stay in a script.
        write(&folder.join("run.sh"), script.body())?;
        let plugin = json!({
            "apiVersion": "v1",
            "name": PLUGIN,
            "version": "1.0.0",
            "type": "postrenderer/v1",
            "runtime": "subprocess",
            "runtimeConfig": {"platformCommand": [{"command": "sh", "args": [folder.join("run.sh")]}]},
        });
        write(&folder.join("plugin.yaml"), &plugin.to_string())?;
        Ok(format!("--post-renderer={PLUGIN}"))
    }

    /// Gives its output, or fails with its complaint.
    pub async fn run(&self, arguments: &[impl AsRef<OsStr>], input: &str) -> Result<String> {
        let mut command = tokio::process::Command::new(&self.program);
        for (name, _) in std::env::vars_os() {
            // These would point it at another cluster, or make it print the values.
            let text = name.to_string_lossy();
            if text.starts_with("HELM_KUBE") || text == "HELM_DEBUG" || text == "HELM_NAMESPACE" {
                command.env_remove(name);
            }
        }
        let private = self.private.path();
        command
            .arg(format!("--namespace={}", self.namespace))
            .args(arguments)
            .env("KUBECONFIG", private.join("kubeconfig"))
            .env("KUBECACHEDIR", private.join("cache"))
            .env("HELM_PLUGINS", private.join("plugins"))
            .env("HELM_DRIVER", "secret");
        let output = run_program(&mut command, input).await?;
        if output.status == 0 {
            return Ok(output.stdout);
        }
        let said = output.stderr + &fs::read_to_string(private.join(COMPLAINT)).unwrap_or_default();
        let mut lines = Vec::from_iter(said.lines().filter(|line| !line.trim().is_empty()));
        if lines.len() > 1 {
            lines.retain(|line| !line.starts_with("level="));
        }
        lines.truncate(12);
        Err(Error::failed(format!("Helm says:\n    {}", lines.join("\n    "))))
    }
}

/// A release's revisions, the newest last.
pub async fn history(api: &Api, namespace: &str, name: &str) -> Result<Vec<Revision>> {
    Ok(Revision::all(&api.list(&Revision::list_path(namespace, name)).await?))
}

fn write(path: &Path, text: &str) -> Result<()> {
    let file = fs::OpenOptions::new().write(true).create_new(true).mode(0o600).open(path);
    let written = file.and_then(|mut file| file.write_all(text.as_bytes()));
    written.context(format!("cannot write {}", path.display()))
}
