//! One cluster, and the rounds that it is put through.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use super::data::{self, Data};
use super::draw::{Operation, Round, Shape};
use super::faults::Faults;
use super::results::{CONVERGED, RECOVERED};
use super::run::{Ended, Run, TRANSCRIPT, note};
use super::site::Site;
use super::wanted::Wanted;
use super::writer::Writer;
use crate::{Journal, Lab, Ran};

/// For a command that loses a node as it works, and would wait minutes for it to return.
const PATIENCE: Duration = Duration::from_secs(60);
const APPLY: &str = "apply -y";
const BACKUP: &str = "soak.tar";
const RESTORE: &str = "restore soak.tar -y --allow-data-loss";
/// What the one who comes second is told.
const LEASE: &str = "is running `hullwright ";

pub struct Trial {
    site: Site,
    teammate: Option<Lab>,
    data: Data,
    pub writer: Writer,
    pub nodes: Vec<String>,
    /// The faults of this round that found nothing to strike.
    pub missed: Vec<Operation>,
}

impl Trial {
    pub fn new(program: &Path, shape: Shape, wanted: &Wanted) -> Self {
        let (site, (data, writer, nodes, missed)) =
            (Site::new(program, shape, wanted), Default::default());
        Self { teammate: site.teammate(), site, data, writer, nodes, missed }
    }

