//! An upgrade from upstream's packages or an archive: what is downloaded when, and what becomes of containerd.

use std::collections::{BTreeMap, BTreeSet};

use hullwright_model::software::upstream::{self, CONTAINERD, RUNC, short_name};
use hullwright_model::software::{ArchiveOf, FetchOf};
use hullwright_model::software::{Image, PROGRAMS};
use hullwright_model::{Result, Secret};
use hullwright_planner::{BundleFile, Goal, Job, Op, Plan, Step};

use crate::host::{Host, Kind};
use crate::story::{self, Model};
use crate::world::World;

const CONFIG: &str = "/etc/containerd/config.toml";
/// These machines are local in name only, and the mirror makes them take packages.
pub const PACKAGES: &str = "{source: upstream, mirrors: {apt: pkgs.k8s.io}}";
const UNIT: &str = "/etc/systemd/system/containerd.service";

/// The model, with what packages and pulls leave on a host.
pub struct Packaged {
    pub world: World,
    software: BTreeMap<String, Software>,
    /// More lines of every host's `system`.
    facts: &'static str,
    /// The file's `software`.
    source: &'static str,
    /// More sections of every host.
    pub sections: Vec<(&'static str, &'static str)>,
}

#[derive(Default)]
struct Software {
    programs: BTreeMap<&'static str, String>,
    images: BTreeSet<String>,
    /// The version of the archive that it was last sent a program of.
    archive: Option<String>,
    /// The versions of containerd and runc.
    runtime: Option<(&'static str, &'static str)>,
}

impl Software {
    /// What its kubeadm names.
    fn listed(&self) -> Vec<String> {
        let Some(version) = self.programs.get("kubeadm") else { return Vec::new() };
        let names =
            "kube-apiserver kube-controller-manager kube-scheduler kube-proxy etcd coredns pause";
        names.split(' ').map(|name| format!("registry.k8s.io/{name}:v{version}")).collect()
    }

    fn system(&self, host: &Host) -> String {
        let mut lines = vec!["machine x86_64\nid debian\nrelease 12".to_owned()];
        lines.extend("apt-get gzip ip iptables nft tar".split(' ').map(|it| format!("tool {it}")));
        lines.extend(self.runtime.map(|(containerd, runc)| {
            format!(
                "containerd containerd example.com/v2 v{containerd} 0a1b\nrunc runc version {runc}"
            )
        }));
        let packages = self.programs.keys().filter(|_| self.archive.is_none());
        lines.extend(packages.map(|name| format!("hold {name}\nkubeadm packaged")));
        for image in self.listed() {
            lines.push(format!("image {image}"));
            lines.extend(image.contains("coredns").then(|| format!("coredns {image} 1.12.1")));
        }
        let mut quoted = host.files.get(CONFIG).into_iter().flat_map(|text| text.split('"'));
        lines.extend(quoted.find(|it| it.contains("/pause:")).map(|it| format!("sandbox {it}")));
        lines.join("\n")
    }
}

impl Model for Packaged {
    fn goal(&mut self) -> &mut Goal {
        &mut self.world.goal
    }

    fn plan(&self) -> Result<Plan> {
        let mut observed = self.world.observe();
        for (name, host) in &self.world.hosts {
            let nothing = Software::default();
            let software = self.software.get(name).unwrap_or(&nothing);
            let mut facts = host.facts(self.world.etcd.section(host, &self.world.hosts));
            let mut sections = facts.sections.reveal().clone();
            sections.insert("system", format!("{}\n{}", software.system(host), self.facts));
            sections.insert("images", Vec::from_iter(software.images.iter().cloned()).join("\n"));
            sections.extend(self.sections.iter().map(|(label, text)| (*label, text.to_string())));
            facts.sections = Secret::new(sections);
            observed.hosts.insert(name.clone(), Ok(facts.into()));
        }
        crate::data::surveyed(&self.world, &observed, |it| self.world.plan_from(&observed, it))
    }

