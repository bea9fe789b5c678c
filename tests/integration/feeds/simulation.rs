//! A feed that changes, fails and is slow at random, beside a CalDAV account, over days and restarts.
//!
//! Each answer is judged from a ledger of what the feed's server has sent. `CALDAV_MCP_SEEDS` widens
//! the search.

use super::*;
use crate::loopback::web_page;
use fastrand::Rng;
use std::collections::BTreeSet;

const DEFAULT_SEEDS: u64 = 20;
const STEPS: usize = 60;
const DAY: i64 = 24 * HOUR;

/// How the feed's server behaves.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Health {
    Good,
    Throttling,
    Failing,
    Unreachable,
    LoginPage,
    CutShort,
}

/// One reply of the feed's server.
#[derive(Debug)]
struct Delivery {
    at: i64,
    health: Health,
    version: usize,
}

struct Publisher {
    health: Health,
    /// Version N has one event, with the title N, that begins N minutes after 09:00.
    version: usize,
    has_etags: bool,
    keeps_uids: bool,
    ledger: Vec<Delivery>,
}

impl Publisher {
    fn respond(&mut self, request: &Request, now: Timestamp) -> Result<Response, Failure> {
        let Self {
            health, version, ..
        } = *self;
        self.ledger.push(Delivery {
            at: now.0,
            health,
            version,
        });
        let uid = if self.keeps_uids { 0 } else { version };
        let text = calendar(&event(&format!(
            "UID:{uid}\nSUMMARY:{version}\nDTSTART:20270105T09{version:02}00Z\nDURATION:PT1H"
        )));
        let etag = format!("\"{version}\"");
        let whole = Response::new(200).with_body(&*text);
        Ok(match health {
            Health::Good if request.header("if-none-match") == Some(&etag) => Response::new(304),
            Health::Good if self.has_etags => whole.with_header("etag", etag),
            Health::Good => whole,
            Health::Throttling => Response::new(429),
            Health::Failing => Response::new(500),
            Health::Unreachable => return Err(Failure::Unreachable),
            Health::LoginPage => web_page(200, "Sign in").with_header("etag", etag),
            Health::CutShort => whole
                .with_body(&text[..text.len() - 20])
                .with_header("etag", etag),
        })
    }
}

