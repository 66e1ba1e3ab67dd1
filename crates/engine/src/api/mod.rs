//! The Kubernetes API, as a rule reached through a control plane's SSH connection.

mod client;
pub mod pods;
mod tunnel;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use futures::future::try_join_all;
use http::{Method, Request, header};
use hullwright_model::{Context, Error, ErrorKind, Result, Secret};
use hullwright_planner::{ApiFacts, Distribution, NodeObject, probe};
use k8s_openapi::api::core::v1::Pod;
use kube::api::AttachParams;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::core::Status;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::io::AsyncReadExt;
use tokio::sync::Semaphore;
use tokio::time::{Duration, timeout};
pub use tunnel::Tunnel;

use crate::Hosts;

const REQUEST_DEADLINE: Duration = Duration::from_secs(20);
const JSON: &str = "application/json";

/// Each request under way has a tunnel of its own, and a stage may make one for every node.
static TURNS: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(hullwright_host::tunnels_at_once()));

/// What the server said. A failure of the connection is an [`Error`] around it.
pub type Answer = Result<String, Box<Status>>;

#[derive(Deserialize)]
struct List<T> {
    items: Option<Vec<T>>,
}

#[derive(Clone)]
pub struct Api {
    client: kube::Client,
    /// Closes with the last clone.
    pub tunnel: Option<Arc<Tunnel>>,
}

impl Api {
    pub async fn connect(
        hosts: Arc<dyn Hosts>,
        node: &str,
        (kubeconfig, port): (Secret<String>, u16),
    ) -> Result<Self> {
        let (tunnel, config) = Tunnel::open(hosts, node, port, kubeconfig).await?;
        let client = client::new(config)
            .map_err(|it| Error::failed(format!("cannot set up a Kubernetes client: {it}")))?;
        Ok(Self { client, tunnel: Some(Arc::new(tunnel)) })
    }

    /// Straight to the server that a user's own kubeconfig names.
    pub async fn from_file(path: &Path, context: Option<&str>) -> Result<Self> {
        let unusable = |why: &dyn Display| {
            Error::usage(format!("cannot use {}: {why}", path.display()))
                .hint("check it with `kubectl config view --kubeconfig FILE`")
        };
        let parsed = Kubeconfig::read_from(path).map_err(|error| match error {
            KubeconfigError::ReadConfig(error, _) => unusable(&error),
            // The parser's message could quote a key.
            _ => unusable(&"it is not a kubeconfig"),
        })?;
        let options = KubeConfigOptions { context: context.map(Into::into), ..Default::default() };
        let config = kube::Config::from_custom_kubeconfig(parsed, &options).await;
        let config = config.map_err(|error| unusable(&error))?;
        let client = client::new(config).map_err(|error| unusable(&error))?;
        Ok(Self { client, tunnel: None })
    }

    pub fn goes_through(&self, node: &str) -> bool {
        self.tunnel.as_ref().is_some_and(|tunnel| tunnel.node == node)
    }

    pub async fn facts(&self, distribution: &dyn Distribution) -> Result<ApiFacts> {
        let paths = probe::api_paths(distribution);
        let answers = try_join_all(paths.iter().map(|path| self.get(path))).await?;
        let found = paths.into_iter().zip(answers).filter_map(|(path, it)| Some((path, it?)));
        let mut facts = ApiFacts::read(found.collect())?;
        for path in probe::further_api_paths(&facts) {
            facts.objects.insert((*path).into(), self.fetch(path).await?);
        }
        Ok(facts)
    }

    /// Facts with nothing else in them.
    pub async fn nodes_and_volumes(&self) -> Result<ApiFacts> {
        let read = async |path: &str| Ok::<_, Error>((path.to_owned(), self.fetch(path).await?));
        let (nodes, volumes) = tokio::try_join!(read(NodeObject::LIST), read(ApiFacts::VOLUMES))?;
        ApiFacts::read([nodes, volumes].into())
    }

    pub async fn nodes(&self) -> Result<BTreeMap<String, NodeObject>> {
        self.list(NodeObject::LIST).await.map(NodeObject::by_name)
    }

    pub async fn node(&self, name: &str) -> Result<Option<NodeObject>> {
        self.get(&NodeObject::path(name)).await
    }

    pub async fn pods_in(&self, namespace: &str) -> Result<Vec<Pod>> {
        self.list(&format!("/api/v1/namespaces/{namespace}/pods")).await
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        self.text_if_served(path).await?.map(|text| parse(path, &text)).transpose()
    }

