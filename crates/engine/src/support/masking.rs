//! Takes out of a support archive what may be a credential: by its value, its name or its shape.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use hullwright_model::mask::{MASK, Mask};
use regex_lite::Regex;
use serde_json::Value;

use crate::mask;

/// Shorter values are mostly plain words, such as a user's name.
const SHORTEST: usize = 8;
const LONGEST: usize = 4096;
/// Keys of Secrets that Kubernetes itself fills with what is public.
const PUBLIC: &str = "namespace description expiration auth-extra-groups";
const NAME: &str = r"(?:passw(?:or)?d|passphrase|secret|token|credentials?|(?:api|access|private|certificate|secret)[-_]?key)";

static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"()-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?-----END [A-Z ]*PRIVATE KEY-----",
        // The same in base64, a JSON web token, a bootstrap token, and an age key.
        r"()LS0tLS1CRUdJTiB(?:QUklW|SU0Eg|FQyBQ|PUEVO)[A-Za-z0-9+/=]+",
        r"()eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
        r"(\b[a-z0-9]{6}\.)[a-z0-9]{16}\b",
        r"()AGE-SECRET-KEY-1\w+",
        r#"(://[^\s/:@"]*:)[^\s/@"]+(@)"#,
        r"((?i:authorization)\W{1,6}(?i:bearer|basic) )[\w+/=.~-]+",
        &format!(r#"((?i:{NAME})(?:=\\?["']?|\\?": ?\\?"))[^\s"'\\&,;]+"#),
    ];
    Regex::new(&shapes.join("|")).expect("a valid pattern")
});
static NAMES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!("(?i){NAME}$|(?i)(_key|pass|pwd)$")).expect("a valid pattern")
});

#[derive(Default)]
pub struct Masking(Mask);

impl Masking {
    /// Knows the values in these of the cluster's Secrets, beside those of the cluster file.
    pub fn of(secrets: &[Value]) -> Self {
        let data = secrets.iter().filter_map(|secret| secret["data"].as_object()).flatten();
        let data = data.filter(|(key, _)| !PUBLIC.split(' ').any(|it| it == *key));
        let text =
            |value: &Value| String::from_utf8(BASE64_STANDARD.decode(value.as_str()?).ok()?).ok();
        let values = data.filter_map(|(_, value)| text(value));
        // A whole file's lines would mask much that is harmless, and keys have a shape.
        let values = values
            .filter(|it| (SHORTEST..=LONGEST).contains(&it.len()) && !it.trim().contains('\n'));
        let mut known = Mask::new();
        known.add_all(&Vec::from_iter(values));
        Self(known)
    }

    pub fn text(&self, text: &str) -> String {
        let masked = SHAPES.replace_all(text, |found: &regex_lite::Captures| {
            let mut kept = found.iter().skip(1).flatten().map(|part| part.as_str());
            format!("{}{MASK}{}", kept.next().unwrap_or_default(), kept.next().unwrap_or_default())
        });
        self.0.text(&mask().text(&masked))
    }

    pub fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => {
                let mut follows_name = false;
                for item in items {
                    let is_flag = item.as_str().is_some_and(|it| {
                        it.starts_with('-') && !it.contains('=') && NAMES.is_match(it)
                    });
                    if std::mem::replace(&mut follows_name, is_flag) {
                        *item = MASK.into();
                    }
                    self.json(item);
                }
            }
            Value::Object(fields) => {
                fields.remove("managedFields");
                fields.remove("kubectl.kubernetes.io/last-applied-configuration");
                let name = fields.get("name").and_then(Value::as_str).unwrap_or_default();
                if NAMES.is_match(name) && fields.contains_key("value") {
                    fields["value"] = MASK.into();
                }
                fields.values_mut().for_each(|field| self.json(field));
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn credentials_go_by_value_name_or_shape_and_the_rest_stays() {
        let data = json!({"key": BASE64_STANDARD.encode("correct-horse"), "namespace": BASE64_STANDARD.encode("kube-system")});
        let masking = Masking::of(&[json!({"data": data})]);
        for (text, masked) in [
            ("in kube-system: correct-horse", "in kube-system: [secret]"),
            ("join --token abcdef.0123456789abcdef", "join --token abcdef.[secret]"),
            ("postgres://app:p4ss@db:5432/shop", "postgres://app:[secret]@db:5432/shop"),
            (
                r#"{"password": "p4ss", "user": "app"}"#,
                r#"{"password": "[secret]", "user": "app"}"#,
            ),
            ("DB_PASSWORD=p4ss PORT=80", "DB_PASSWORD=[secret] PORT=80"),
            ("Authorization: Bearer abc123", "Authorization: Bearer [secret]"),
            (
                "a\n-----BEGIN EC PRIVATE KEY-----\nMHc\n-----END EC PRIVATE KEY-----\nb",
                "a\n[secret]\nb",
            ),
            (
                r#"secret "db" not found; invalid token: expired"#,
                r#"secret "db" not found; invalid token: expired"#,
            ),
        ] {
            assert_eq!(masking.text(text), masked);
        }
        let variables = json!([{"name": "API_KEY", "value": "k"}, {"name": "PORT", "value": "80"}]);
        let mut container = json!({"env": variables, "args": ["--password", "p4ss", "--verbose"]});
        masking.json(&mut container);
        assert_eq!([&container["env"][0]["value"], &container["env"][1]["value"]], [MASK, "80"]);
        assert_eq!(container["args"], json!(["--password", MASK, "--verbose"]));
    }
}
