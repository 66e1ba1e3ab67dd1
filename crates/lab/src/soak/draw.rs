//! What a seed has in store. It depends on nothing that a cluster does, so a seed replays.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use fastrand::Rng;

use super::wanted::Wanted;

const WORKERS: RangeInclusive<u32> = 1..=3;
/// How many operations a round has, each as likely as the others.
const ROUND_SIZES: [usize; 5] = [2, 4, 5, 5, 6];
/// On hosts, one round in this many has long work in it.
const LONG_WORK_EVERY: u32 = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// One control plane, on the `local` provider.
    Local,
    /// Three control planes behind a virtual IP, over SSH, on disks that can lose power.
    Hosts,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Split {
    /// One control plane from the other two.
    One(Victim),
    /// Each from the others, so that there is no quorum.
    All,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    Label,
    File,
    Sysctl,
    Kubelet,
}

/// A place among the nodes in order of name, which wraps around. The control planes are first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Victim(usize);

/// A point in the round's command: a little after a line of its progress, or as it starts to verify.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Moment {
    pub line: usize,
    pub delay: Duration,
}

/// With no moment, a fault strikes just before the command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Scale(u32),
    Configure(Setting),
    /// By `hullwright reboot`.
    DrainAndReboot(Victim),
    Reboot(Victim, Option<Moment>),
    CutPower(Victim, Option<Moment>),
    Partition(Victim, Option<Moment>),
    Kill(Moment),
    DropSsh(Moment),
    DeleteState,
    Upgrade,
    /// The command is `rotate` of this key, in place of `apply`.
    Rotate(&'static str),
    /// A backup is taken first, and the command is `restore`.
    Restore,
    CutAllPower(Option<Moment>),
    PartitionUntilEviction(Victim),
    SplitEtcd(Split, Option<Moment>),
    FillDisk(Victim, Option<Moment>),
    /// A teammate applies the same file.
    ApplyTwice(Moment),
}

/// Operations that overlap, and that one `apply` must then put right.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Round {
    pub number: u32,
    pub operations: Vec<Operation>,
    pub wanted: Wanted,
}

pub struct Rounds {
    rng: Rng,
    shape: Shape,
    /// Each is done before any comes again.
    long_work: Vec<Operation>,
    number: u32,
    pub wanted: Wanted,
}

impl Victim {
    pub fn among(self, nodes: &[String]) -> &str {
        &nodes[self.0 % nodes.len()]
    }
}

impl Operation {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Scale(_) => "scale",
            Self::Configure(_) => "change config",
            Self::DrainAndReboot(_) | Self::Reboot(..) => "reboot",
            Self::CutPower(..) => "cut power",
            Self::Partition(..) => "partition",
            Self::Kill(_) => "kill hullwright",
            Self::DropSsh(_) => "drop SSH",
            Self::DeleteState => "delete state",
            Self::Upgrade => "upgrade",
            Self::Rotate(_) => "rotate",
            Self::Restore => "backup and restore",
            Self::CutAllPower(_) => "cut all power",
            Self::PartitionUntilEviction(_) => "partition until eviction",
            Self::SplitEtcd(..) => "split etcd",
            Self::FillDisk(..) => "fill a disk",
            Self::ApplyTwice(_) => "apply twice at once",
        }
    }

    pub fn moment(self) -> Option<Moment> {
        match self {
            Self::Reboot(_, at) | Self::CutPower(_, at) | Self::Partition(_, at) => at,
            Self::CutAllPower(at) | Self::SplitEtcd(_, at) | Self::FillDisk(_, at) => at,
            Self::Kill(at) | Self::DropSsh(at) | Self::ApplyTwice(at) => Some(at),
            _ => None,
        }
    }

    pub fn victim(self) -> Option<Victim> {
        match self {
            Self::DrainAndReboot(node)
            | Self::Reboot(node, _)
            | Self::CutPower(node, _)
            | Self::Partition(node, _)
            | Self::PartitionUntilEviction(node)
            | Self::FillDisk(node, _) => Some(node),
            _ => None,
        }
    }

    fn is_work(self) -> bool {
        matches!(
            self,
            Self::Scale(_) | Self::Configure(_) | Self::Upgrade | Self::Rotate(_) | Self::Restore
        )
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scale(count) => write!(out, "scale to {count}")?,
            Self::Configure(setting) => write!(out, "change config: {setting:?}")?,
            Self::DrainAndReboot(_) => write!(out, "drain and reboot")?,
            Self::Rotate(key) => write!(out, "rotate {key}")?,
            Self::SplitEtcd(Split::All, _) => write!(out, "split etcd in three")?,
            _ => write!(out, "{}", self.kind())?,
        }
        self.moment().map_or(Ok(()), |at| write!(out, ", {:?} after line {}", at.delay, at.line))
    }
}

