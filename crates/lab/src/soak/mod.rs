//! The soak: seeded rounds of changes and faults on a real cluster. See `docs/soak.md`.

mod data;
mod draw;
mod faults;
mod nodes;
mod results;
mod run;
mod site;
mod trial;
mod wanted;
mod writer;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Instant;

use draw::{Round, Rounds, Shape};
use results::{FAILED, Line, MISSED, Results};
use trial::Trial;

pub struct Soak {
    pub program: PathBuf,
    pub seeds: Vec<u64>,
    /// For each seed. The round that reaches it is played to its end.
    pub operations: usize,
    /// For the results, which a later soak carries on from, transcripts, and evidence of failures.
    pub folder: PathBuf,
}

/// One seed, on a cluster of its own.
struct Sitting<'a> {
    soak: &'a Soak,
    seed: u64,
    trial: Trial,
    round: u32,
    failures: &'a mut usize,
}

impl Soak {
    /// Gives the number of failures.
    pub fn run(&self) -> usize {
        std::fs::create_dir_all(&self.folder).expect("a folder for the results");
        let mut failures = 0;
        self.seeds.iter().for_each(|seed| self.run_seed(*seed, &mut failures));
        println!("\n{}", self.results().table());
        failures
    }

    fn results(&self) -> Results {
        Results(self.folder.join("results.tsv"))
    }

    fn run_seed(&self, seed: u64, failures: &mut usize) {
        let is_done = || self.results().progress(seed).1 >= self.operations;
        if is_done() {
            return;
        }
        let (round, mut rounds) =
            (self.results().progress(seed).0, Rounds::of(seed, Shape::of(seed)));
        let mut index: usize =
            rounds.by_ref().take(round as usize).map(|it| it.operations.len()).sum();
        let trial = Trial::new(&self.program, Shape::of(seed), &rounds.wanted);
        let mut sitting = Sitting { soak: self, seed, trial, round, failures };
        let mut is_sound = sitting.undrawn("build", |trial| trial.build(&rounds.wanted));
        while is_sound && !is_done() {
            let round = rounds.next().expect("rounds without end");
            is_sound = sitting.play(&round, index)
                || sitting.undrawn("retry", |trial| trial.recover(&rounds.wanted));
            index += round.operations.len();
        }
        println!("Seed {seed}: {} writes were acknowledged", sitting.trial.writer.acknowledged());
    }
}

impl Sitting<'_> {
    fn play(&mut self, round: &Round, earlier: usize) -> bool {
        self.round = round.number;
        let nodes = self.trial.nodes.clone();
        let last = earlier + round.operations.len();
        let (outcome, seconds) = self.attempt("round", |trial| trial.play(round));
        for (index, operation) in (earlier + 1..).zip(&round.operations) {
            let node = operation.victim().map(|victim| format!(" ({})", victim.among(&nodes)));
            self.soak.results().append(&Line {
                seed: self.seed,
                index,
                round: round.number,
                operation: operation.kind(),
                outcome: if self.trial.missed.contains(operation) { MISSED } else { outcome },
                seconds,
                detail: &format!("{operation}{}", node.unwrap_or_default()),
            });
        }
        if outcome == FAILED {
            println!("To replay it: scripts/soak --into \"$(mktemp -d)\" {last} {}", self.seed);
        }
        outcome != FAILED
    }

    fn undrawn(&mut self, operation: &str, work: impl FnOnce(&mut Trial) -> &'static str) -> bool {
        let (outcome, seconds) = self.attempt(operation, work);
        let (seed, round) = (self.seed, self.round);
        let line = Line { seed, index: 0, round, operation, outcome, seconds, detail: "-" };
        self.soak.results().append(&line);
        outcome != FAILED
    }

    fn attempt(
        &mut self,
        what: &str,
        work: impl FnOnce(&mut Trial) -> &'static str,
    ) -> (&'static str, f32) {
        let started = Instant::now();
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&mut self.trial)));
        let seconds = started.elapsed().as_secs_f32();
        let folder = self.soak.folder.join(format!("{}-{}-{what}", self.seed, self.round));
        std::fs::write(folder.with_extension("txt"), self.trial.take_transcript())
            .expect("a copy of the transcript");
        let outcome = outcome.unwrap_or_else(|_| {
            *self.failures += 1;
            self.trial.keep_evidence(&folder);
            println!("Seed {} failed in round {}; see {}", self.seed, self.round, folder.display());
            FAILED
        });
        (outcome, seconds)
    }
}
