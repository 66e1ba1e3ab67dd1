//! Resource Manager's protocol: tokens, retries, pages and long operations.

use std::time::Duration;

use hullwright_model::cloud::Tags;
use hullwright_model::{Context, Error, Principal, Result};
use reqwest::{Client, NoProxy, Proxy, Url};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep};

use super::credentials::variable;
use super::ids::version;
use super::{Answer, ApiError, Tokens, unless_gone};
use crate::cloud::http::{self, Reply};
use crate::cloud::{Backoff, Json, Pace};

pub const OPERATION_TIME: Duration = Duration::from_secs(30 * 60);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
const CONNECTIONS: usize = 32;
/// A proxy would reach its own, not ours.
const OWN_HOSTS: &str = "localhost,127.0.0.1,169.254.169.254";

pub struct Arm {
    http: Client,
    connections: Semaphore,
    endpoint: Url,
    tokens: Tokens,
    reads: Pace,
    writes: Pace,
    deletes: Pace,
}

#[derive(Default)]
struct Call<'a> {
    method: &'static str,
    url: String,
    body: Option<&'a Value>,
    condition: Option<(&'static str, &'a str)>,
}

impl Arm {
    /// With no `principal`, the credentials are the user's own.
    pub fn new(endpoint: &str, subscription: &str, principal: Option<Principal>) -> Result<Self> {
        let url = Url::parse(endpoint).ok().filter(|url| url.scheme() == "https");
        let unusable = Error::usage(format!("{endpoint} cannot be Azure's endpoint"));
        let url = url.ok_or(unusable.hint("it must be https://HOST"))?;
        let http = client()?;
        Ok(Self {
            tokens: Tokens::new(http.clone(), endpoint, subscription, principal),
            http,
            connections: Semaphore::new(CONNECTIONS),
            endpoint: url,
            // The rates at which Resource Manager refills one principal's buckets.
            reads: Pace::per_second(25.0),
            writes: Pace::per_second(10.0),
            deletes: Pace::per_second(10.0),
        })
    }

