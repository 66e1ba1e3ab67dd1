//! How Kubernetes names what it makes for a Service, on any cloud.

pub fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// An `a`, and as much of the Service's UID as fits in 32 characters.
pub fn is_service_name(name: &str) -> bool {
    name.strip_prefix('a').is_some_and(|uid| is_hex(uid, 31))
}
