//! A request to AWS. In its Query protocol a form goes in and XML comes out; newer services speak
//! JSON both ways.

use hullwright_model::Result;
use hullwright_model::cloud::Tags;
use serde_json::Value;

use super::{ApiError, Client};
use crate::cloud::Json;

/// Also the answer about an id that is only moments old, and not yet known everywhere.
pub const NOT_FOUND: &[&str] = &["NotFound"];

#[derive(PartialEq)]
pub struct Service {
    /// In host names, signatures and policies.
    pub name: &'static str,
    pub protocol: Protocol,
    /// The parameter that asks for the next page, and the field of an answer that names it.
    paging: [&'static str; 2],
}

#[derive(PartialEq)]
pub enum Protocol {
    Query { version: &'static str },
    Json { media_type: &'static str, target: &'static str },
}

const fn query(version: &'static str) -> Protocol {
    Protocol::Query { version }
}

const fn json(name: &'static str, media_type: &'static str, target: &'static str) -> Service {
    Service { name, protocol: Protocol::Json { media_type, target }, paging: ["NextToken"; 2] }
}

pub const EC2: Service =
    Service { name: "ec2", protocol: query("2016-11-15"), paging: ["NextToken", "nextToken"] };
pub const IAM: Service =
    Service { name: "iam", protocol: query("2010-05-08"), paging: ["Marker"; 2] };
pub const STS: Service = Service { name: "sts", protocol: query("2011-06-15"), ..IAM };
pub const ELB: Service = Service {
    name: "elasticloadbalancing",
    protocol: query("2015-12-01"),
    paging: ["Marker", "NextMarker"],
};
pub const CLASSIC_ELB: Service = Service { protocol: query("2012-06-01"), ..ELB };
pub const FREE_TIER: Service = json("freetier", "application/x-amz-json-1.0", "AWSFreeTierService");
pub const PRICING: Service = json("pricing", "application/x-amz-json-1.1", "AWSPriceListService");
pub const QUOTAS: Service =
    json("servicequotas", "application/x-amz-json-1.1", "ServiceQuotasV20190624");

#[derive(Clone)]
pub struct Request<'a> {
    client: &'a Client,
    pub service: &'static Service,
    pub action: String,
    fields: Vec<(String, Value)>,
    /// The endings of error codes that pass with time.
    pub awaited: Vec<&'static str>,
    /// The endings of error codes which say that the work is done already.
    pub tolerated: Vec<&'static str>,
    /// False if making it twice would make two resources.
    pub is_repeatable: bool,
}

impl<'a> Request<'a> {
    pub fn new(client: &'a Client, service: &'static Service, action: &str) -> Self {
        let (action, (fields, awaited, tolerated)) = (action.into(), Default::default());
        Self { client, service, action, fields, awaited, tolerated, is_repeatable: true }
    }

    pub fn with(self, name: impl Into<String>, value: impl ToString) -> Self {
        self.with_json(name, value.to_string().into())
    }

    /// Only a service that speaks JSON takes more than text.
    pub fn with_json(mut self, name: impl Into<String>, value: Value) -> Self {
        self.fields.push((name.into(), value));
        self
    }

    pub fn maybe(self, name: &str, value: Option<impl ToString>) -> Self {
        value.into_iter().fold(self, |request, value| request.with(name, value))
    }

    pub fn list(self, name: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        let member = if *self.service == EC2 { "" } else { ".member" };
        let add = |request: Self, (value, n)| request.with(format!("{name}{member}.{n}"), value);
        values.into_iter().zip(1..).fold(self, add)
    }

    pub fn filter(self, name: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        let is_filter = |field: &str| field.starts_with("Filter.") && field.ends_with(".Name");
        let n = 1 + self.fields.iter().filter(|(field, _)| is_filter(field)).count();
        self.with(format!("Filter.{n}.Name"), name).list(&format!("Filter.{n}.Value"), values)
    }

    /// `list` is what comes before each pair's number.
    pub fn pairs(self, list: &str, pairs: &Tags) -> Self {
        pairs.iter().zip(1..).fold(self, |request, ((key, value), n)| {
            request.with(format!("{list}.{n}.Key"), key).with(format!("{list}.{n}.Value"), value)
        })
    }

    /// Outside EC2.
    pub fn tags(self, tags: &Tags) -> Self {
        self.pairs("Tags.member", tags)
    }

    /// EC2's tags at creation, for each of these types of resource.
    pub fn tagging(self, types: &[(&str, &Tags)]) -> Self {
        types.iter().zip(1..).fold(self, |request, ((kind, tags), n)| {
            let request = request.with(format!("TagSpecification.{n}.ResourceType"), kind);
            request.pairs(&format!("TagSpecification.{n}.Tag"), tags)
        })
    }

    pub fn awaiting(mut self, codes: &[&'static str]) -> Self {
        self.awaited.extend(codes);
        self
    }

    pub fn tolerating(mut self, codes: &[&'static str]) -> Self {
        self.tolerated.extend(codes);
        self
    }

    pub fn only_once(self) -> Self {
        Self { is_repeatable: false, ..self }
    }

    pub fn body(&self) -> String {
        let Protocol::Query { version } = self.service.protocol else {
            return Value::from_iter(self.fields.iter().cloned()).to_string();
        };
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.append_pair("Action", &self.action).append_pair("Version", version);
        form.extend_pairs(self.fields.iter().map(|(name, value)| (name, value.text("")))).finish()
    }

    /// Null for an error that it tolerates.
    pub async fn send(self) -> Result<Value, ApiError> {
        self.client.call(&self).await
    }

    pub async fn run(self) -> Result<()> {
        Ok(self.send().await.map(drop)?)
    }

    /// The items of the answer's list at `path`, from every page.
    pub async fn all(self, path: &str) -> Result<Vec<Value>, ApiError> {
        let (mut items, mut token, [parameter, field]) = (Vec::new(), None, self.service.paging);
        loop {
            let page = self.clone().maybe(parameter, token).send().await?;
            items.extend_from_slice(page.items(path));
            token = page.filled(field).map(String::from);
            if token.is_none() {
                return Ok(items);
            }
        }
    }
}

/// A list becomes an array, and an empty one empty text.
pub fn parse(xml: &str) -> Option<Value> {
    fn convert(element: roxmltree::Node<'_, '_>) -> Value {
        let children = element.children().filter(roxmltree::Node::is_element);
        match children.clone().next().map(|first| first.tag_name().name()) {
            None => element.text().unwrap_or_default().trim().into(),
            Some("item" | "member") => children.map(convert).collect(),
            Some(_) => children.map(|child| (child.tag_name().name(), convert(child))).collect(),
        }
    }
    Some(convert(roxmltree::Document::parse(xml).ok()?.root_element()))
}

pub fn tags_of(item: &Value) -> Tags {
    let ec2 = item.items("tagSet").iter().map(|it| (it.text("key"), it.text("value")));
    let others = item.items("Tags").iter().map(|it| (it.text("Key"), it.text("Value")));
    crate::cloud::tags::of(ec2.chain(others))
}
