//! YAML and JSON, alone in a file or in the middle of a paste.

use serde::Deserialize;
use serde_json::Value;

use super::{Query, describe, taints};
use crate::cluster::{ChartValue, Cluster, Object, openshift, wiring};
use crate::text::{Excerpt, Line, flatten, one_or_many, parse_yaml};
use crate::{Facts, StrExt};

const LARGEST_DOCUMENT: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Reader {
    /// The file's name or the command says that a document comes.
    pub expected: bool,
    open: Option<Document>,
}

struct Document {
    excerpt: Excerpt,
    indent: usize,
    is_json: bool,
    bytes: usize,
}

impl Reader {
    /// Says whether the line belongs to a document.
    pub fn read(&mut self, line: &Line, query: &Query, facts: &mut Facts) -> bool {
        let (text, indent) = (line.text.trim(), line.indent(&[' ', '\t']));
        let may_be_key = self.expected || !text.starts_with(char::is_uppercase);
        let is_key = text.starts_with("- ") || may_be_key && text.before(" ").ends_with(':');
        if let Some(document) = &mut self.open {
            let is_level = indent == document.indent;
            let is_blank = text.is_empty() || text.starts_with('#');
            if document.is_json || is_blank || indent > document.indent || is_level && is_key {
                document.push(line.text, indent);
                let closes = document.is_json && is_level && matches!(text, "}" | "]");
                if closes && document.is_balanced() {
                    self.finish(query, facts);
                }
                return true;
            }
        }
        self.finish(query, facts);
        let is_json = matches!(text, "{" | "[") && !line.command.contains("jq ")
            || text.starts_with("{\"") && self.expected;
        if is_json || text.starts_with_any(&["apiVersion:", "kind:"]) || self.expected && is_key {
            let document =
                Document { excerpt: Excerpt::starting_at(line), indent, is_json, bytes: 0 };
            self.open.insert(document).push(line.text, indent);
        }
        self.open.is_some()
    }

    /// A log record ends a document, unless it is text quoted deep inside one.
    pub fn interrupt(&mut self, line: &Line, query: &Query, facts: &mut Facts) {
        if self.open.is_some() && line.text.starts_with("  ") {
            self.read(line, query, facts);
        } else {
            self.finish(query, facts);
        }
    }

    pub fn finish(&mut self, query: &Query, facts: &mut Facts) {
        let Some(Document { excerpt, is_json, bytes, .. }) = self.open.take() else { return };
        let Facts { cluster, infra, security, unseen, .. } = facts;
        let command = "hullwright doctor --kubeconfig FILE";
        let mut give_up = |why: &str| excerpt.give_up("document", why, command, unseen);
        if bytes > LARGEST_DOCUMENT {
            return give_up("it is larger than 16 MiB");
        }
        let text = excerpt.lines.join("\n");
        let parse_json = |text| serde_json::from_str(text).map_err(|error| error.to_string());
        match if is_json { parse_json(&text) } else { parse_yaml(&text) } {
            Ok(mut value) => {
                drop_nulls(&mut value);
                infra.read_document(&value, &excerpt);
                security.read_document(&value, &excerpt);
                let may_be_values = !is_json && value.get("kind").is_none();
                if read_objects(&value, &excerpt, cluster)
                    || may_be_values && read_values(&value, "", 0, &excerpt, cluster)
                {
                    return;
                }
            }
            Err(why) if self.expected => give_up(why.before("\n")),
            Err(_) => {}
        }
        read_fragments(&excerpt, query, cluster);
    }
}

impl Document {
    fn push(&mut self, text: &str, indent: usize) {
        self.bytes += text.len() + 32;
        if self.bytes <= LARGEST_DOCUMENT {
            self.excerpt.lines.push(text[indent.min(self.indent)..].to_owned());
        }
    }

    /// Indentation may have been lost, so a closing brace at the margin need not be the last.
    fn is_balanced(&self) -> bool {
        let lines = &self.excerpt.lines;
        let indented = lines.get(1).is_some_and(|line| line.starts_with([' ', '\t']));
        let count = |marks: [char; 2]| lines.iter().flat_map(|line| line.matches(marks)).count();
        indented || lines.len() > 2000 || count(['{', '[']) <= count(['}', ']'])
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// Says whether any Kubernetes object was understood.
fn read_objects(value: &Value, excerpt: &Excerpt, cluster: &mut Cluster) -> bool {
    let (mut understood, mut at) = (false, 0);
    for item in one_or_many(value.get("items").filter(|it| it.is_array()).unwrap_or(value)) {
        let (kind, name) = (item["kind"].as_str(), item["metadata"]["name"].as_str());
        let Some((kind, name)) = kind.zip(name) else { continue };
        let mut locate = || excerpt.find_from(&mut at, &["name", name]);
        if openshift::KINDS.contains(&kind) {
            cluster.openshift.add(kind, item, &locate());
            understood = true;
        } else if wiring::KINDS.has_word(kind) {
            cluster.wiring.add(kind, item, &locate());
            understood = true;
        } else if let Some(object) = Object::deserialize(item).ok().filter(|_| !name.is_empty()) {
            understood |= object.add_to(kind, &locate(), cluster).is_some();
        }
    }
    understood
}

/// Looks through Helm values for tolerations, and says whether there were any.
fn read_values(
    value: &Value,
    path: &str,
    mut at: usize,
    excerpt: &Excerpt,
    cluster: &mut Cluster,
) -> bool {
    let mut found = false;
    let fields = value.as_object().into_iter().flatten();
    for (key, field) in fields.filter(|(key, field)| field.is_object() || *key == "tolerations") {
        let origin = excerpt.find_from(&mut at, &[&format!("{key}:")]);
        let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
        if key != "tolerations" {
            found |= read_values(field, &path, at, excerpt, cluster);
        } else if cluster.chart_values.len() < 1000 {
            let text = field.as_str().map_or_else(|| field.to_string(), String::from);
            let (is_string, tolerations) = (field.is_string(), taints::List::of(&text).entries);
            cluster.chart_values.push(ChartValue { path, is_string, tolerations, origin });
            found = true;
        }
    }
    found
}

/// Takes what can be had from a document that is cut short or has lost its indentation.
fn read_fragments(excerpt: &Excerpt, query: &Query, cluster: &mut Cluster) {
    let mut query = query.clone();
    if query.name.is_empty() {
        let name = excerpt.lines.iter().find_map(|line| line.trim().strip_prefix("name: "));
        query.name = name.unwrap_or_default().to_owned();
    }
    let mut reader = describe::Reader::new(&query, "");
    let lines = excerpt.lines.iter().zip(excerpt.first_line..);
    for (text, number) in lines.filter(|(text, _)| !text.trim_start().starts_with('#')) {
        let (source, number, plain) = (&excerpt.source, Some(number), &flatten(text));
        reader.read(&Line { source, number, text, plain, ..Line::default() }, &query, cluster);
    }
    reader.finish(cluster);
}