    /// As [`Api::get`], for what must exist.
    pub async fn fetch<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.get(path).await?.ok_or_else(|| missing(path))
    }

    pub async fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        Ok(self.fetch::<List<T>>(path).await?.items.unwrap_or_default())
    }

    /// An old server has no such kind, and so none of them.
    pub async fn list_if_served<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        Ok(self.get::<List<T>>(path).await?.and_then(|list| list.items).unwrap_or_default())
    }

    pub async fn text(&self, path: &str) -> Result<String> {
        self.ask(path).await?.map_err(refusal)
    }

    pub async fn text_if_served(&self, path: &str) -> Result<Option<String>> {
        optional(self.ask(path).await?)
    }

    pub async fn ask(&self, path: &str) -> Result<Answer> {
        self.request(Method::GET, path, JSON, None).await
    }

    pub async fn post(&self, path: &str, object: &Value) -> Result<Answer> {
        self.request(Method::POST, path, JSON, Some(object)).await
    }

    /// None if there is no such path, or the object exists already.
    pub async fn create(&self, path: &str, object: &Value) -> Result<Option<Value>> {
        optional(self.post(path, object).await?)?.map(|text| parse(path, &text)).transpose()
    }

    /// Creates the object, or makes it so.
    pub async fn put(&self, path: &str, object: &Value) -> Result<Value> {
        let query = format!("{path}?fieldManager=hullwright&force=true");
        match self.patch(&query, "apply-patch+yaml", object).await? {
            // Before 1.16 there is no server-side apply.
            Err(status) if status.code == 415 => {}
            answer => return written(path, answer),
        }
        let collection = path.rsplit_once('/').map_or(path, |(collection, _)| collection);
        match self.post(collection, object).await? {
            Err(status) if status.code == 409 => {
                written(path, self.patch(path, "strategic-merge-patch+json", object).await?)
            }
            answer => written(collection, answer),
        }
    }

    pub async fn merge(&self, path: &str, patch: &Value) -> Result<()> {
        written(path, self.patch(path, "merge-patch+json", patch).await?).map(drop)
    }

    /// Writes the object as it is, if it is still there.
    pub async fn touch(&self, path: &str) -> Result<()> {
        match self.patch(path, "merge-patch+json", &Value::Object(Default::default())).await? {
            Err(status) if status.code == 404 => Ok(()),
            answer => written(path, answer).map(drop),
        }
    }

    /// What the object would become if `manager` applied this, without force.
    pub async fn try_apply(&self, path: &str, manager: &str, object: &Value) -> Result<Answer> {
        self.patch(&format!("{path}?fieldManager={manager}&dryRun=All"), "apply-patch+yaml", object)
            .await
    }

    /// What is gone already counts as deleted.
    pub async fn delete(&self, path: &str) -> Result<()> {
        optional(self.request(Method::DELETE, path, JSON, None).await?).map(drop)
    }

    /// Whether it answers at all, even if it is not ready.
    pub async fn answers(&self) -> bool {
        self.text_if_served("/version").await.is_ok()
    }

    pub async fn is_ready(&self) -> Result<()> {
        let answer = match self.text_if_served("/readyz").await {
            // Before 1.16 there is only this.
            Ok(None) => self.text_if_served("/healthz").await,
            answer => answer,
        };
        let Err(error) = answer else { return Ok(()) };
        let failing = error.message.split("[-]").skip(1).filter_map(|it| it.split(' ').next());
        match Vec::from_iter(failing).as_slice() {
            [] => Err(error.clone()),
            checks => Err(Error::failed(format!("it is not ready: {}", checks.join(", ")))),
        }
    }

    /// Runs a command in a pod and gives what it printed.
    pub async fn exec(&self, namespace: &str, pod: &str, command: &[&str]) -> Result<String> {
        let pods = kube::Api::<Pod>::namespaced(self.client.clone(), namespace);
        let run = async {
            let (streams, mut printed) = (AttachParams::default().stderr(false), String::new());
            let mut process =
                pods.exec(pod, command.to_vec(), &streams).await.map_err(|it| self.broken(&it))?;
            if let Some(mut stdout) = process.stdout() {
                stdout.read_to_string(&mut printed).await.map_err(|it| self.broken(&it))?;
            }
            Ok(printed)
        };
        self.in_turn(run).await.flatten().context(format!("cannot run a command in pod {pod}"))
    }

    async fn patch(&self, path: &str, kind: &str, patch: &Value) -> Result<Answer> {
        self.request(Method::PATCH, path, &format!("application/{kind}"), Some(patch)).await
    }

    async fn request(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: Option<&Value>,
    ) -> Result<Answer> {
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header(header::CONTENT_TYPE, content_type)
            .body(body.map(|body| body.to_string().into_bytes()).unwrap_or_default())
            .context(format!("cannot form a request for {path}"))?;
        let exchange = async {
            let (head, body) = self.client.send(request.map(Into::into)).await?.into_parts();
            body.collect_bytes().await.map(|body| (head.status, body))
        };
        let (status, body) = self.in_turn(exchange).await?.map_err(|it| self.broken(&it))?;
        let text = String::from_utf8_lossy(&body).into_owned();
        if status.as_u16() < 400 {
            return Ok(Ok(text));
        }
        // Not every refusal is a Status: 1.11 answers an unknown path with the list of its own.
        let said = serde_json::from_str(&text).unwrap_or_else(|_| Status::failure(text.trim(), ""));
        Ok(Err(said.with_code(status.as_u16()).boxed()))
    }

    async fn in_turn<F: Future>(&self, request: F) -> Result<F::Output> {
        let (_turn, seconds) = (TURNS.acquire().await, REQUEST_DEADLINE.as_secs());
        let silent = |_| self.failure(&format!("the API server sent nothing for {seconds} s"));
        timeout(REQUEST_DEADLINE, request).await.map_err(silent)
    }

    fn broken(&self, error: &dyn std::error::Error) -> Error {
        let root = std::iter::successors(Some(error), |error| error.source()).last();
        let root = root.map(ToString::to_string).unwrap_or_default();
        // The tunnel closes a connection that the node refused.
        let refused = root.contains("reset by peer") || root.contains("handshake eof");
        self.failure(if refused { "connection refused" } else { &root })
    }

    fn failure(&self, symptom: &str) -> Error {
        Error::failed(self.tunnel.as_ref().map_or(symptom.into(), |it| it.explain(symptom)))
    }
}

