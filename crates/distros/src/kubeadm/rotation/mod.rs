//! `rotate`. A new CA or key for tokens waits in a folder on the control planes until its rotation
//! has ended, and the nodes' own files tell the phase. So any later run finishes one that was killed.

mod ca;
mod tokens;

use hullwright_model::software::OLDEST_MINOR;
use hullwright_planner::Key;

use super::host::{KEEP_PKI, KEPT_PKI};
use super::security::encryption;
use super::{ASIDE, KubeadmHost, join, step_aside, upgrade};
use crate::prelude::*;

const STAGE: Stage = Stage::Rotation;

/// A pair of keys that is waiting to be brought in.
struct Next {
    key: Key,
    /// As `rotate` takes it.
    word: &'static str,
    /// Of `kubeadm init phase certs`.
    phase: &'static str,
    /// The public half's path and the private half's, in one folder.
    files: [&'static str; 2],
    /// Says what is to come, also before the keys exist.
    announce: fn(&mut PlanBuilder, &[Node]),
    /// Adds the phases that are left, and gives their last steps.
    phases: fn(&PlanContext, &mut PlanBuilder, &[Node], Pair) -> Vec<StepId>,
}

#[derive(Clone, Copy)]
struct Pair<'a> {
    public: &'a str,
    private: &'a str,
}

const ALL: [&Next; 2] = [&ca::NEXT, &tokens::NEXT];

pub fn sections() -> Vec<Section> {
    let paths = chain!(ALL.iter().flat_map(|next| next.files), [ca::SIGNER, tokens::PUBLIC]);
    paths.map(|path| Section::file(path, path)).collect()
}

/// For `rotate`.
pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    let pending =
        ALL.into_iter().find(|next| next.found(ctx).is_some()).map(|it| (it.key, it.word));
    let pending =
        pending.or(encryption::is_changing(ctx).then_some((Key::Encryption, "encryption-key")));
    let asked = if let Goal::Rotate(key) = ctx.goal { Some(*key) } else { None };
    if let Some((_, word)) = pending.filter(|(key, _)| asked.is_some_and(|asked| asked != *key)) {
        return Err(Error::refused("another rotation is under way")
            .hint(format!("finish it first, with `hullwright rotate {word}`")));
    }
    if asked.is_some() {
        check(ctx)?;
    }
    if ctx.api.is_none() {
        // A run that was killed may have left one restarting.
        Node::control_planes(ctx)
            .for_each(|node| _ = plan.chain(STAGE, node.name(), &[]).await_api());
        return Ok(());
    }
    match asked.filter(|_| pending.is_none()) {
        None => finish(ctx, plan).and_then(|()| encryption::plan(ctx, plan)),
        Some(key) => match ALL.into_iter().find(|next| next.key == key) {
            Some(next) => next.begin(ctx, plan),
            None => encryption::rotate(ctx, plan),
        },
    }
}

fn check(ctx: &PlanContext) -> Result<()> {
    let refuse = |why: String, hint: &str| Err(Error::refused(why).hint(hint));
    if Version::parse(&ctx.cluster.version).is_none_or(|it| it.minor < OLDEST_MINOR) {
        return refuse(
            format!("a rotation needs Kubernetes 1.{OLDEST_MINOR} or later"),
            "upgrade the cluster first",
        );
    }
    let is_whole =
        |it: &HostFacts| it.has_control_plane() && it.node.unit_active("containerd") == Some(true);
    match ctx.control_planes().find(|node| !node.host.is_some_and(is_whole)) {
        Some(node) => refuse(
            format!(
                "a rotation needs every control plane, with containerd and the CA's key, and {} is not at hand",
                node.name()
            ),
            "bring it back or replace it, and run `hullwright apply` first",
        ),
        None => Ok(()),
    }
}

/// Goes on with a rotation that has begun, if there is one.
pub fn finish(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    for next in ALL.into_iter().filter(|_| ctx.request.only.is_none()) {
        let Some(pair) = next.found(ctx) else { continue };
        let nodes = next.nodes(ctx)?;
        next.announce(plan, &nodes);
        let turn = (next.phases)(ctx, plan, &nodes, pair);
        let mut steps = plan.chain_for([next.target()], STAGE, &turn);
        for node in nodes.iter().filter(|node| node.is_control_plane()) {
            let script = Script::new().run(["rm", "-rf", next.folder()]).clone();
            steps.on(node.name()).job("end the rotation", Job::NextKey, script);
        }
    }
    Ok(())
}

impl Next {
    fn folder(&self) -> &'static str {
        self.files[0].rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    fn target(&self) -> Target {
        Target::new("key", self.word.trim_end_matches("-key"))
    }