    fn perform(&mut self, step: &Step, left: &mut usize) {
        let mut step = step.clone();
        if let Op::SetUpNetwork(site, _) = &mut step.op {
            site.preload = Some(hullwright_model::Preloaded::Assembled(String::new()));
        }
        let software = self.software.entry(step.subject.clone()).or_default();
        let mut version = "";
        let mut installed = Vec::new();
        if let Op::SendFromArchive { archive, member, command, .. } = &step.op {
            let (ArchiveOf::File { version, .. } | ArchiveOf::Fetched(FetchOf { version, .. })) =
                archive;
            software.archive = Some(version.clone());
            installed.extend(copied(command));
            let mut known = software.listed();
            let pinned = [Image::Probe, Image::Balancer].into_iter().filter_map(upstream::pinned);
            known.extend(pinned.map(String::from));
            known.retain(|image| member.ends_with(&format!("/{}.tar", short_name(image))));
            software.images.extend(known);
        }
        for line in script(&step).lines() {
            version = line.strip_prefix("version=").unwrap_or(version);
            match line.split_once(' ') {
                Some(("install_held" | "install_downloaded", names)) => {
                    installed.extend(PROGRAMS.into_iter().filter(|name| names.contains(name)))
                }
                Some(("listed", name)) if is_job(&step, Job::Images) => {
                    _ = software.images.insert(format!("registry.k8s.io/{name}:v{version}"))
                }
                Some(("pull", pinned)) if !pinned.contains('$') => {
                    _ = software.images.insert(pinned.trim_matches('\'').into())
                }
                Some(("put", rest)) if rest.starts_with(UNIT) => {
                    software.runtime = Some((CONTAINERD, RUNC))
                }
                _ => installed.extend(copied(line)),
            }
        }
        let version = software.archive.clone().unwrap_or(version.into());
        for name in installed {
            software.programs.insert(name, version.clone());
            self.world.host(&step.subject).receive(BundleFile::Program(name), &version);
        }
        match step.op {
            Op::CheckArchive { .. } | Op::SendFromArchive { .. } => self.world.history.push(step),
            _ => self.world.perform(&step, left),
        }
    }
}

/// The program that this shell puts in its place.
fn copied(shell: &str) -> Option<&'static str> {
    let has = |start: &str, name: &str| shell.contains(&format!("{start}/usr/local/bin/{name}"));
    PROGRAMS.into_iter().find(|name| has("put ", name) || has("to=", name))
}

pub fn script(step: &Step) -> &str {
    if let Op::Job { script, .. } = &step.op { script.body() } else { "" }
}

pub fn is_job(step: &Step, kind: Job) -> bool {
    matches!(&step.op, Op::Job { job, .. } if *job == kind)
}

/// Whether it calls a function that needs the network.
fn downloads(step: &Step) -> bool {
    let calls = ["trust_repository", "install_held", "download", "fetch_checked", "pull"];
    script(step).lines().any(|line| line.split(' ').next().is_some_and(|it| calls.contains(&it)))
}

impl Packaged {
    /// With no machine yet.
    pub fn new() -> Self {
        let (world, software) = (World::new(Kind::PlainVm, ""), BTreeMap::new());
        Self { world, software, facts: "", source: PACKAGES, sections: Vec::new() }
    }

    fn built() -> Self {
        Self::from(PACKAGES)
    }

    fn from(source: &'static str) -> Self {
        let mut site = Self { source, ..Self::new() };
        site.describe("1.34.3", "{}");
        site.apply();
        site
    }

    fn describe(&mut self, version: &str, containerd: &str) {
        let source = self.source;
        self.world.describe(&format!(
            "version: {version}\nsoftware: {source}\nnetwork: {{plugin: routes}}\n\
             pools: [{{name: master, role: control-plane}}, \
             {{name: worker, role: worker, count: 2, containerd: {containerd}}}]"
        ));
    }

    fn apply(&mut self) -> Vec<Step> {
        self.world.history.clear();
        story::apply_for(self, usize::MAX);
        self.world.history.clone()
    }

    fn set_runtime(&mut self, node: &str, containerd: &'static str, runc: &'static str) {
        self.software.get_mut(node).unwrap().runtime = Some((containerd, runc));
    }
}

/// Whether `step` waits for the one at `index`, however indirectly.
pub fn follows(plan: &Plan, step: &Step, index: usize) -> bool {
    step.after.iter().any(|it| *it == index || follows(plan, &plan.steps[*it], index))
}

#[test]
fn nothing_moves_until_every_node_has_all_that_it_will_need() {
    let mut site = Packaged::built();
    site.set_runtime("worker-2", "2.3.0", RUNC);
    site.describe("1.34.4", "{}");
    let plan = site.plan().unwrap();
    let first = plan.steps.iter().find(|step| is_job(step, Job::Upgrade)).unwrap();
    let mut titles = Vec::new();
    for (index, step) in plan.steps.iter().enumerate().filter(|(_, step)| downloads(step)) {
        assert!(follows(&plan, first, index), "{}: {}", step.subject, step.title);
        titles.extend((step.subject == "worker-2").then_some(step.title.as_str()));
    }
    let expected = [
        "install kubeadm 1.34.4",
        "download kubelet, kubectl 1.34.4",
        "get containerd ready",
        "pull the images",
    ];
    assert_eq!(titles, expected);
    site.apply();
    assert!(site.software["worker-1"].images.contains("registry.k8s.io/coredns:v1.34.4"));
    assert!(site.software.values().flat_map(|it| it.programs.values()).all(|it| it == "1.34.4"));
}

