//! The shapes of value that several sections have.

use std::collections::BTreeMap;
use std::fmt;

use schemars::transform::Transform;
use schemars::{JsonSchema, Schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::{At, Text};

pub type Flags = BTreeMap<Text, Text>;
pub type Tree = At<Map<String, Value>>;

/// Taken as the text that was typed.
#[derive(JsonSchema)]
#[schemars(inline, extend("type" = ["string", "number", "boolean"]))]
pub struct Scalar;

/// Text, or a secret as `{fromEnv: NAME}` or `{fromFile: PATH}`.
#[derive(Debug, JsonSchema)]
#[schemars(untagged)]
pub enum TextOrSecret {
    Text(String),
    Reference(Reference),
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(inline)]
pub struct Reference {
    pub from_env: Option<String>,
    /// Relative to the cluster file.
    pub from_file: Option<String>,
    /// The same, for text that is no secret: plans show it, and everyone may read it.
    pub from_plain_file: Option<String>,
}

impl<'de> Deserialize<'de> for TextOrSecret {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let expected = "text in quotes, {fromEnv: NAME} or {fromFile: PATH}";
        text_or_map(input, expected, Self::Text, Self::Reference)
    }
}

/// A list, or its only item.
#[derive(Debug)]
pub struct OneOrMore(pub At<Vec<Text>>);

impl<'de> Deserialize<'de> for OneOrMore {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let given = At::<Value>::deserialize(input)?;
        let items =
            given.value.as_array().map_or(std::slice::from_ref(&given.value), Vec::as_slice);
        let text = |item: &Value| item.as_str().map_or_else(|| item.to_string(), String::from);
        Ok(Self(given.with(items.iter().map(|item| given.with(text(item))).collect())))
    }
}

/// The `x-change` of a section's fields, but for those that state their own.
pub struct Changes(pub &'static str);

impl Transform for Changes {
    fn transform(&mut self, schema: &mut Schema) {
        let fields = schema.get_mut("properties").and_then(Value::as_object_mut);
        for field in fields.into_iter().flatten().filter_map(|(_, it)| it.as_object_mut()) {
            field.entry("x-change").or_insert(self.0.into());
        }
    }
}

pub fn listed<T>(given: &Option<At<Vec<T>>>) -> &[T] {
    given.as_ref().map_or(&[], |list| &list.value)
}

/// A key with nothing after it, such as `ssh:`, means what `ssh: {}` does.
pub fn or_default<'de, D, T>(input: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(input).map(Option::unwrap_or_default)
}

pub fn even_if_bare<'de, D, T>(input: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    or_default(input).map(Some)
}

pub fn placed_even_if_bare<'de, D, T>(input: D) -> Result<Option<At<T>>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    let At { value, span } = At::<Option<T>>::deserialize(input)?;
    Ok(Some(At { value: value.unwrap_or_default(), span }))
}

/// serde's untagged enums would lose where each field was written, and which key is unknown.
pub fn text_or_map<'de, D: Deserializer<'de>, M: Deserialize<'de>, T>(
    input: D,
    expected: &'static str,
    text: fn(String) -> T,
    map: fn(M) -> T,
) -> Result<T, D::Error> {
    struct Either<M, T>(&'static str, fn(String) -> T, fn(M) -> T);
    impl<'de, M: Deserialize<'de>, T> Visitor<'de> for Either<M, T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(self.0)
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
            Ok(self.1(text.into()))
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
            M::deserialize(MapAccessDeserializer::new(map)).map(self.2)
        }
    }
    input.deserialize_any(Either(expected, text, map))
}
