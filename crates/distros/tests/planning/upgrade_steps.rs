//! What must come before an upgrade to a given minor: etcd's patch, and flags that are gone.

use hullwright_model::Result;
use hullwright_planner::{Goal, Job, Op, Plan, Step};

use crate::downloads::{Packaged, follows, is_job, script};
use crate::story::{self, Model};

const MANIFEST: &str = "/etc/kubernetes/manifests/etcd.yaml";
const MASTERS: [&str; 3] = ["master-1", "master-2", "master-3"];

/// Three control planes whose manifests name etcd's version.
struct Site {
    packaged: Packaged,
    /// What each member ran when kubeadm first changed one.
    before_kubeadm: Vec<String>,
}

impl Model for Site {
    fn goal(&mut self) -> &mut Goal {
        self.packaged.goal()
    }

    fn plan(&self) -> Result<Plan> {
        self.packaged.plan()
    }

    fn perform(&mut self, step: &Step, left: &mut usize) {
        if is_job(step, Job::PatchEtcd) {
            let image = script(step).lines().find_map(|it| it.strip_prefix("image=")).unwrap();
            self.run_etcd(&step.subject, image.trim_matches('\'').rsplit(':').next().unwrap(), "");
        } else if is_job(step, Job::Upgrade) && MASTERS.contains(&step.subject.as_str()) {
            if self.before_kubeadm.is_empty() {
                self.before_kubeadm = MASTERS.map(|name| self.tag_on(name)).into();
            }
            self.run_etcd(&step.subject, "3.9.0-0", "");
        }
        self.packaged.perform(step, left);
    }
}

impl Site {
    fn upgrading(from: &str, to: &str, etcd: &str) -> Self {
        Self::upgrading_from(crate::downloads::PACKAGES, from, to, etcd)
    }

    fn upgrading_from(software: &str, from: &str, to: &str, etcd: &str) -> Self {
        let mut site = Self { packaged: Packaged::new(), before_kubeadm: Vec::new() };
        site.describe(from, software);
        story::apply_for(&mut site, usize::MAX);
        MASTERS.iter().for_each(|name| site.run_etcd(name, etcd, ""));
        assert_eq!(site.plan().unwrap().changes, [], "only an upgrade patches etcd");
        site.describe(to, software);
        site.packaged.world.history.clear();
        site
    }

    fn describe(&mut self, version: &str, software: &str) {
        self.packaged.world.describe(&format!(
            "version: {version}\nsoftware: {software}\nnetwork: {{plugin: routes}}\n\
             pools: [{{name: master, role: control-plane, count: 3}}, {{name: worker, role: worker}}]"
        ));
    }

    fn run_etcd(&mut self, node: &str, tag: &str, args: &str) {
        let container = format!("name: etcd, image: 'registry.k8s.io/etcd:{tag}', args: [{args}]");
        let manifest = format!("spec: {{containers: [{{{container}}}]}}");
        self.packaged.world.host(node).written.insert(MANIFEST.into(), (0o600, manifest));
    }

    fn tag_on(&mut self, node: &str) -> String {
        let manifest = &self.packaged.world.host(node).written[MANIFEST].1;
        manifest.split("etcd:").nth(1).unwrap().split('\'').next().unwrap().into()
    }

    fn refusal(&self) -> String {
        self.plan().unwrap_err().to_string()
    }
}

#[test]
fn members_take_etcds_patch_one_at_a_time_after_the_backup_and_every_pull() {
    for (from, to, found, patch) in
        [("1.33.4", "1.34.3", "3.5.21-0", "3.5.32-0"), ("1.36.0", "1.37.0", "3.6.8-0", "3.6.13-0")]
    {
        let plan = Site::upgrading(from, to, found).plan().unwrap();
        let all = |is_it: &dyn Fn(&Step) -> bool| {
            Vec::from_iter((0..plan.steps.len()).filter(|at| is_it(&plan.steps[*at])))
        };
        let pull = format!("pull registry.k8s.io/etcd:{patch}\n");
        assert_eq!(all(&|it| script(it).replace('\'', "").contains(&pull)).len(), 3);

        let mut earlier = all(&|it| it.title == "take a backup" || is_job(it, Job::Images));
        let patches = all(&|it| is_job(it, Job::PatchEtcd));
        assert_eq!(patches.len(), 3);
        for at in patches.into_iter().chain([all(&|it| is_job(it, Job::Upgrade))[0]]) {
            assert!(earlier.iter().all(|it| follows(&plan, &plan.steps[at], *it)), "step {at}");
            earlier.push(at);
        }
    }
}

