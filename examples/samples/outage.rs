//! An hour of a web shop's log. A changed setting leaves one of its four hosts with too few database
//! connections, and that host's requests time out until it is restarted. One line tells of the change.

use std::ops::Range;

use fastrand::Rng;

/// Times are in milliseconds from 09:00.
const SECOND: u32 = 1000;
const MINUTE: u32 = 60 * SECOND;
const HOUR: u32 = 60 * MINUTE;
const OUTAGE: Range<u32> = 37 * MINUTE + 4 * SECOND..46 * MINUTE + 20 * SECOND;
const POOL_TIMEOUT: u32 = 5 * SECOND;
const HOSTS: [&str; 4] = ["web-1", "web-2", "web-3", "web-4"];
const FAILING_HOST: &str = "web-3";

struct Route {
    method: &'static str,
    path: &'static str,
    /// Of 100 requests.
    share: usize,
    usual_ms: f32,
    /// The method that asks the database, if one does.
    handler: Option<&'static str>,
}

#[rustfmt::skip]
const ROUTES: [Route; 8] = [
    Route { method: "GET", path: "/", share: 10, usual_ms: 9.0, handler: None },
    Route { method: "GET", path: "/static/app.js", share: 8, usual_ms: 3.0, handler: None },
    Route { method: "GET", path: "/api/search", share: 17, usual_ms: 70.0, handler: None },
    Route { method: "GET", path: "/api/products", share: 25, usual_ms: 28.0, handler: Some("catalog.Products.list(Products.java:64)") },
    Route { method: "POST", path: "/api/cart", share: 17, usual_ms: 36.0, handler: Some("order.Cart.add(Cart.java:112)") },
    Route { method: "GET", path: "/api/orders", share: 8, usual_ms: 45.0, handler: Some("order.History.load(History.java:41)") },
    Route { method: "POST", path: "/api/login", share: 7, usual_ms: 110.0, handler: Some("account.Login.check(Login.java:58)") },
    Route { method: "POST", path: "/api/checkout", share: 8, usual_ms: 320.0, handler: Some("order.Checkout.place(Checkout.java:203)") },
];

/// What happens once: its time, level, host, part and message. The first is the cause.
#[rustfmt::skip]
const EVENTS: [(u32, &str, &str, &str, &str); 8] = [
    (OUTAGE.start - 1730, "INFO", FAILING_HOST, "config", "database pool resized by a live reload of the settings old=40 new=4"),
    (4 * MINUTE + 11_208, "INFO", "web-1", "tls", "certificate renewed domain=shop.example.com valid_days=90"),
    (18 * MINUTE + 52_774, "INFO", "web-4", "search", "index rebuilt products=18342 duration_ms=41877"),
    (25 * MINUTE + 7_391, "WARN", "web-2", "disk", "volume is filling up mount=/var/log used_percent=81"),
    (OUTAGE.end - 2 * SECOND, "WARN", FAILING_HOST, "main", "shutting down on request signal=SIGTERM"),
    (OUTAGE.end + 3_412, "INFO", FAILING_HOST, "db", "connection pool opened size=40"),
    (OUTAGE.end + 4_096, "INFO", FAILING_HOST, "main", "listening version=4.18.2 port=8443"),
    (55 * MINUTE + 30_615, "INFO", "web-2", "jobs", "price feed imported rows=5120 duration_ms=2264"),
];

struct Log {
    random: Rng,
    /// Each with its time. A stack trace is part of its entry.
    entries: Vec<(u32, String)>,
}

pub fn log() -> String {
    let mut log = Log { random: Rng::with_seed(1), entries: Vec::new() };
    for (time, level, host, part, message) in EVENTS {
        log.write(time, level, host, part, message);
    }
    let mut time = 0;
    while time < HOUR - 2 * POOL_TIMEOUT {
        log.request(time);
        // The shop gets busier as the morning goes on.
        time += log.random.u32(..5200 - time / 2000);
    }
    HOSTS.into_iter().for_each(|host| log.housekeeping(host));
    log.entries.sort();
    log.entries.into_iter().map(|(_, entry)| entry).collect()
}

fn is_failing(host: &str, time: u32) -> bool {
    host == FAILING_HOST && OUTAGE.contains(&time)
}

fn is_restarting(host: &str, time: u32) -> bool {
    host == FAILING_HOST && (OUTAGE.end - 2 * SECOND..OUTAGE.end + 5 * SECOND).contains(&time)
}

impl Log {
    fn write(&mut self, time: u32, level: &str, host: &str, part: &str, message: &str) {
        let (minute, second, millis) = (time / MINUTE, time / SECOND % 60, time % SECOND);
        let stamp = format!("2026-03-12T09:{minute:02}:{second:02}.{millis:03}Z");
        let (first_line, trace) = message.split_at(message.find('\n').unwrap_or(message.len()));
        self.entries
            .push((time, format!("{stamp} {level:5} [{part}] {first_line} host={host}{trace}\n")));
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.random.u32(..times) == 0
    }

