//! Upstream, as a site's mirrors serve it: signed package repositories, an image registry and release
//! files, made of the assembled bundle and of upstream's own [`Part`](crate::Part)s.

mod faults;
mod images;
mod parts;

use std::fs;
use std::net::Ipv4Addr;
use std::ops::Deref;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use hullwright_model::software::upstream::{Architecture, Download, EtcdPatch};
use hullwright_model::software::{Image, PROGRAMS, upstream};
use hullwright_software::{Bundle, Cache};
use tempfile::TempDir;

use crate::{Hosts, Lab, Ran, cache_folder, until};

/// On the loopback of the hosts' gateway, which refuses them every address but their own.
const ADDRESS: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 1);
const FILES_PORT: u16 = 8080;
const REGISTRY_PORT: u16 = 5000;
const PROXY_PORT: u16 = 3128;
/// Prints an archive of the programs in the current folder.
const CONTAINERD_RELEASE: &str =
    "tar -c --transform 's,^,bin/,' containerd containerd-shim-runc-v2 ctr | gzip -1";

/// The user's machine reaches them directly, and the hosts only through [`Mirrors::proxy`].
pub struct Mirrors<'a> {
    hosts: Box<dyn Deref<Target = Lab> + Send + Sync + 'a>,
    pub address: Ipv4Addr,
    folder: TempDir,
    servers: Vec<Child>,
    pub fingerprint: String,
}

struct Shared(Arc<Hosts>);

impl Deref for Shared {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        &self.0
    }
}

impl<'a> Mirrors<'a> {
    /// With nothing in them yet, for [`Hosts`] or for a [`Cloud`](crate::cloud::Cloud), whose
    /// machines need no proxy if they have a way out.
    pub fn serve(hosts: &'a Lab) -> Self {
        Self::new(Box::new(hosts), ADDRESS)
    }

    /// For a local cluster, whose nodes cannot reach them.
    pub fn on_loopback(lab: &'a Lab) -> Self {
        Self::new(Box::new(lab), Ipv4Addr::new(127, 201, fastrand::u8(..), fastrand::u8(1..)))
    }

    /// As [`Mirrors::serve`], for mirrors that pass from one scenario to the next with their hosts.
    pub fn serve_shared(hosts: Arc<Hosts>) -> Self {
        Self::new(Box::new(Shared(hosts)), ADDRESS)
    }

    fn new(hosts: Box<dyn Deref<Target = Lab> + Send + Sync + 'a>, address: Ipv4Addr) -> Self {
        let folder = tempfile::tempdir_in(cache_folder()).expect("a folder");
        let mut mirrors =
            Self { hosts, address, folder, servers: Vec::new(), fingerprint: String::new() };
        if !address.is_loopback() {
            mirrors.shell(&format!("ip address add {address}/32 dev lo"), &[]);
        }
        mirrors.shell("mkdir -m 700 keys; mkdir www", &[]);
        mirrors.fingerprint = mirrors.shell(
            "gpg --batch --quiet --passphrase '' --quick-generate-key lab rsa2048 sign never
             gpg --list-keys --with-colons | awk -F: '$1 == \"fpr\" { print $10 }'",
            &[],
        );
        let settings = format!(
            "version: 0.1\nlog: {{level: error, accesslog: {{disabled: true}}}}\n\
             storage: {{filesystem: {{rootdirectory: images}}}}\n\
             http: {{addr: '{address}:{REGISTRY_PORT}'}}\n"
        );
        fs::write(mirrors.folder.path().join("registry.yml"), settings).expect("the settings");
        let files = format!("{address}:{FILES_PORT}");
        mirrors.start(&["busybox", "httpd", "-f", "-p", &files, "-h", "www"], address, FILES_PORT);
        mirrors.start(&["docker-registry", "serve", "registry.yml"], address, REGISTRY_PORT);
        mirrors
    }

    /// Starts a proxy that wants this password, and gives its address with the login.
    pub fn proxy(&mut self, password: &str) -> String {
        let gateway = self.hosts.gateway();
        let settings = format!("Listen {gateway}\nPort {PROXY_PORT}\nBasicAuth ops {password}\n");
        fs::write(self.folder.path().join("proxy.conf"), settings).expect("the settings");
        self.start(&["tinyproxy", "-d", "-c", "proxy.conf"], gateway, PROXY_PORT);
        format!("http://ops:{password}@{gateway}:{PROXY_PORT}")
    }

    /// The value of `software.mirrors`.
    pub fn field(&self) -> String {
        let address = self.address;
        let (www, key) = (format!("http://{address}:{FILES_PORT}"), &self.fingerprint);
        format!(
            "{{apt: '{www}/apt', rpm: '{www}/rpm', files: '{www}/files', keyFingerprint: {key}, \
             registry: 'http://{address}:{REGISTRY_PORT}/upstream'}}"
        )
    }

    pub fn add_packages(&self, version: &str) {
        let programs = bundle(version).program("");
        let arguments = [&self.folder.path().join("www"), Path::new(version), &programs, &node()];
        self.shell(include_str!("packages.sh"), &arguments);
    }

    pub fn add_rpms(&self, version: &str) {
        let (www, programs) = (self.folder.path().join("www"), bundle(version).program(""));
        self.shell(include_str!("rpms.sh"), &[&www, Path::new(version), &programs]);
    }

