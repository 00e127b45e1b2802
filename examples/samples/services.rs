//! Which services of a web shop call which. Each team's services mostly call each other, all lean
//! on a few shared ones, and nine from four teams have grown into one knot.

use std::collections::BTreeSet;

use fastrand::Rng;

const TEAMS: [(&str, &str); 9] = [
    (
        "account",
        "api login signup sessions tokens profile addresses consent roles recovery devices audit",
    ),
    (
        "catalog",
        "api products variants brands categories prices importer feeds reviews ratings bundles sizes translations",
    ),
    ("search", "api query ranking indexer suggest spelling synonyms facets vectors crawler trends"),
    (
        "order",
        "api cart checkout coupons totals history returns status drafts gifts limits archive",
    ),
    (
        "billing",
        "api payments cards wallets invoices refunds tax ledger fraud payouts rates disputes reminders",
    ),
    (
        "stock",
        "api levels reservations suppliers forecast counts transfers picking packing shelves",
    ),
    (
        "shipping",
        "api quotes labels carriers tracking customs routes slots lockers manifests zones",
    ),
    ("media", "api uploads resizer video thumbnails storage moderation cdn captions"),
    (
        "insight",
        "api events funnels reports exports cohorts experiments dashboards warehouse alerts",
    ),
];
const SHARED: [&str; 5] = ["postgres", "redis", "kafka", "config", "mailer"];
const KNOT: &str = "order-cart order-checkout order-totals order-coupons billing-payments billing-tax \
    billing-fraud stock-reservations shipping-quotes";
const CALLS_BETWEEN_TEAMS: usize = 24;

/// As CSV, with each pair of services once.
pub fn calls() -> String {
    let mut random = Rng::with_seed(7);
    let teams = TEAMS
        .map(|(team, parts)| Vec::from_iter(parts.split(' ').map(|part| format!("{team}-{part}"))));
    let mut calls: Vec<(&str, &str)> = Vec::new();
    for team in &teams {
        calls.push(("gateway", &team[0]));
        for (index, service) in team.iter().enumerate() {
            // The earlier services of a team are its more central ones.
            for (rank, caller) in team[..index].iter().enumerate() {
                if rank + 1 == index || random.f32() < 0.8 - 0.06 * rank as f32 {
                    calls.push((caller, service));
                }
            }
            if random.f32() < 0.3 {
                calls.push((service, SHARED[random.usize(..SHARED.len())]));
            }
        }
    }
    for _ in 0..CALLS_BETWEEN_TEAMS {
        let [own, other] = [(); 2].map(|()| &teams[random.usize(..teams.len())]);
        calls.push((&own[random.usize(1..own.len())], &other[0]));
    }
    let knot = Vec::from_iter(KNOT.split(' '));
    for (index, caller) in knot.iter().enumerate() {
        calls.extend(knot[index + 1..].iter().map(|callee| (*caller, *callee)));
    }
    let mut seen = BTreeSet::new();
    calls.retain(|&(a, b)| seen.insert((a.min(b), a.max(b))));
    calls.sort_unstable();
    calls.iter().fold("source,target\n".to_owned(), |csv, (a, b)| format!("{csv}{a},{b}\n"))
}