    fn request(&mut self, mut time: u32) {
        let shares = ROUTES.iter().flat_map(|route| std::iter::repeat_n(route, route.share));
        let route = Vec::from_iter(shares)[self.random.usize(..100)];
        let host = HOSTS[self.random.usize(..HOSTS.len())];
        let client =
            format!("203.0.113.{}", 1 + self.random.u32(..250) * self.random.u32(1..250) / 250);
        // Customers try again, and stay with their host.
        for _ in 0..self.random.u32(2..=4) {
            if is_restarting(host, time) || is_restarting(host, time + POOL_TIMEOUT) {
                return;
            }
            let (status, duration) = match route.handler {
                Some(handler) if is_failing(host, time) => self.wait_for_connection(time, handler),
                _ => self.serve(time, host, route),
            };
            let (level, outcome) =
                if status >= 500 { ("ERROR", "failed") } else { ("INFO", "served") };
            let Route { method, path, .. } = route;
            let fields = format!(
                "method={method} path={path} status={status} duration_ms={duration} client={client}"
            );
            self.write(
                time + duration,
                level,
                host,
                "http",
                &format!("request {outcome} {fields}"),
            );
            if status < 500 {
                return;
            }
            time += duration + self.random.u32(1500..6000);
        }
    }

    /// The status and the duration of a request on an ordinary day.
    fn serve(&mut self, time: u32, host: &str, route: &Route) -> (u32, u32) {
        let duration = (route.usual_ms * (0.6 + 0.4 / (0.08 + self.random.f32()))) as u32;
        let (done, customer) = (time + duration - 1, self.random.u32(10_000..60_000));
        let (status, level, part, message) = match route.path {
            "/api/checkout" if self.one_in(9) => (
                402,
                "WARN",
                "billing",
                format!("payment refused by the bank customer={customer} code=51"),
            ),
            "/api/checkout" => {
                let total = self.random.u32(900..24_000);
                let total = format!("{}.{:02}", total / 100, total % 100);
                (201, "INFO", "order", format!("order placed customer={customer} total={total}"))
            }
            "/api/login" if self.one_in(6) => {
                (401, "WARN", "account", format!("wrong password customer={customer}"))
            }
            "/api/login" => (200, "INFO", "account", format!("signed in customer={customer}")),
            "/api/products" if self.one_in(7) => (
                200,
                "DEBUG",
                "cache",
                format!("cache miss key=products:{}", self.random.u32(1..400)),
            ),
            "/api/search" if self.one_in(70) => {
                (502, "ERROR", "search", "connection refused peer=10.0.4.17:9200".into())
            }
            "/api/search" if duration > 280 => {
                (200, "WARN", "search", format!("slow query duration_ms={}", duration - 3))
            }
            "/static/app.js" if self.random.bool() => return (304, duration),
            _ => return (if self.one_in(90) { 404 } else { 200 }, duration),
        };
        self.write(done, level, host, part, &message);
        (status, duration)
    }

    /// The same on the failing host, where most requests wait in vain.
    fn wait_for_connection(&mut self, time: u32, handler: &str) -> (u32, u32) {
        if self.one_in(5) {
            let waited = self.random.u32(900..POOL_TIMEOUT);
            let message = format!("waited long for a connection waited_ms={waited}");
            self.write(time + waited, "WARN", FAILING_HOST, "db", &message);
            return (200, waited + self.random.u32(20..90));
        }
        let waiting = 3 + (time - OUTAGE.start) / (15 * SECOND) + self.random.u32(..6);
        let mut message = format!("timeout while waiting for a connection waiting={waiting}");
        if self.one_in(12) {
            message += &format!(
                "\njava.sql.SQLTransientConnectionException: no connection is available after {POOL_TIMEOUT} ms\
                 \n\tat shop.db.Pool.acquire(Pool.java:187)\
                 \n\tat shop.db.Transaction.begin(Transaction.java:52)\
                 \n\tat shop.{handler}\
                 \n\tat shop.http.Router.dispatch(Router.java:96)\
                 \n\tat java.base/java.lang.Thread.run(Thread.java:1583)"
            );
        }
        self.write(time + POOL_TIMEOUT, "ERROR", FAILING_HOST, "db", &message);
        (503, POOL_TIMEOUT + self.random.u32(1..9))
    }

    fn housekeeping(&mut self, host: &str) {
        let first = self.random.u32(..MINUTE);
        for (turn, time) in (first..HOUR).step_by(MINUTE as usize).enumerate() {
            let (level, message) = match is_failing(host, time) {
                true => ("WARN", "health check failed check=database"),
                false => ("DEBUG", "health check passed"),
            };
            self.write(time, level, host, "health", message);
            if turn % 10 == 3 {
                let message = format!("expired sessions removed count={}", self.random.u32(4..70));
                self.write(time + 250, "INFO", host, "jobs", &message);
            }
        }
    }
}