    /// Our builds, under the names and tags that this kubeadm asks for. From 1.34 they need Go, for
    /// etcd 3.6 and for the patch of 3.5 that an upgrade steps through.
    pub fn add_images(&self, version: &str) {
        let bundle = bundle(version);
        let mut list = Command::new(bundle.program("kubeadm"));
        list.args(["config", "images", "list", "--kubernetes-version", version]);
        let listed = Ran::of(&mut list).exits(0).stdout;
        let [probe, balancer] = [Image::Probe, Image::Balancer].map(upstream::pinned);
        for reference in listed.lines().chain(probe).chain(balancer) {
            let is_it = |image: &Image| image.name() == upstream::short_name(reference);
            match Image::ALL.into_iter().chain(Image::FOR_FAILOVER).find(is_it) {
                Some(Image::Etcd) if !reference.contains(":3.5.") => self.add_etcd(reference),
                Some(Image::Proxy) => self.add_kube_proxy(reference, &bundle.image(Image::Proxy)),
                Some(image) => self.add_image(reference, &bundle.image(image)),
                None => panic!("we build nothing for {reference}"),
            }
        }
        if let Some(patch) = EtcdPatch::before(version) {
            self.add_etcd(patch.image);
        }
    }

    pub fn add_image(&self, reference: &str, archive: &Path) {
        let address = self.address;
        let name = reference.split_once('/').expect("a registry").1;
        let mut copy = self.hosts.inside("skopeo");
        copy.args([
            "--insecure-policy",
            "copy",
            "--quiet",
            "--preserve-digests",
            "--dest-tls-verify=false",
        ]);
        copy.arg(format!("oci-archive:{}", archive.display()));
        Ran::of(copy.arg(format!("docker://{address}:{REGISTRY_PORT}/upstream/{name}"))).exits(0);
    }

    /// Kubernetes' programs as dl.k8s.io has them.
    pub fn add_programs(&self, version: &str) {
        let newest = format!("dl.k8s.io/release/stable-{}.txt", upstream::minor_of(version));
        fs::write(self.file(&newest), format!("v{version}")).expect("a file");
        for name in PROGRAMS {
            let download = Download::program(name, version, Architecture::Amd64);
            let (file, checksum) = (self.file(&download.place), self.file(&download.checksums));
            symlink(bundle(version).program(name), &file).expect("a link");
            self.shell(r#"sha256sum <"$1" | head -c 64 >"$2""#, &[&file, &checksum]);
        }
    }

    /// Debian's containerd, runc and CNI plugins, as their projects' releases have them.
    pub fn add_runtime(&self) {
        self.add_runtime_as(upstream::CONTAINERD, upstream::RUNC);
    }

    /// The same, under the versions that an earlier hullwright asks for.
    pub fn add_runtime_as(&self, containerd: &str, runc: &str) {
        let (node, amd64) = (node(), Architecture::Amd64);
        let renamed = |download: Download, pinned: &str, version: &str| Download {
            place: download.place.replace(pinned, version),
            checksums: download.checksums.replace(pinned, version),
            ..download
        };
        let containerd = renamed(Download::containerd(amd64), upstream::CONTAINERD, containerd);
        let runc = renamed(Download::runc(amd64), upstream::RUNC, runc);
        let plugins = "tar -cC usr/lib/cni ./bridge ./host-local ./loopback ./portmap | gzip -1";
        self.add_release(&containerd, &node.join("usr/bin"), CONTAINERD_RELEASE);
        self.add_release(&runc, &node, "cat usr/sbin/runc");
        self.add_release(&Download::cni_plugins(amd64), &node, plugins);
    }

    /// Serves what `making` prints in this folder, with its checksum.
    fn add_release(&self, download: &Download, folder: &Path, making: &str) {
        let script =
            format!(r#"cd "$1"; {making} >"$2"; cd "${{2%/*}}"; sha256sum "${{2##*/}}" >"$3""#);
        self.shell(
            &script,
            &[folder, &self.file(&download.place), &self.file(&download.checksums)],
        );
    }

    /// Where the mirror keeps what upstream serves at `HOST/PATH`.
    pub fn file(&self, place: &str) -> PathBuf {
        let path = self.folder.path().join("www/files").join(place);
        fs::create_dir_all(path.with_file_name("")).expect("a folder");
        path
    }

    fn command(&self, program: &str) -> Command {
        let mut command = self.hosts.inside("setpriv");
        command.args(["--pdeathsig", "KILL", program]).current_dir(self.folder.path());
        command.env("GNUPGHOME", self.folder.path().join("keys"));
        command
    }

    #[track_caller]
    fn shell(&self, script: &str, arguments: &[&Path]) -> String {
        let mut shell = self.command("sh");
        Ran::of(shell.args(["-ec", script, "sh"]).args(arguments)).exits(0).stdout.trim().into()
    }

    fn start(&mut self, words: &[&str], address: Ipv4Addr, port: u16) {
        let mut server = self.command(words[0]);
        server.args(&words[1..]).stdout(Stdio::null()).stderr(Stdio::null());
        self.servers.push(server.spawn().expect("a server"));
        until(&format!("{} listens", words[0]), || {
            let listening = self.shell(&format!("ss -Hltn src {address}:{port}"), &[]);
            if listening.is_empty() { Err("is it installed?".into()) } else { Ok(()) }
        });
    }
}

impl Drop for Mirrors<'_> {
    fn drop(&mut self) {
        for server in &mut self.servers {
            let _ = server.kill().and_then(|()| server.wait());
        }
        // The agent of our own key folder.
        let _ = self.command("gpgconf").args(["--kill", "gpg-agent"]).status();
    }
}

fn bundle(version: &str) -> Bundle {
    Cache::new(cache_folder()).bundle(version, &|_| ()).expect("the bundle")
}

fn node() -> PathBuf {
    Cache::new(cache_folder()).node_image(&|_| ()).expect("the node image").root
}
