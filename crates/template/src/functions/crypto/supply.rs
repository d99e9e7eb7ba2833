//! RSA keys, made side by side. One takes longer than all the rest of a rendering, and templates ask for many.

use std::cell::Cell;
use std::num::NonZero;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use rcgen::RsaKeySize;

/// As many keys less one are made in vain, after the last that a template takes.
const MAX_THREADS: usize = 4;

/// The keys of one size for one engine. No thread starts before a key is asked for, and no key is given out twice.
pub(super) struct RsaSupply {
    size: RsaKeySize,
    sender: Sender<Made>,
    receiver: Receiver<Made>,
    /// The keys that are being made, or are waiting in the channel.
    ordered: Cell<usize>,
}

pub(super) type Made = Result<rcgen::KeyPair, rcgen::Error>;

impl RsaSupply {
    pub(super) fn new(size: RsaKeySize) -> Self {
        let (sender, receiver) = mpsc::channel();
        Self { size, sender, receiver, ordered: Cell::new(0) }
    }

    /// The first key to be finished. The search for primes takes a random time, so that helps even a single call.
    pub(super) fn take(&self) -> Made {
        let size = self.size;
        let make = move || rcgen::KeyPair::generate_rsa_for(&rcgen::PKCS_RSA_SHA256, size);
        let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
        while threads > 1 && self.ordered.get() < threads {
            let sender = self.sender.clone();
            if thread::Builder::new().spawn(move || sender.send(make()).ok()).is_err() {
                break;
            }
            self.ordered.update(|ordered| ordered + 1);
        }
        let made = self.ordered.get().checked_sub(1).and_then(|left| {
            self.ordered.set(left);
            self.receiver.recv().ok()
        });
        made.unwrap_or_else(make)
    }
}