fn parse<T: DeserializeOwned>(path: &str, text: &str) -> Result<T> {
    serde_json::from_str(text).context(format!("cannot read the API's answer for {path}"))
}

fn optional(answer: Answer) -> Result<Option<String>> {
    match answer {
        Err(status) if matches!(status.code, 404 | 409) => Ok(None),
        answer => answer.map(Some).map_err(refusal),
    }
}

fn written(path: &str, answer: Answer) -> Result<Value> {
    let text = answer.map_err(|status| match status.code {
        404 => missing(path),
        409 => Error::failed(format!("{path} was changed by someone else meanwhile")),
        _ => refusal(status),
    })?;
    parse(path, &text)
}

fn missing(path: &str) -> Error {
    Error::failed(format!("the API has no {path}"))
}

fn refusal(status: Box<Status>) -> Error {
    let kind = if status.is_forbidden() { ErrorKind::Forbidden } else { ErrorKind::Failed };
    let causes = status.details.iter().flat_map(|details| &details.causes);
    let message = causes.fold(status.message.clone(), |text, it| text + " " + &it.message);
    Error { kind, ..Error::failed(message) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tokio::io::AsyncWriteExt;
    use tokio::net::TcpListener;

    use super::*;

    /// A client of a server on the loopback that gives these answers in turn.
    async fn served(answers: Vec<(u16, Value)>) -> Api {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async move {
            for (code, body) in answers {
                let (mut stream, _) = listener.accept().await.unwrap();
                let _ = stream.read(&mut [0; 4096]).await;
                let body = body.to_string();
                let head = format!("HTTP/1.1 {code} X\r\nconnection: close");
                let reply = format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
                stream.write_all(reply.as_bytes()).await.unwrap();
                let _ = stream.read_to_end(&mut Vec::new()).await;
            }
        });
        let client = client::new(kube::Config::new(url.parse().unwrap())).unwrap();
        Api { client, tunnel: None }
    }

    fn failure(code: u16, reason: &str, message: &str) -> (u16, Value) {
        (code, json!({"status": "Failure", "code": code, "reason": reason, "message": message}))
    }

    #[tokio::test]
    async fn a_refusal_is_forbidden_by_its_status_and_not_by_its_words() {
        let api = served(vec![
            failure(403, "Forbidden", "not yet"),
            failure(500, "InternalError", "forbidden"),
            failure(404, "NotFound", ""),
        ])
        .await;
        assert_eq!(api.node("a").await.unwrap_err().kind, ErrorKind::Forbidden);
        assert_eq!(api.node("a").await.unwrap_err().kind, ErrorKind::Failed);
        assert!(api.node("a").await.unwrap().is_none());
    }

    #[tokio::test]
    async fn a_server_that_lists_its_paths_for_readyz_is_asked_for_healthz() {
        let api = served(vec![(404, json!({"paths": ["/healthz"]})), (200, json!("ok"))]).await;
        assert_eq!(api.is_ready().await, Ok(()));
    }

    #[tokio::test]
    async fn a_server_without_apply_has_the_object_created_or_else_patched() {
        let unsupported = || failure(415, "UnsupportedMediaType", "");
        let api = served(vec![
            unsupported(),
            (201, json!("created")),
            unsupported(),
            failure(409, "AlreadyExists", ""),
            (200, json!("patched")),
        ])
        .await;
        for expected in ["created", "patched"] {
            assert_eq!(api.put("/api/v1/things/a", &json!({})).await.unwrap(), expected);
        }
    }

    #[tokio::test]
    async fn a_list_may_be_null_or_hold_fields_of_any_version() {
        let pod = json!({"metadata": {"creationTimestamp": null}, "status": {"phase": "Pending", "new": 1}});
        let api = served(vec![(200, json!({"items": null})), (200, json!({"items": [pod]}))]).await;
        assert!(api.pods_in("a").await.unwrap().is_empty());
        let listed = api.pods_in("a").await.unwrap();
        assert_eq!(pods::why_not_ready(&listed[0]), "the scheduler has not placed it");
    }
}