impl Shape {
    pub fn of(seed: u64) -> Self {
        if seed.is_multiple_of(4) { Self::Local } else { Self::Hosts }
    }
}

impl Rounds {
    pub fn of(seed: u64, shape: Shape) -> Self {
        let wanted =
            Wanted { workers: 2, is_before_upgrade: shape == Shape::Hosts, ..Wanted::default() };
        Self { rng: Rng::with_seed(seed), shape, long_work: Vec::new(), number: 0, wanted }
    }

    fn long_work(&mut self) -> Option<Operation> {
        if self.shape == Shape::Local || self.number % LONG_WORK_EVERY != 2 {
            return None;
        }
        if self.long_work.is_empty() {
            let keys = ["encryption-key", "service-account-key", "ca"];
            self.long_work
                .extend(keys.map(Operation::Rotate).into_iter().chain([Operation::Restore]));
            self.rng.shuffle(&mut self.long_work);
            self.long_work.extend(self.wanted.is_before_upgrade.then_some(Operation::Upgrade));
        }
        self.long_work.pop()
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.u32(..choices.len() as u32) as usize]
    }

    fn operation(&mut self, is_in_long_work: bool) -> Operation {
        use Setting::{File, Kubelet, Label, Sysctl};
        // Sixty, so that each node is as likely as the others however many there are.
        let node = Victim(self.rng.u32(..60) as usize);
        let delay = Duration::from_millis(self.rng.u64(..600));
        let lines = if is_in_long_work { 18 } else { 6 };
        let moment = Moment { line: self.rng.u32(1..=lines) as usize, delay };
        let maybe = (is_in_long_work || self.rng.bool()).then_some(moment);
        let split = self.pick(&[Split::One(node), Split::One(node), Split::All]);
        let counts = Vec::from_iter(WORKERS.filter(|count| *count != self.wanted.workers));
        let mut choices = vec![
            Operation::Scale(self.pick(&counts)),
            // The last two are watched on each node for a quarter of a minute.
            Operation::Configure(
                self.pick(&[Label, Label, Label, File, File, File, Sysctl, Kubelet]),
            ),
            self.pick(&[
                Operation::DrainAndReboot(node),
                Operation::Reboot(node, maybe),
                Operation::Reboot(node, maybe),
            ]),
            Operation::CutPower(node, maybe),
            Operation::Partition(node, maybe),
            Operation::Kill(moment),
            Operation::DropSsh(moment),
            Operation::DeleteState,
        ];
        if self.shape == Shape::Hosts {
            choices.extend([
                self.pick(&[
                    Operation::CutAllPower(maybe),
                    Operation::PartitionUntilEviction(node),
                ]),
                Operation::SplitEtcd(split, maybe),
                Operation::FillDisk(node, maybe),
                Operation::ApplyTwice(Moment { line: moment.line - 1, delay }),
            ]);
        }
        self.pick(&choices)
    }

    fn edit(&mut self, operation: Operation) {
        let wanted = &mut self.wanted;
        let setting = match operation {
            Operation::Scale(count) => return wanted.workers = count,
            Operation::Upgrade => return wanted.is_before_upgrade = false,
            Operation::Configure(Setting::Label) => &mut wanted.label,
            Operation::Configure(Setting::File) => &mut wanted.file,
            Operation::Configure(Setting::Sysctl) => &mut wanted.sysctl,
            Operation::Configure(Setting::Kubelet) => &mut wanted.kubelet,
            _ => return,
        };
        *setting = if *setting != 0 && self.rng.bool() { 0 } else { self.number };
    }
}

/// No kind comes twice, and what strikes within a command needs one that has work to do.
fn is_sound(operations: &[Operation]) -> bool {
    let count = |kind| operations.iter().filter(|it| it.kind() == kind).count();
    operations.iter().all(|it| count(it.kind()) == 1)
        && (operations.iter().any(|it| it.is_work())
            || operations.iter().all(|it| it.moment().is_none()))
}

impl Iterator for Rounds {
    type Item = Round;

    fn next(&mut self) -> Option<Round> {
        self.number += 1;
        let size = self.pick(&ROUND_SIZES);
        let long = self.long_work();
        let draw = || {
            let others = std::iter::repeat_with(|| self.operation(long.is_some()));
            Vec::from_iter(long.into_iter().chain(others).take(size))
        };
        let operations = std::iter::repeat_with(draw).find(|operations| is_sound(operations))?;
        operations.iter().for_each(|operation| self.edit(*operation));
        Some(Round { number: self.number, operations, wanted: self.wanted })
    }
}