#[test]
fn an_archive_is_read_to_the_end_before_anything_moves() {
    let mut site = Packaged::from("{bundle: k.tar}");
    site.set_runtime("worker-2", "2.3.0", RUNC);
    site.describe("1.34.4", "{}");
    let steps = site.apply();
    let mut moving = steps.iter().skip_while(|step| !is_job(step, Job::Upgrade));
    assert_eq!(moving.clone().filter(|step| step.title == "install containerd").count(), 1);
    assert!(moving.all(|step| !matches!(step.op, Op::SendFromArchive { .. })));
    assert!(site.software.values().flat_map(|it| it.programs.values()).all(|it| it == "1.34.4"));
}

#[test]
fn after_a_failed_pull_the_next_apply_pulls_again_and_restarts_nothing_first() {
    let mut site = Packaged::built();
    site.describe("1.34.4", "{}");
    let installs =
        site.plan().unwrap().steps.into_iter().filter(|it| it.title == "install kubeadm 1.34.4");
    installs.for_each(|step| site.perform(&step, &mut 0));

    let steps = site.apply();
    let before = steps.iter().take_while(|step| !is_job(step, Job::Upgrade));
    assert!(before.clone().all(|step| !script(step).contains("restart containerd")));
    let pulls = before.filter(|step| script(step).contains("listed kube-proxy\npull"));
    assert_eq!(pulls.count(), 3);
    assert!(site.world.host("worker-1").files[CONFIG].contains("pause:v1.34.4"));
}

#[test]
fn our_containerd_is_replaced_after_the_drain_if_it_or_runc_is_older_than_the_pin() {
    for (containerd, runc, is_ours, is_replaced) in [
        ("2.3.0", RUNC, true, true),
        (CONTAINERD, "1.4.3", true, true),
        (CONTAINERD, RUNC, true, false),
        ("2.99.0", "1.4.3", true, false),
        ("2.3.0", "1.4.3", false, false),
    ] {
        let mut site = Packaged::built();
        site.set_runtime("worker-1", containerd, runc);
        site.world.host("worker-1").files.retain(|path, _| is_ours || path != UNIT);
        assert_eq!(site.plan().unwrap().changes, [], "only an upgrade does that");

        site.describe("1.34.4", "{}");
        let steps = site.apply();
        let own = steps.iter().filter(|step| step.subject == "worker-1");
        let drained =
            own.skip_while(|it| it.title != "drain").take_while(|it| it.title != "uncordon");
        let replaced = drained.filter(|step| script(step).contains(UNIT)).count();
        assert_eq!(replaced, usize::from(is_replaced), "{containerd} with runc {runc}");
    }
}

#[test]
fn the_format_of_containerds_file_changes_only_inside_the_transaction() {
    let mut site = Packaged::built();
    let settings = |plugin| format!("{{plugins: {{{plugin}: {{max_concurrent_downloads: 9}}}}}}");
    for (plugin, format) in [("io.containerd.grpc.v1.cri", 2), ("io.containerd.cri.v1.images", 3)] {
        site.describe("1.34.3", &settings(plugin));
        assert!(site.apply().iter().all(|step| !script(step).contains(CONFIG)), "{plugin}");
        let written = &site.world.host("worker-1").files[CONFIG];
        assert!(written.contains(&format!("version = {format}")), "{written}");
    }
    let both = "{plugins: {io.containerd.grpc.v1.cri: {enable_cdi: true}, io.containerd.cri.v1.runtime: \
                {containerd: {runtimes: {kata: {runtime_type: io.containerd.kata.v2}}}}}}";
    site.describe("1.34.3", both);
    assert!(site.plan().unwrap_err().message.contains("drop one format's `runtimes`"));
}

#[test]
fn a_key_that_is_due_is_looked_for_and_nothing_else_is_done() {
    let mut site = Packaged::built();
    site.facts = "key due";
    let steps = site.plan().unwrap().steps;
    assert_eq!(steps.len(), 3);
    assert!(steps.iter().all(|step| script(step).ends_with("\nrenew_key\n") && !downloads(step)));
}