struct Simulation {
    user: Subscriber,
    publisher: Rc<RefCell<Publisher>>,
    rng: Rng,
    /// How long the ledger was when this process began.
    ledger_at_start: usize,
    /// The ids that listings have given, each with the title that it had.
    ids: Vec<(Value, Value)>,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let publisher = Rc::new(RefCell::new(Publisher {
            health: Health::Good,
            version: 0,
            has_etags: rng.bool(),
            keeps_uids: rng.bool(),
            ledger: Vec::new(),
        }));
        let (mut user, server) = (Subscriber::new(Response::new(500)), Rc::clone(&publisher));
        user.session.intercept(move |dav, request| {
            if is_for_a_feed(request) {
                server.borrow_mut().respond(request, dav.now)
            } else {
                Ok(dav.respond(request))
            }
        });
        Self {
            user,
            publisher,
            rng,
            ledger_at_start: 0,
            ids: Vec::new(),
        }
    }

    /// Lets time pass, and perhaps changes the feed, its health or the process.
    fn disturb(&mut self) {
        use Health::*;
        let pause = self
            .rng
            .choice([0, 20_000, 5 * MINUTE, 16 * MINUTE, 2 * HOUR, 13 * HOUR]);
        self.user.session.advance(pause.unwrap());
        let mut publisher = self.publisher.borrow_mut();
        match self.rng.u32(..10) {
            0..3 => publisher.version += 1,
            3 => publisher.health = Good,
            4 => {
                let faults = [Throttling, Failing, Unreachable, LoginPage, CutShort];
                publisher.health = self.rng.choice(faults).unwrap();
            }
            5 => {
                self.user.session.feed_delay =
                    self.rng.choice([0, 0, 5_000, 12_000, 90_000]).unwrap()
            }
            6 => {
                // Without this, the process is killed.
                if self.rng.bool() {
                    self.user.session.feed(Input::Closed);
                }
                self.user.session.restart().unwrap();
                self.ledger_at_start = publisher.ledger.len();
            }
            _ => {}
        }
    }

    /// Asks for free time, checks the answer, and says which kind of answer it was.
    fn check_free_time(&mut self, context: &str) -> &'static str {
        let began = self.user.session.now().0;
        let result = self.user.free_busy();
        let (now, publisher) = (self.user.session.now().0, self.publisher.borrow());
        let context = format!("{context} at {now}: {result} after {:?}", publisher.ledger);
        assert!(now - began <= 15_000, "it took too long, {context}");
        let starts = column(&result["busy"], "start");
        assert_eq!(starts[0], "2027-01-05T08:00:00Z", "{context}");
        let offers_time = result["free"].is_array();
        assert_eq!(offers_time, result["incomplete"].is_null(), "{context}");

        let of_this_process = &publisher.ledger[self.ledger_at_start..];
        let latest_good = of_this_process
            .iter()
            .rfind(|one| one.health == Health::Good);
        let Some(start) = starts.get(1) else {
            assert!(!offers_time && latest_good.is_none(), "{context}");
            return "no copy";
        };
        let shown: usize = start[14..16].parse().unwrap();
        let has_it = |one: &&Delivery| one.health == Health::Good && one.version == shown;
        let age = began - publisher.ledger.iter().rfind(has_it).expect(&context).at;
        let is_garbled =
            |one: &Delivery| matches!(one.health, Health::LoginPage | Health::CutShort);
        let mut since_good = of_this_process
            .iter()
            .rev()
            .take_while(|one| one.health != Health::Good);
        let is_discredited = since_good.any(is_garbled);

        assert!(!offers_time || (age <= DAY && !is_discredited), "{context}");
        if let Some(latest) = latest_good {
            assert_eq!(shown, latest.version, "{context}");
            assert!(
                offers_time || now - latest.at > DAY || is_discredited,
                "{context}"
            );
        }
        if !notes(&result).contains(" ago") {
            assert!(age < 15 * MINUTE && offers_time, "{context}");
            return "fresh";
        }
        match (offers_time, is_discredited) {
            (true, _) => "stale",
            (false, true) => "discredited",
            (false, false) => "too old",
        }
    }

    /// Where each version has new UIDs, an id gives the event that it was given for, or none.
    fn check_ids(&mut self, context: &str) {
        if let Some(event) = self.user.list()["events"].get(1) {
            self.ids
                .push((event["id"].clone(), event["summary"].clone()));
        }
        if let Some((id, title)) = self.rng.choice(&self.ids)
            && let Ok(found) = self.user.session.call("get_event", json!({"id": id}))
            && !self.publisher.borrow().keeps_uids
        {
            assert_eq!(&found["event"]["summary"], title, "{context}");
        }
    }

    /// One process leaves the server alone after a good reply and after a 429.
    fn check_restraint(&self, context: &str) {
        let ledger = &self.publisher.borrow().ledger[self.ledger_at_start..];
        if let [.., earlier, later] = ledger {
            let pause = match earlier.health {
                Health::Good => 15 * MINUTE,
                Health::Throttling => MINUTE,
                _ => 10_000,
            };
            assert!(later.at - earlier.at >= pause, "{context}: {ledger:?}");
        }
    }
}

#[test]
fn no_free_time_rests_on_a_copy_that_cannot_be_trusted() {
    let seeds = std::env::var("CALDAV_MCP_SEEDS").map_or(DEFAULT_SEEDS, |it| it.parse().unwrap());
    let mut seen = BTreeSet::new();
    for seed in 0..seeds.max(DEFAULT_SEEDS) {
        let mut simulation = Simulation::new(seed);
        for step in 0..STEPS {
            let context = format!("seed {seed}, step {step}");
            simulation.disturb();
            if simulation.rng.u32(..5) == 0 {
                simulation.check_ids(&context);
            } else {
                seen.insert(simulation.check_free_time(&context));
            }
            simulation.check_restraint(&context);
        }
    }
    assert_eq!(
        Vec::from_iter(seen),
        ["discredited", "fresh", "no copy", "stale", "too old"]
    );
}
