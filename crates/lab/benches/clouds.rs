//! How the calls and the time of making a cloud's resources grow with the number of machines,
//! against stand-ins with injected latency and the documented rate limits.

use std::time::Instant;

use hullwright_lab::cloud::{Account, Call, Conditions, Simulation};
use serde_json::json;

const LATENCY_MS: u32 = 100;

fn most_at_once(calls: &[Call]) -> usize {
    let changes = || calls.iter().filter(|call| call.mutates);
    let during =
        |call: &Call| changes().filter(|it| it.start <= call.start && call.start < it.end).count();
    changes().map(during).max().unwrap_or(0)
}

fn main() {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let sizes: Vec<usize> = words.iter().filter_map(|word| word.parse().ok()).collect();
    let sizes = if sizes.is_empty() { vec![3, 50, 500] } else { sizes };
    println!(
        "| cloud | machines | calls | a machine | throttled | changes at once | time, against the fewest | calls of a plan |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for account in [Account::aws(&["machines"]), Account::azure()].map(Account::grown) {
        let mut first = None;
        for &machines in &sizes {
            account.reset();
            account.set(Conditions {
                latency_ms: LATENCY_MS,
                rate_limits: true,
                slowness: 1,
                ..Conditions::default()
            });
            let mut cluster =
                Simulation::new(env!("CARGO_BIN_EXE_simulate"), &account, "0123456789abcdef");
            cluster.workers("worker", machines - 1, json!({"publicAddress": false}));

            let started = Instant::now();
            cluster.run("apply").exits(0);
            let (seconds, calls) = (started.elapsed().as_secs_f64(), account.calls());
            account.clear_calls();
            assert_eq!(cluster.run("plan").exits(0).stdout, "");
            println!(
                "| {} | {machines} | {} | {:.1} | {} | {} | {:.1} ({seconds:.0} s) | {} |",
                account.provider,
                calls.len(),
                calls.len() as f64 / machines as f64,
                calls.iter().filter(|call| matches!(call.status, 429 | 503)).count(),
                most_at_once(&calls),
                seconds / *first.get_or_insert(seconds),
                account.calls().len(),
            );
        }
    }
}
