//! Reads one public repository of a registry.

use hullwright_model::Result;
use hullwright_model::software::upstream::REGISTRIES;
use serde_json::Value;
use ureq::Body;
use ureq::http::{Method, Request, Response};

use crate::Client;
use crate::http::with_retries;

const ACCEPT: &str = "application/vnd.oci.image.index.v1+json, \
                      application/vnd.docker.distribution.manifest.list.v2+json, \
                      application/vnd.oci.image.manifest.v1+json, \
                      application/vnd.docker.distribution.manifest.v2+json";

pub struct Repository<'a> {
    agent: ureq::Agent,
    pub url: String,
    name: &'a str,
    registry: &'a str,
    token: Option<String>,
}

impl<'a> Repository<'a> {
    /// `mirror` is the root of an API that serves in the registry's place.
    pub fn new(
        client: &Client,
        mirror: Option<String>,
        registry: &'a str,
        name: &'a str,
    ) -> Result<Self> {
        let host = REGISTRIES.iter().find(|it| it.0 == registry).map_or(registry, |it| it.1);
        let api = mirror.unwrap_or(format!("https://{host}/v2"));
        let (agent, url) = (client.agent(&api)?, format!("{api}/{name}"));
        Ok(Self { agent, url, name, registry, token: None })
    }

    /// `take` is given a response that is a success, and may be called again if it fails.
    pub fn ask<T>(
        &mut self,
        method: Method,
        path: &str,
        take: impl Fn(Response<Body>) -> Result<T, ureq::Error>,
    ) -> Result<T, ureq::Error> {
        with_retries(|| {
            let mut response = self.send(&method, path)?;
            if let Some(token) = self.log_in(&response)? {
                self.token = Some(token);
                response = self.send(&method, path)?;
            }
            match response.status() {
                status if status.is_success() => take(response),
                status => Err(ureq::Error::StatusCode(status.as_u16())),
            }
        })
    }

    /// Then no redirect may lead to plain HTTP, which is all that a metadata service speaks.
    fn is_secure(&self) -> bool {
        self.url.starts_with("https:")
    }

    fn send(&self, method: &Method, path: &str) -> Result<Response<Body>, ureq::Error> {
        let mut url = format!("{}/{path}", self.url);
        // As containerd does, for a mirror that stands for several registries.
        if !url.contains(self.registry) {
            url += &format!("?ns={}", self.registry);
        }
        let mut request = Request::builder().method(method).uri(url).header("accept", ACCEPT);
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let request = self.agent.configure_request(request.body(())?);
        self.agent.run(request.http_status_as_error(false).https_only(self.is_secure()).build())
    }

    /// Gets the anonymous token that a refusal asks for, if it is one.
    fn log_in(&self, refusal: &Response<Body>) -> Result<Option<String>, ureq::Error> {
        let challenge =
            refusal.headers().get("www-authenticate").filter(|_| refusal.status() == 401);
        let challenge = challenge.and_then(|value| value.to_str().ok()).unwrap_or_default();
        let field = |name: &str| challenge.split_once(&format!("{name}=\""))?.1.split('"').next();
        let is_bearer = challenge.to_ascii_lowercase().starts_with("bearer ");
        let Some(realm) = field("realm").filter(|_| is_bearer) else { return Ok(None) };
        let scope = field("scope").map_or(format!("repository:{}:pull", self.name), String::from);
        let request = self.agent.get(realm).config().https_only(self.is_secure()).build();
        let request = request.query("scope", scope);
        let mut answer =
            request.query_pairs(field("service").map(|name| ("service", name))).call()?;
        let answer: Value =
            serde_json::from_str(&answer.body_mut().read_to_string()?).unwrap_or_default();
        Ok(answer["token"].as_str().or(answer["access_token"].as_str()).map(String::from))
    }
}
