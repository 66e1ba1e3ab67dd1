use super::server::Asked;
use super::*;

#[test]
fn a_pod_cannot_aim_the_host_at_an_address_or_out_of_the_api() {
    let read =
        |target: &str| Asked::parse(target).map(|it| [it.registry, it.name, it.which].join(" "));
    let nested = read("/v2/a/blobs/b_c/manifests/v1.2-x?ns=registry.example.com%3A8443");
    assert_eq!(nested.unwrap(), "registry.example.com:8443 a/blobs/b_c v1.2-x");
    for registry in
        ["localhost", "a.LocalHost%3A443", "169.254.169.254", "0x7f.0x1", "a.io/x", "u@a.io", ""]
    {
        assert_eq!(read(&format!("/v2/a/manifests/1?ns={registry}")), None, "{registry}");
    }
    for path in [
        "../../a/manifests/1",
        "a/manifests/..",
        "a%2F../manifests/1",
        "a/tags/list",
        "manifests/1",
    ] {
        assert_eq!(read(&format!("/v2/{path}?ns=docker.io")), None, "{path}");
    }
}

#[test]
fn only_a_manifest_is_served_as_one() {
    let kind = |text: &str| media_type(text.as_bytes()).ok();
    assert!(kind(r#"{"schemaVersion": 2, "manifests": []}"#).unwrap().contains("image.index"));
    assert_eq!(kind(r#"{"schemaVersion": 2, "mediaType": "a/b"}"#).unwrap(), "a/b");
    assert_eq!(kind(r#"{"schemaVersion": 2, "mediaType": "a\r\nSet-Cookie: b"}"#), None);
    assert_eq!(kind(r#"{"token": "secret"}"#), None);
}

#[test]
fn each_reader_of_a_download_gets_all_of_it_or_an_error() {
    for is_whole in [true, false] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "first ").unwrap();
        let arrival = Arrival::new(file.reopen().unwrap(), None);
        let readers = [arrival.clone(), arrival.clone()];
        let readers = readers.map(|it| std::thread::spawn(|| std::io::read_to_string(it).ok()));
        std::io::Write::write_all(
            &mut fs::File::options().append(true).open(&file).unwrap(),
            b"last",
        )
        .unwrap();
        arrival.end(is_whole);
        for reader in readers {
            assert_eq!(reader.join().unwrap().as_deref(), is_whole.then_some("first last"));
        }
    }
}