    fn found<'a>(&self, ctx: &PlanContext<'a>) -> Option<Pair<'a>> {
        let [public, private] = self.files;
        let on = |host: &'a HostFacts| {
            Some(Pair { public: host.text(public)?, private: host.text(private)? })
        };
        ctx.control_planes().find_map(|node| on(node.host?))
    }

    fn announce(&self, plan: &mut PlanBuilder, nodes: &[Node]) {
        plan.foresee(
            Verb::Update,
            self.target(),
            "a new one is trusted, then used, and then the old one goes",
        );
        (self.announce)(plan, nodes);
    }

    /// Those that have joined, control planes first. One that is left out would be cut off.
    fn nodes<'a>(&self, ctx: &'a PlanContext) -> Result<Vec<Node<'a>>> {
        let (is_asked, word) = (matches!(ctx.goal, Goal::Rotate(_)), self.word);
        // `apply` starts one that is stopped before it comes to this.
        let is_away = |it: &&PlannedNode| {
            it.host.is_none() && (is_asked || ctx.observed.unreachable(it.name()).is_some())
        };
        if let Some(name) = ctx.staying().find(is_away).map(PlannedNode::name) {
            return Err(Error::refused(format!(
                "`rotate {word}` needs every node, and {name} cannot be reached"
            ))
            .hint("bring it back, or replace it or take it out of the file"));
        }
        let joined = ctx.nodes.iter().filter_map(Node::of);
        Ok(joined.filter(|it| it.host.has_joined() && join::reason(ctx, *it).is_none()).collect())
    }

    fn begin(&self, ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
        if self.key == Key::Ca {
            ca::check(ctx)?;
        }
        let nodes = self.nodes(ctx)?;
        let Some(leader) = Node::of(ctx.leader()) else { return Ok(()) };
        let saved = ctx.backup_first(plan, STAGE, "the rotation");
        self.announce(plan, &nodes);
        let mut script = Script::new();
        script.set("next", self.folder()).set("phase", self.phase);
        script.set("version", upgrade::version_held(ctx, leader)).text(include_str!("begin.sh"));
        plan.chain_for([self.target()], STAGE, &saved).on(leader.name()).job(
            "make a new one",
            Job::NextKey,
            script,
        );
        Ok(())
    }

    /// Takes the control planes that are due through a phase, one at a time. `script` finds the
    /// pair in `$public` and `$private`.
    fn on_control_planes<'a>(
        &self,
        (plan, turn): (&mut PlanBuilder, &mut Vec<StepId>),
        (title, pair): (&str, Pair),
        due: impl Iterator<Item = &'a Node<'a>>,
        script: impl Fn(Node) -> Script,
    ) {
        for node in due.filter(|node| node.is_control_plane()) {
            let mut whole = functions();
            whole.set("public", pair.public).set("private", pair.private).set("kept", KEPT_PKI);
            // Each gets a copy, so that the rotation outlives the one that began it.
            whole.run(["keep_pair", self.files[0], self.files[1]]).append(&script(*node));
            whole.text(r#"[ ! -d "$kept" ] || cp "$pki/ca.crt" "$kept""#).text(KEEP_PKI);
            whole.text(ASIDE).append(&step_aside::before_stop());
            whole.text("restart_kube_vip\nrestart_static_pods kube-apiserver kube-controller-manager kube-scheduler");
            *turn = plan
                .chain(STAGE, node.name(), turn)
                .job(title, Job::Rotate, whole)
                .await_api()
                .end();
        }
    }
}

fn functions() -> Script {
    Script::of(include_str!("functions.sh"))
}

/// Pods run on through it, but leave their Services until the new kubelet has probed them. So the
/// first goes alone, and the rest `maxUnavailable` at a time.
fn on_kubelets<'a>(
    (plan, turn): (&mut PlanBuilder, &mut Vec<StepId>),
    title: &str,
    due: impl DoubleEndedIterator<Item = &'a Node<'a>>,
    script: &Script,
) {
    let due = due.rev().collect_vec();
    let (first, rest) = due.split_at(due.len().min(1));
    let pools = rest.chunk_by(|a, b| a.spec.pool == b.spec.pool);
    let size = |node: &Node| node.pool.map_or(1, |pool| pool.max_unavailable.max(1) as usize);
    for batch in chain!(first.chunks(1), pools.flat_map(|pool| pool.chunks(size(pool[0])))) {
        let before = std::mem::take(turn);
        for node in batch {
            let mut steps = plan.chain(STAGE, node.name(), &before);
            steps.job(title, Job::Rotate, functions().append(script).clone());
            turn.extend(steps.step("wait for its pods", Op::AwaitPods).end());
        }
    }
}
