//! The `security` and `backups` sections.

use hullwright_config::{ClusterFile, templates};
use hullwright_model::{BackupStore, Cluster, Result, Safeguards};

const SSH: &str =
    "provider: {ssh: {}}\npools: [{name: m, role: control-plane, hosts: [192.0.2.2]}]\n";
const KEY: &str = "age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p";

fn read(fields: &str, recorded: Option<&Cluster>) -> Result<Cluster> {
    let text = templates::minimal("demo") + fields;
    ClusterFile::parse("cluster.yaml", text.as_bytes())?.resolve("0123456789abcdef", recorded)
}

/// Whether it has the standard profile, and the seconds between its backups.
fn outcome(fields: &str, recorded: Option<&Cluster>) -> (bool, Option<u64>) {
    let cluster = read(fields, recorded).unwrap();
    (cluster.safeguards.standard_profile, cluster.backups.map(|it| it.every_seconds))
}

#[test]
fn only_a_new_kubeadm_cluster_gets_the_profile_unasked() {
    assert_eq!(outcome("", None), (true, None));
    assert_eq!(outcome(SSH, None), (true, Some(43_200)));
    assert_eq!(outcome(&format!("{SSH}security: {{profile: Stock}}"), None), (false, None));
    assert_eq!(outcome(&format!("{SSH}distribution: microk8s"), None), (false, None));
    let older =
        Cluster { safeguards: Safeguards::default(), backups: None, ..read(SSH, None).unwrap() };
    assert_eq!(outcome(SSH, Some(&older)), (false, None));
    let asked = format!("{SSH}security: {{profile: standard}}");
    assert_eq!(outcome(&asked, Some(&older)), (true, Some(43_200)));
    let raised = read(&asked, Some(&older)).unwrap();
    assert!(outcome(SSH, Some(&raised)).0, "taking the field out loosens nothing");
}

#[test]
fn a_schedule_is_read_as_people_write_it() {
    for (written, seconds) in [
        ("30m", Some(1800)),
        ("1h30m", Some(5400)),
        ("2 days", Some(172_800)),
        ("Daily", Some(86_400)),
        ("'@weekly'", Some(604_800)),
        ("NEVER", None),
    ] {
        let fields = format!("{SSH}backups: {{schedule: {written}}}");
        assert_eq!(outcome(&fields, None).1, seconds, "{written}");
    }
}

#[test]
fn a_bucket_has_a_prefix_with_or_without_its_slash() {
    for (to, prefix) in
        [("s3://b", ""), ("s3://b/", ""), ("s3://b/a/c", "a/c/"), ("s3://b/a/", "a/")]
    {
        let s3 = "s3: {accessKeyId: a, secretAccessKey: {fromEnv: S}}";
        let cluster = read(&format!("backups: {{to: '{to}', encryptTo: {KEY}, {s3}}}"), None);
        let Some(BackupStore::S3(bucket)) = cluster.unwrap().backups.unwrap().to else { panic!() };
        assert_eq!((&*bucket.name, &*bucket.prefix), ("b", prefix));
    }
}

#[test]
fn what_could_leak_or_would_not_work_is_refused() {
    let backups = |fields: &str| format!("backups: {{encryptTo: {KEY}, {fields}}}");
    let oidc = |issuer: &str| format!("security: {{oidc: {{issuer: '{issuer}', clientId: a}}}}");
    let own_policy = "api: {args: {apiServer: {audit-policy-file: /etc/a}}}";
    for (fields, said) in [
        ("backups: {to: /mnt/nfs}".into(), "must be encrypted"),
        ("backups: {encryptTo: AGE-SECRET-KEY-1HUSH}".into(), "not an age public key"),
        (backups("to: 's3://b', s3: {accessKeyId: a, secretAccessKey: HUSH}"), "is in the file"),
        (backups("to: 's3://b'"), "needs credentials"),
        (backups("to: backups"), "neither a folder nor a bucket"),
        (backups("to: /mnt/../etc"), "neither a folder nor a bucket"),
        (backups("to: /etc/kubernetes/manifests"), "cannot go into"),
        (backups("schedule: '0 3 * * *'"), "is not a schedule"),
        (backups("keep: 0"), "cannot be `keep`"),
        (oidc("http://a.example"), "is not an issuer"),
        (oidc("https://a.example/.well-known/openid-configuration"), "is not an issuer"),
        (
            "security: {profile: stock, podSecurity: baseline}".into(),
            "part of the standard profile",
        ),
        (format!("security: {{auditPolicy: a.yaml}}\n{own_policy}"), "cannot work beside"),
        (format!("{SSH}distribution: microk8s\nsecurity: {{profile: standard}}"), "on MicroK8s"),
        (format!("{SSH}distribution: microk8s\nbackups: {{schedule: daily}}"), "on MicroK8s"),
    ] {
        let message = read(&fields, None).unwrap_err().message;
        assert!(message.contains(said) && !message.contains("HUSH"), "{fields}: {message}");
    }
}
