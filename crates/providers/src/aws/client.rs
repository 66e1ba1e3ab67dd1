//! Signed calls to AWS, with the credentials that its own tools would use.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use aws_config::{BehaviorVersion, Region};
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use aws_smithy_runtime_api::client::result::ConnectorError;
use hullwright_model::cloud::Aws;
use hullwright_model::{Context, Error, Result};
use serde_json::Value;
use tokio::sync::Semaphore;

use super::query::{FREE_TIER, PRICING, Protocol};
use super::{ApiError, IAM, Request, Service, query};
use crate::cloud::{Backoff, Json, Pace, http};

const CALLS_AT_ONCE: usize = 24;
const ANSWER_DEADLINE: Duration = Duration::from_secs(60);
/// For throttling, and for a new id to be known everywhere.
const PATIENCE: Duration = Duration::from_secs(300);
const TRIES_WITH_NO_ANSWER: u32 = 6;
/// The region of the services that have one endpoint for all.
const HOME: &str = "us-east-1";
const FORM: &str = "application/x-www-form-urlencoded; charset=utf-8";

pub struct Client {
    pub region: String,
    endpoint: Option<String>,
    http: reqwest::Client,
    source: Option<SharedCredentialsProvider>,
    credentials: tokio::sync::Mutex<Option<Credentials>>,
    turns: Semaphore,
    paces: Mutex<BTreeMap<String, Arc<Pace>>>,
}

impl Client {
    pub async fn new(spec: &Aws) -> Result<Self> {
        // A proxy would reach its own loopback, not ours.
        let is_ours = |url: &str| ["//127.0.0.1", "//localhost"].iter().any(|it| url.contains(it));
        let is_direct = spec.endpoint.as_deref().is_some_and(is_ours);
        let http = http::builder(ANSWER_DEADLINE)?;
        let http =
            if is_direct { http.no_proxy() } else { http }.build().context("cannot start")?;
        let connector = SharedHttpConnector::new(Connector(http.clone()));
        let mut loader = aws_config::defaults(BehaviorVersion::latest())
            .http_client(http_client_fn(move |_, _| connector.clone()));
        if !spec.region.is_empty() {
            loader = loader.region(Region::new(spec.region.clone()));
        }
        if let Some(endpoint) = &spec.endpoint {
            loader = loader.endpoint_url(endpoint);
        }
        let config = loader.load().await;
        let region = config.region().ok_or_else(|| {
            Error::usage("nothing says which AWS region is meant")
                .hint("add `--region`, such as us-east-2")
        })?;
        Ok(Self {
            region: region.to_string(),
            endpoint: config.endpoint_url().map(|url| url.trim_end_matches('/').into()),
            http,
            source: config.credentials_provider(),
            credentials: Default::default(),
            turns: Semaphore::new(CALLS_AT_ONCE),
            paces: Mutex::default(),
        })
    }

    /// Null for an error that the request tolerates.
    pub async fn call(&self, request: &Request<'_>) -> Result<Value, ApiError> {
        let (mut backoff, mut unanswered) = (Backoff::within(PATIENCE), 0);
        let pace = self.pace(request);
        loop {
            let turn = self.turns.acquire().await;
            pace.turn().await;
            let error = match self.attempt(request).await {
                Err(error) if error.is(&request.tolerated) => return Ok(Value::Null),
                Err(error) => error,
                reply => return reply,
            };
            drop(turn);
            if error.is_throttled() {
                pace.throttled(None);
            }
            unanswered += u32::from(error.is_uncertain());
            let may_pass = match error.is_uncertain() {
                true => request.is_repeatable && unanswered < TRIES_WITH_NO_ANSWER,
                false => error.is_throttled() || error.is(&request.awaited),
            };
            if !may_pass || !backoff.pause().await {
                return Err(error);
            }
        }
    }

    /// By the rates at which AWS refills its buckets.
    fn pace(&self, request: &Request<'_>) -> Arc<Pace> {
        let rate = match request.action.as_str() {
            "RunInstances" | "StartInstances" => 2.0,
            action if action.starts_with("Describe") => 10.0,
            _ => 5.0,
        };
        let mut paces = self.paces.lock().unwrap_or_else(PoisonError::into_inner);
        paces.entry(request.action.clone()).or_insert_with(|| Pace::per_second(rate).into()).clone()
    }