#[test]
fn an_archive_gives_each_member_the_patch_before_any_restarts() {
    let site = Site::upgrading_from("{bundle: offline.tar}", "1.33.4", "1.34.3", "3.5.21-0");
    let steps = site.plan().unwrap().steps;
    let sent = steps.iter().take_while(|step| !is_job(step, Job::PatchEtcd)).filter(|step| {
        matches!(&step.op, Op::SendFromArchive { member, .. } if member == "amd64/images/etcd-3.5.tar")
    });
    assert_eq!(Vec::from_iter(sent.map(|step| &step.subject)), MASTERS);
}

#[test]
fn wherever_the_run_is_killed_each_member_is_patched_once_and_before_kubeadm() {
    let start = || Site::upgrading("1.33.4", "1.34.3", "3.5.21-0");
    let steps = start().plan().unwrap().steps;
    for at in (0..steps.len()).filter(|at| is_job(&steps[*at], Job::PatchEtcd)) {
        for killed_after in [at, at + 1, at + 3] {
            let mut site = start();
            story::apply_for(&mut site, killed_after);
            story::apply_for(&mut site, usize::MAX);
            assert_eq!(site.packaged.world.did("patch etcd"), MASTERS);
            assert_eq!(site.before_kubeadm, ["3.5.32-0"; 3]);
        }
    }
}

#[test]
fn etcd_is_not_patched_if_it_is_late_enough_or_keeps_its_minor() {
    for (from, to, found) in [
        ("1.36.2", "1.37.0", "3.6.11-0"),
        ("1.33.4", "1.33.5", "3.5.21-0"),
        ("1.34.3", "1.35.0", "3.6.5-0"),
    ] {
        let steps = Site::upgrading(from, to, found).plan().unwrap().steps;
        assert!(steps.iter().any(|step| is_job(step, Job::Upgrade)));
        assert!(!steps.iter().any(|step| is_job(step, Job::PatchEtcd)), "{to}");
    }
}

#[test]
fn an_etcd_of_unknown_version_or_with_a_flag_that_is_gone_stops_the_upgrade() {
    let mut site = Site::upgrading("1.36.0", "1.37.0", "3.6.8-0");
    site.run_etcd("master-2", "ours", "");
    assert!(site.refusal().contains("master-2 runs etcd from registry.k8s.io/etcd:ours"));
    let flag = "--experimental-compaction-batch-limit=500";
    site.run_etcd("master-2", "3.6.8-0", flag);
    assert!(site.refusal().contains("batch-limit, with which etcd 3.7 does not start"));

    let mut site = Site::upgrading("1.33.4", "1.34.3", "3.5.21-0");
    site.run_etcd("master-2", "3.5.21-0", flag);
    site.plan().unwrap();
    site.run_etcd("master-2", "3.5.21-0", "--enable-v2=true");
    assert!(site.refusal().contains("--enable-v2"));
}

#[test]
fn a_kubelet_flag_that_the_new_minor_has_lost_stops_the_upgrade() {
    let mut site = Site::upgrading("1.36.0", "1.37.0", "3.6.11-0");
    site.packaged.sections = vec![("/etc/default/kubelet", "# --containerd=/run/c.sock\n")];
    let steps = site.plan().unwrap().steps;
    let mut upgrades = steps.iter().filter(|step| is_job(step, Job::Upgrade));
    assert!(upgrades.all(|step| script(step).contains("pod-infra-container-image")));

    let flags = "KUBELET_EXTRA_ARGS='--v=2 --containerd=/run/c.sock'\n";
    site.packaged.sections = vec![("/etc/default/kubelet", flags)];
    assert!(site.refusal().contains("--containerd, with which 1.37.0 does not start"));
}
