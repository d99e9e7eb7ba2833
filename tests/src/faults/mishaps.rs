//! What goes wrong in one run.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;

use crate::support::{Fault, KillSwitch, Outcome, Proxy, Request, Run, Sandbox};

/// Longer than the `--request-timeout` of the runs that take one.
const STALL: Duration = Duration::from_millis(2500);

#[derive(Clone, Copy, Debug)]
enum Mishap {
    Status(u16),
    Throttled,
    CutBefore,
    CutAfter,
    FailAfter,
    StalledReply,
    ExpiredListToken,
    ClosedWatch,
    Signal(&'static str),
    Kill,
    Stranger,
}

const ALL: [Mishap; 19] = [
    Mishap::Status(401),
    Mishap::Status(409),
    Mishap::Status(429),
    Mishap::Status(500),
    Mishap::Status(503),
    Mishap::Throttled,
    Mishap::CutBefore,
    Mishap::CutAfter,
    Mishap::FailAfter,
    Mishap::StalledReply,
    Mishap::ExpiredListToken,
    Mishap::ClosedWatch,
    Mishap::Signal("HUP"),
    Mishap::Signal("INT"),
    Mishap::Signal("TERM"),
    Mishap::Kill,
    Mishap::Stranger,
    Mishap::Stranger,
    Mishap::Stranger,
];

impl Mishap {
    fn is_due(self, request: &Request, from_number: usize) -> bool {
        match self {
            Self::ExpiredListToken => request.query.contains("continue="),
            Self::ClosedWatch => request.query.contains("watch="),
            Self::Stranger if !is_an_objects_write(request) => false,
            Self::Status(409) if !request.is_write() => false,
            _ => request.number >= from_number,
        }
    }

    fn fault(self, switch: KillSwitch, intrude: &mut impl FnMut()) -> Fault {
        match self {
            Self::Status(code) => Fault::Status(code),
            Self::Throttled => Fault::RetryAfter(429, 0),
            Self::CutBefore => Fault::CutBefore,
            Self::CutAfter => Fault::CutAfter,
            Self::FailAfter => Fault::FailAfter,
            Self::StalledReply => Fault::after(|| std::thread::sleep(STALL)),
            Self::ExpiredListToken => Fault::Status(410),
            Self::ClosedWatch => Fault::Nothing,
            Self::Signal(name) => Fault::after(move || switch.signal(name)),
            Self::Kill => Fault::after(move || switch.pull()),
            Self::Stranger => {
                intrude();
                Fault::Pass
            }
        }
    }
}

/// No such write comes between the gate's look into a Namespace and its delete, which no client can make one step.
fn is_an_objects_write(request: &Request) -> bool {
    let kinds = ["/configmaps", "/services", "/jobs", "/statefulsets", "/deployments"];
    matches!(request.method.as_str(), "POST" | "PATCH") && kinds.iter().any(|kind| request.path.contains(kind))
}

/// Each strikes once, at the first request from its number on that it can.
pub(super) struct Mishaps(Vec<(Mishap, usize)>);

impl Mishaps {
    pub(super) fn draw(requests: usize, rng: &mut Rng) -> Self {
        Self((0..rng.usize(1..=4)).map(|_| (rng.choice(ALL).unwrap(), rng.usize(..requests))).collect())
    }

    /// Also tells which of them struck, and at which request. `intrude` is what a stranger does.
    pub(super) fn befall(
        self,
        sandbox: &Sandbox,
        run: Run,
        mut intrude: impl FnMut() + Send + 'static,
    ) -> (Outcome, Vec<(String, String)>) {
        let (switch, struck) = (KillSwitch::default(), Arc::new(Mutex::new(Vec::new())));
        let proxy = Proxy::start(sandbox, {
            let (Self(mut pending), switch, struck) = (self, switch.clone(), struck.clone());
            move |request| {
                let Some(due) = pending.iter().position(|(mishap, number)| mishap.is_due(request, *number)) else {
                    let wants_pages = pending.iter().any(|(mishap, _)| matches!(mishap, Mishap::ExpiredListToken));
                    return if wants_pages { Fault::ShortPage } else { Fault::Pass };
                };
                let (mishap, _) = pending.remove(due);
                let at = format!("{} {}?{}", request.method, request.path, request.query);
                struck.lock().unwrap().push((format!("{mishap:?}"), at));
                mishap.fault(switch.clone(), &mut intrude)
            }
        });
        let outcome = run.through(&proxy).kill_switch(&switch).run();
        // The last requests of a killed run may still be on their way.
        proxy.await_writes();
        (outcome, struck.lock().unwrap().clone())
    }
}