    async fn attempt(&self, request: &Request<'_>) -> Result<Value, ApiError> {
        let unsigned = |it: Error| ApiError::new(request, Some(400), "NoCredentials", &it.message);
        let unanswered = |why: &str| ApiError::new(request, None, "", why);
        let credentials = self.credentials().await.map_err(unsigned)?;
        let answer = self.send(request, credentials).await.map_err(|it| unanswered(&it.message))?;
        let (status, text) = (answer.status().as_u16(), String::from_utf8_lossy(answer.body()));
        let reply = match request.service.protocol {
            Protocol::Query { .. } => query::parse(&text),
            Protocol::Json { .. } => serde_json::from_str(&text).ok(),
        };
        let reply = reply.filter(|it| it.is_object() || status == 200);
        let mut reply =
            reply.ok_or_else(|| unanswered(&format!("HTTP {status}, and not AWS's")))?;
        if status == 200 {
            let result = reply.get_mut(format!("{}Result", request.action)).map(Value::take);
            return Ok(result.unwrap_or(reply));
        }
        if let Some(code) = reply.filled("__type").and_then(|it| it.rsplit('#').next()) {
            let message = reply.filled("message").unwrap_or(reply.text("Message"));
            return Err(ApiError::new(request, Some(status), code, message));
        }
        let error = reply.pointer("/Errors/Error").unwrap_or(&reply["Error"]);
        Err(ApiError::new(request, Some(status), error.text("Code"), error.text("Message")))
    }

    async fn send(&self, request: &Request<'_>, credentials: Credentials) -> Result<http::Reply> {
        let ((url, region), body) = (self.address(request.service), request.body());
        let identity = credentials.into();
        let parameters = SigningParams::builder()
            .identity(&identity)
            .region(region)
            .name(request.service.name)
            .time(SystemTime::now())
            .settings(SigningSettings::default());
        let parameters = parameters.build().context("cannot sign it")?.into();
        let headers = match request.service.protocol {
            Protocol::Query { .. } => vec![("content-type", FORM.into())],
            Protocol::Json { media_type, target } => vec![
                ("content-type", media_type.into()),
                ("x-amz-target", format!("{target}.{}", request.action)),
            ],
        };
        let headers = headers.iter().map(|(name, value): &(_, String)| (*name, value.as_str()));
        let bytes = SignableBody::Bytes(body.as_bytes());
        let signable = SignableRequest::new("POST", &url, headers.clone(), bytes);
        let signable = signable.context("cannot sign it")?;
        let signature = sign(signable, &parameters).context("cannot sign it")?;

        let message =
            headers.fold(::http::Request::post(&url), |it, (name, value)| it.header(name, value));
        let mut message = message.body(body.into_bytes()).context(&url)?;
        signature.into_parts().0.apply_to_request_http1x(&mut message);
        http::send(&self.http, message, &url).await
    }

    /// With the region to sign for.
    fn address(&self, service: &Service) -> (String, &str) {
        let (partition, region) = (super::partition(&self.region), self.region.as_str());
        let domain = if partition == "aws-cn" { "amazonaws.com.cn" } else { "amazonaws.com" };
        let name = service.name;
        let (host, region) = match partition {
            "aws-cn" if *service == IAM => (format!("iam.cn-north-1.{domain}"), "cn-north-1"),
            "aws-us-gov" if *service == IAM => (format!("iam.us-gov.{domain}"), "us-gov-west-1"),
            "aws" if *service == IAM => (format!("iam.{domain}"), HOME),
            "aws" if *service == PRICING => (format!("api.pricing.{HOME}.{domain}"), HOME),
            "aws" if *service == FREE_TIER => (format!("freetier.{HOME}.api.aws"), HOME),
            _ => (format!("{name}.{region}.{domain}"), region),
        };
        (self.endpoint.clone().unwrap_or(format!("https://{host}")) + "/", region)
    }

    async fn credentials(&self) -> Result<Credentials> {
        let mut held = self.credentials.lock().await;
        let soon = SystemTime::now() + Duration::from_secs(120);
        if let Some(good) = held.as_ref().filter(|it| it.expiry().is_none_or(|end| end > soon)) {
            return Ok(good.clone());
        }
        let source = self.source.as_ref().ok_or_else(|| Error::failed("there are none"))?;
        let fresh = source.provide_credentials().await;
        let fresh = fresh.context("none of AWS's usual places has usable ones")?;
        Ok(held.insert(fresh).clone())
    }
}

/// For the SDK's own calls as it gets credentials, in place of its client and a stack for HTTP/2.
#[derive(Debug)]
struct Connector(reqwest::Client);

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let client = self.0.clone();
        let exchange = async move {
            let request =
                request.try_into_http1x()?.map(|it| it.bytes().unwrap_or_default().into());
            Ok(http::send(&client, request, "no answer").await?.map(Into::into).try_into()?)
        };
        HttpConnectorFuture::new(async { exchange.await.map_err(ConnectorError::io) })
    }
}
