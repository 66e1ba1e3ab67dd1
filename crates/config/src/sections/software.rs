//! The `software` section.

use hullwright_model::{ArchivePlace, Given, Mirrors, ProviderSpec, Software, Source};

use super::local::Reach;
use super::{cannot_change, is_made_of, optional, text_or_secret, version};
use crate::problem::{At, Checked, Problem, Text, quoted};
use crate::syntax::{self, TextOrSecret};

pub fn resolve(
    document: &syntax::Document,
    provider: &ProviderSpec,
    recorded: Option<&Source>,
    reach: Reach,
) -> Checked<Software> {
    let (given, is_local) = (&document.software, matches!(provider, ProviderSpec::Local { .. }));
    let has_only_packages =
        given.mirrors.as_ref().is_some_and(|it| it.apt.is_some() && it.files.is_none());
    let is_fetched = recorded.map_or(is_local && !has_only_packages, |it| *it == Source::FETCHED);
    let upstream = if is_fetched { Source::FETCHED } else { Source::Upstream };
    let is_bundled = document.version.as_ref().is_none_or(|it| version::bundled(it).is_some());
    let usual = if is_local && is_bundled && !reach.upstream {
        Source::Assembled
    } else {
        upstream.clone()
    };
    Ok(Software {
        source: source(given, upstream, recorded)?.unwrap_or(usual),
        mirrors: optional(&given.mirrors, mirrors)?.unwrap_or_default(),
        proxy: optional(&given.proxy, proxy)?,
        no_proxy: given.no_proxy.iter().flatten().map(exception).collect::<Checked<_>>()?,
        probe_image: optional(&given.probe_image, |image| {
            let is_valid = |text: &str| !text.is_empty() && is_made_of(text, "-_./:@");
            image.check("cannot be an image", "write REGISTRY/NAME:TAG", is_valid)
        })?,
        ..Software::default()
    })
}

/// `upstream` is what that word means here.
fn source(
    written: &syntax::Software,
    upstream: Source,
    recorded: Option<&Source>,
) -> Checked<Option<Source>> {
    let word =
        optional(&written.source, |it| it.choice::<String>("source", &["upstream", "bundle"]))?;
    let is_upstream = word.as_deref() == Some("upstream");
    let (source, given) = match (&written.source, &written.bundle) {
        (word, Some(path)) if is_upstream => {
            let hint = "write `source: bundle`, or take the path out";
            let problem = Problem::new("the source upstream has no use for a bundle", hint);
            return Err(problem.at(path, "").at(word, ""));
        }
        (_, Some(path)) if path.text().is_empty() => {
            let hint = "give the file that `hullwright bundle` wrote";
            return path.fail("the bundle's path is empty", hint);
        }
        (_, Some(path)) => (Source::Archive(ArchivePlace::File(path.value.clone())), path),
        (Some(word), None) if is_upstream => (upstream, word),
        (Some(word), None) => (Source::Assembled, word),
        (None, None) => return Ok(recorded.cloned()),
    };
    let was = match (recorded.filter(|recorded| **recorded != source), &source) {
        (None, _) | (Some(Source::Archive(_)), Source::Archive(_)) => return Ok(Some(source)),
        (Some(Source::Assembled), _) => "`source: bundle` with no path".into(),
        (Some(Source::Archive(ArchivePlace::File(path))), _) => quoted(&format!("bundle: {path}")),
        (Some(_), _) => "`source: upstream`".into(),
    };
    Err(cannot_change("the source of software", was, given))
}

fn mirrors(given: &syntax::Mirrors) -> Checked<Mirrors> {
    let read = |field, given| optional(given, |given| url(field, given));
    // People copy the whole address from a source line, and it differs for each minor.
    let root = |url: String| url.split("/core:").next().unwrap_or_default().to_owned();
    Ok(Mirrors {
        apt: read("apt", &given.apt)?.map(root),
        rpm: read("rpm", &given.rpm)?.map(root),
        key_fingerprint: optional(&given.key_fingerprint, fingerprint)?,
        registry: read("registry", &given.registry)?.map(|url| url.trim_end_matches("/v2").into()),
        files: read("files", &given.files)?,
    })
}

fn url(field: &str, given: &Text) -> Checked<String> {
    let (scheme, rest) = given.text().split_once("://").unwrap_or(("https", given.text()));
    let (scheme, rest) = (scheme.to_ascii_lowercase(), rest.trim_end_matches('/'));
    if rest.contains('@') {
        // Not shown at its line, which holds a password.
        let title = format!(
            "software.mirrors.{field} holds a login, which every user of a node could read"
        );
        return Err(Problem::new(title, "use a mirror that the hosts may read without one"));
    }
    let has_host = rest.starts_with(|c: char| c.is_ascii_alphanumeric());
    if matches!(scheme.as_str(), "http" | "https") && has_host && is_made_of(rest, "-._~%+:/") {
        return Ok(format!("{scheme}://{rest}"));
    }
    let hint = "write one such as https://mirror.example.com/kubernetes, or http://10.0.0.9:5000";
    given.reject("is not a mirror's address", hint)
}

fn fingerprint(given: &Text) -> Checked<String> {
    let hint = "write all 40 hexadecimal digits, as `gpg --show-keys Release.key` prints them";
    given.read("is not a key's fingerprint", hint, |text| {
        let digits = text.to_ascii_uppercase().replace([' ', ':'], "");
        let digits = digits.trim_start_matches("0X");
        (digits.len() == 40 && hex::decode(digits).is_ok()).then(|| digits.into())
    })
}

fn proxy(given: &At<TextOrSecret>) -> Checked<Given> {
    match text_or_secret(given)? {
        // Not shown at its line, which may hold a password.
        Given::Plain(url) if !Software::is_proxy(url.trim()) => {
            Err(Problem::new("software.proxy is not a proxy's address", Software::PROXY_HINT))
        }
        Given::Secret(source) if !source.is_secret() => {
            given.fail("a proxy's address may hold a password", "use `fromFile`")
        }
        given => Ok(given),
    }
}

fn exception(given: &Text) -> Checked<String> {
    let hint = "list them one by one, as in [.example.com, 10.0.0.0/8]";
    given.read("is not a name or a range", hint, |text| {
        let name = text.trim_start_matches('*');
        (!name.is_empty() && is_made_of(name, "-._:/")).then(|| name.into())
    })
}