    pub fn build(&mut self, wanted: &Wanted) -> &'static str {
        self.site.describe(wanted);
        let built = self.run(APPLY).succeeds("the first `apply`");
        self.data = Data::begin(&self.site, self.site.keeper(wanted), wanted);
        self.writer = Writer::start(&self.site);
        self.check(wanted, &built);
        CONVERGED
    }

    pub fn play(&mut self, round: &Round) -> &'static str {
        let (mut within, mut before): (Vec<Operation>, Vec<_>) =
            round.operations.iter().partition(|operation| operation.moment().is_some());
        // The first two need a sound cluster. A node can be given a command only while it can be
        // reached, and be unplugged only while it is on.
        before.sort_by_key(|operation| match operation {
            Operation::DrainAndReboot(_) => 0,
            Operation::PartitionUntilEviction(_) => 1,
            Operation::SplitEtcd(..) => 2,
            Operation::Reboot(..) => 3,
            Operation::Partition(..) => 5,
            _ => 4,
        });
        within.sort_by_key(|operation| operation.moment().map(|at| at.line));
        let command = self.prepare(round);

        let journal = [Journal::Written, Journal::Unwritten][round.number as usize % 2];
        let mut faults = Faults::new(&self.site, &self.nodes, journal);
        self.missed = before.into_iter().filter(|it| !faults.strike(*it)).collect();
        self.site.describe(&round.wanted);
        let (ended, missed) = self.run_through(&command, &within, &mut faults);
        self.missed.extend(missed);
        // It may fail, but if it is acknowledged it must stay.
        if !faults.is_away(&self.data.node) && !faults.is_away(&self.nodes[0]) {
            let _ = self.data.write_file(&self.site);
        }
        let was_disturbed = faults.heal() || faults.late || ended.len() > 1;
        let refusals = ended.iter().filter(|it| !it.is_ok() && it.status.is_some());
        refusals.for_each(|refusal| faults.assert_named_by(refusal));

        let first = &ended[0];
        if command == RESTORE && !first.is_ok() {
            self.run(RESTORE).succeeds("`restore`, with every fault healed,");
        }
        if first.is_ok() && !was_disturbed && command == APPLY {
            self.check(&round.wanted, first);
        } else {
            self.recover(&round.wanted);
        }
        if first.is_ok() { CONVERGED } else { RECOVERED }
    }

    /// Does what needs a sound cluster, and gives the round's command.
    fn prepare(&self, round: &Round) -> String {
        let mut command = APPLY.to_owned();
        for operation in &round.operations {
            match operation {
                Operation::DrainAndReboot(victim) => {
                    let node = victim.among(&self.nodes);
                    self.run(&format!("reboot {node} -y")).succeeds("`reboot`");
                }
                Operation::Rotate(key) => command = format!("rotate {key} -y"),
                Operation::Restore => {
                    // A restore is meant to lose what came after its backup.
                    self.writer.pause(true);
                    let _ = fs::remove_file(self.site.home().join(BACKUP));
                    self.run(&format!("backup {BACKUP}")).succeeds("`backup`");
                    command = RESTORE.into();
                }
                _ => {}
            }
        }
        command
    }

    /// One `apply`, with no fault left, must put everything right.
    pub fn recover(&mut self, wanted: &Wanted) -> &'static str {
        self.site.describe(wanted);
        let applied = self.run(APPLY).succeeds("`apply`, with every fault healed,");
        self.check(wanted, &applied);
        CONVERGED
    }

    fn run(&self, line: &str) -> Ended {
        Run::start(&self.site, line).end()
    }

    fn check(&mut self, wanted: &Wanted, applied: &Ended) {
        self.writer.pause(false);
        if !applied.has_verified() {
            self.run("verify").succeeds("`verify`");
        }
        self.run("plan --exit-code").succeeds("the closing `plan --exit-code`");
        self.nodes = super::nodes::check(&self.site, wanted);
        self.data.check(&self.site);
        self.writer.check(&self.site);
    }

    /// Gives how the command ended, and then the teammate's, and the operations that missed.
    fn run_through(
        &self,
        command: &str,
        within: &[Operation],
        faults: &mut Faults<'_>,
    ) -> (Vec<Ended>, Vec<Operation>) {
        let is_of_run = |it: &Operation| {
            matches!(it, Operation::Kill(_) | Operation::DropSsh(_) | Operation::ApplyTwice(_))
        };
        let may_wait =
            !within.iter().all(is_of_run) || self.teammate.is_some() && !faults.causes.is_empty();
        let limit =
            if may_wait { format!(" --timeout {}s", PATIENCE.as_secs()) } else { "".into() };
        let (mut run, started) =
            (Run::start(&self.site, &format!("{command}{limit}")), Instant::now());
        let (mut second, mut missed) = (None, Vec::new());
        for &operation in within {
            let is_due = operation.moment().is_some_and(|moment| run.reaches(moment));
            let struck = match operation {
                _ if is_of_run(&operation) && !is_due => false,
                Operation::Kill(_) => {
                    run.kill();
                    true
                }
                Operation::DropSsh(_) => {
                    faults.causes.push("connection".into());
                    note(&self.site, "# drop SSH");
                    run.drop_ssh()
                }
                Operation::ApplyTwice(_) => {
                    let teammate = self.teammate.as_ref().expect("a teammate");
                    let [from, to] =
                        [&*self.site, teammate].map(|it| it.home().join("cluster.yaml"));
                    fs::copy(from, to).expect("the teammate's file");
                    faults.causes.push(LEASE.into());
                    note(&self.site, "# a teammate applies");
                    note(teammate, "\n# the teammate");
                    second = Some(Run::start(teammate, &format!("{APPLY}{limit}")));
                    true
                }
                _ => {
                    faults.late = true;
                    faults.strike(operation)
                }
            };
            missed.extend((!struck).then_some(operation));
        }
        let ended = Vec::from_iter([Some(run), second].into_iter().flatten().map(Run::end));
        faults.ran_out = may_wait && started.elapsed() > PATIENCE;
        if let ([first, second], false) = (&ended[..], faults.late) {
            let twice = Vec::from_iter(
                first.changes().into_iter().filter(|it| second.changes().contains(it)),
            );
            assert!(twice.is_empty(), "both made these changes: {twice:?}");
        }
        (ended, missed)
    }

    /// What has been said since this was last called.
    pub fn take_transcript(&self) -> String {
        let take = |lab: &Lab| {
            let path = lab.home().join(TRANSCRIPT);
            let transcript = fs::read_to_string(&path).unwrap_or_default();
            let _ = fs::remove_file(path);
            transcript
        };
        take(&self.site) + &self.teammate.as_ref().map(take).unwrap_or_default()
    }

    pub fn keep_evidence(&self, folder: &Path) {
        let lab = &self.site;
        fs::create_dir_all(folder).expect("a folder for the evidence");
        let mut copy = lab.inside("cp");
        Ran::of(copy.args(["-r", "cluster.yaml", "state/clusters"]).arg(folder));
        let keep = |name: &str, text: String| {
            fs::write(folder.join(name), text).expect("the evidence");
        };
        let all = "--request-timeout=10s get nodes,pods,persistentvolumes,events -A -o wide";
        let objects = Ran::of(&mut data::kubectl(lab, all));
        keep("objects.txt", objects.stdout + &objects.stderr);
        let logs = "journalctl --no-pager -o short-precise -n 3000; tail -n 80 /var/log/hullwright/* /var/log/pods/*/*/*";
        for node in lab.machines().into_iter().map(|machine| machine.name) {
            keep(&format!("{node}.txt"), lab.try_on(&node, logs).unwrap_or_else(|said| said));
        }
    }
}