    /// `path` may have a query of its own.
    fn to<'a>(&self, method: &'static str, path: &str) -> Call<'a> {
        let (path, query) = path.split_once('?').unwrap_or((path, ""));
        let mut url = self.endpoint.clone();
        url.set_path(path);
        url.set_query(Some(format!("api-version={}&{query}", version(path)).trim_end_matches('&')));
        Call { method, url: url.into(), ..Call::default() }
    }

    /// An address from an answer gets our token only if it is the endpoint's.
    fn link(&self, given: &str) -> Result<Call<'static>> {
        let url = Url::parse(given).ok().filter(|url| url.origin() == self.endpoint.origin());
        let stray = || Error::failed(format!("Azure's answer leads away from {}", self.endpoint));
        Ok(Call { method: "GET", url: url.ok_or_else(stray)?.into(), ..Call::default() })
    }

    pub async fn get(&self, path: &str) -> Answer<Option<Value>> {
        unless_gone(self.call(&self.to("GET", path)).await)?.map(document).transpose()
    }

    /// Empty if the group does not exist.
    pub async fn list(&self, path: &str) -> Answer<Vec<Value>> {
        let (mut items, mut page) = (Vec::new(), self.get(path).await?);
        while let Some(mut current) = page.take() {
            items.append(current["value"].as_array_mut().unwrap_or(&mut Vec::new()));
            if let Some(link) = current.filled("nextLink") {
                page = Some(document(self.call(&self.link(link)?).await?)?);
            }
        }
        Ok(items)
    }

    pub async fn create(&self, id: &str, body: &Value) -> Answer<()> {
        let condition = Some(("if-none-match", "*"));
        self.change(Call { condition, body: Some(body), ..self.to("PUT", id) }).await
    }

    /// Writes back what was read, unless someone has changed it since.
    pub async fn replace(&self, id: &str, body: &Value) -> Answer<()> {
        let condition = body["etag"].as_str().map(|tag| ("if-match", tag));
        self.change(Call { condition, body: Some(body), ..self.to("PUT", id) }).await
    }

    pub async fn patch(&self, id: &str, body: &Value) -> Answer<()> {
        self.change(Call { body: Some(body), ..self.to("PATCH", id) }).await
    }

    /// `operation` is Merge or Delete.
    pub async fn tag(&self, id: &str, operation: &str, tags: &Tags) -> Answer<()> {
        let body = json!({"operation": operation, "properties": {"tags": tags}});
        let path = format!("{id}/providers/Microsoft.Resources/tags/default");
        if tags.is_empty() { Ok(()) } else { self.patch(&path, &body).await }
    }

    pub async fn act(&self, id: &str, action: &str) -> Answer<()> {
        self.change(self.to("POST", &format!("{id}/{action}"))).await
    }

    /// An action that answers at once, and changes nothing.
    pub async fn ask(&self, id: &str, action: &str) -> Answer<Value> {
        document(self.call(&self.to("POST", &format!("{id}/{action}"))).await?)
    }

    pub async fn delete(&self, id: &str) -> Answer<()> {
        unless_gone(self.change(self.to("DELETE", id)).await).map(drop)
    }

    /// From an address that is public or bears its own signature, and so gets no token.
    /// None if nothing is there.
    pub async fn download(&self, url: &str) -> Result<Option<String>> {
        let reply = self.exchange(::http::Request::get(url), Vec::new()).await?;
        match reply.status().as_u16() {
            200 => Ok(Some(String::from_utf8_lossy(reply.body()).into())),
            404 => Ok(None),
            status => Err(Error::failed(format!("Azure answered status {status}"))),
        }
    }

    /// Returns once the operation has ended. One that another pushed aside is begun again.
    async fn change(&self, call: Call<'_>) -> Answer<()> {
        let (began, mut backoff) = (Instant::now(), Backoff::within(OPERATION_TIME));
        loop {
            match self.await_operation(self.call(&call).await?).await {
                Err(error) if error.status == 200 && began.elapsed() < error.retry_limit() => {
                    backoff.pause().await;
                }
                outcome => return outcome,
            }
        }
    }

    async fn await_operation(&self, accepted: Reply) -> Answer<()> {
        let status_url = header(&accepted, "azure-asyncoperation");
        let result_url = header(&accepted, "location").filter(|_| accepted.status() == 202);
        let Some(url) = status_url.or(result_url) else { return Ok(()) };
        let (poll, mut pause) = (self.link(url)?, retry_after(&accepted));
        let mut backoff = Backoff::within(OPERATION_TIME);
        loop {
            sleep(pause.unwrap_or_default()).await;
            let reply = self.call(&poll).await?;
            let body = json_of(&reply);
            match body["status"].as_str().filter(|_| status_url.is_some()) {
                Some("Succeeded") => return Ok(()),
                Some("Failed" | "Canceled") => return Err(ApiError::new(200, &body)),
                None if status_url.is_none() && reply.status() != 202 => return Ok(()),
                _ => pause = retry_after(&reply),
            }
            backoff.pause_or(still_at_work()).await?;
        }
    }

    async fn call(&self, call: &Call<'_>) -> Answer<Reply> {
        let pace = match call.method {
            "GET" => &self.reads,
            "DELETE" => &self.deletes,
            _ => &self.writes,
        };
        let (mut backoff, mut refused_token) = (Backoff::within(OPERATION_TIME), None);
        let mut troubled_since = None;
        loop {
            pace.turn().await;
            let token = self.tokens.get(refused_token.as_deref()).await?;
            let (error, pause) = match self.send(call, &token).await {
                Ok(reply) if reply.status().is_success() => return Ok(reply),
                Ok(it) => {
                    let error = ApiError::new(it.status().as_u16(), &json_of(&it));
                    (error.challenged(header(&it, "www-authenticate")), retry_after(&it))
                }
                Err(error) => (ApiError::unanswered(error), None),
            };
            if error.status == 401 && refused_token.replace(token).is_none() {
                continue;
            }
            // The time counts from when this kind of trouble began.
            let limit = error.retry_limit();
            troubled_since.take_if(|(kind, _)| *kind != limit);
            if troubled_since.get_or_insert((limit, Instant::now())).1.elapsed() >= limit {
                return Err(error);
            }

            if error.is_throttling() {
                pace.throttled(pause);
                continue;
            }
            sleep(pause.unwrap_or_default()).await;
            backoff.pause_or(error).await?;
        }
    }

    async fn send(&self, call: &Call<'_>, token: &str) -> Result<Reply> {
        let body = call.body.map(|body| body.to_string().into_bytes()).unwrap_or_default();
        let mut head = ::http::Request::builder().method(call.method).uri(&call.url);
        if let Some((name, value)) = call.condition {
            head = head.header(name, value);
        }
        // Azure refuses a POST with no length, even if it has no body.
        let head = head.header("content-length", body.len());
        let head = head.header("content-type", "application/json");
        self.exchange(head.header("authorization", format!("Bearer {token}")), body).await
    }

    async fn exchange(&self, head: ::http::request::Builder, body: Vec<u8>) -> Result<Reply> {
        let request = head.body(body).context("cannot make a request")?;
        let silence = format!("no answer from {}", request.uri().host().unwrap_or_default());
        let _permit = self.connections.acquire().await;
        http::send(&self.http, request, &silence).await
    }
}

/// Whichever proxy the environment names serves for HTTPS.
fn client() -> Result<Client> {
    let setting = |name: &str| variable(name).or_else(|| variable(&name.to_lowercase()));
    let direct = format!("{OWN_HOSTS},{}", setting("NO_PROXY").unwrap_or_default());
    let urls = ["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY"].into_iter().filter_map(setting);
    let proxies = urls.flat_map(Proxy::all).map(|it| it.no_proxy(NoProxy::from_string(&direct)));
    let builder = http::builder(Duration::from_secs(120))?.no_proxy();
    proxies.fold(builder, |builder, proxy| builder.proxy(proxy)).build().context("cannot start")
}

/// Null if the body is not JSON.
fn json_of(reply: &Reply) -> Value {
    serde_json::from_slice(reply.body()).unwrap_or_default()
}

fn header<'a>(reply: &'a Reply, name: &str) -> Option<&'a str> {
    reply.headers().get(name)?.to_str().ok()
}

fn retry_after(reply: &Reply) -> Option<Duration> {
    Some(Duration::from_secs(header(reply, "retry-after")?.trim().parse().ok()?).min(LONGEST_PAUSE))
}

fn document(reply: Reply) -> Answer<Value> {
    let hint = "check provider.azure.endpoint and HTTPS_PROXY";
    let body = Some(json_of(&reply)).filter(|body| body.is_object() || body.is_array());
    Ok(body.ok_or_else(|| Error::failed("the answer is not Azure's").hint(hint))?)
}

pub fn still_at_work() -> Error {
    let minutes = OPERATION_TIME.as_secs() / 60;
    Error::failed(format!("Azure is still at work on it after {minutes} minutes"))
        .hint("look at the group's activity log in Azure's portal, and run the command again")
}
