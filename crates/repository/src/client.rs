use std::fmt;
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use crate::{Artifact, Error, Locations, Plugins, Repository, Verification};

/// The way to repositories and registries. Making one reads no file and opens no connection.
pub struct Client {
    pub(crate) locations: Locations,
    pub(crate) timeout: Option<Duration>,
    pub(crate) skips_digest_check: bool,
    pub(crate) plugins: LazyLock<Plugins, Box<dyn FnOnce() -> Plugins + Send>>,
    listener: Box<dyn Fn(Event<'_>) + Send + Sync>,
}

/// Something that a [`Client`] does. Those about downloads come from several threads.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// More of a download has arrived.
    #[non_exhaustive]
    Progress {
        /// Its URL, without credentials.
        url: &'a str,
        /// The bytes so far.
        done: u64,
        /// The bytes in all, if the server said.
        total: Option<u64>,
    },
    /// The download from this URL is over, for better or worse.
    Transferred(&'a str),
    /// Something is odd, and the work goes on.
    Warning(&'a str),
    /// A chart came from a registry.
    Pulled(&'a Artifact),
    /// A plugin came from a registry.
    PulledPlugin(&'a Artifact),
    /// A plugin's signature is good, and it is about to be unpacked.
    PluginVerified(&'a Verification),
    /// The indexes of these repositories are about to be downloaded.
    Refreshing(&'a [Repository]),
    /// The download of an index is over.
    #[non_exhaustive]
    Refreshed {
        /// Whose index it is.
        repository: &'a Repository,
        /// Why it was not updated, if it was not.
        failure: Option<&'a Error>,
    },
    /// All indexes of these repositories have been tried.
    RefreshedAll(&'a [Repository]),
    /// So many dependencies are about to be saved.
    Saving(usize),
    /// A dependency is about to be downloaded.
    #[non_exhaustive]
    Downloading {
        /// Its name.
        name: &'a str,
        /// Where it comes from.
        repository: &'a str,
    },
    /// A dependency is the same as an earlier one.
    #[non_exhaustive]
    AlreadyDownloaded {
        /// Its name.
        name: &'a str,
        /// Where it comes from.
        repository: &'a str,
    },
    /// The dependency of this name has no repository, so it has to be in `charts/`.
    NoRepository(&'a str),
    /// The archives that are no longer needed are about to be deleted.
    DeletingOutdated,
}

impl Client {
    /// A client that keeps its files in these places.
    pub fn new(locations: Locations) -> Self {
        let find: Box<dyn FnOnce() -> Plugins + Send> = Box::new(Plugins::default);
        let plugins = LazyLock::new(find);
        Self { locations, timeout: None, skips_digest_check: false, plugins, listener: Box::new(|_| {}) }
    }

    /// Lets plugins fetch the URLs of their schemes. Without this, the client runs none.
    ///
    /// `find` is called when the first such URL comes up, if one does.
    #[must_use]
    pub fn plugins(self, find: impl FnOnce() -> Plugins + Send + 'static) -> Self {
        let find: Box<dyn FnOnce() -> Plugins + Send> = Box::new(find);
        Self { plugins: LazyLock::new(find), ..self }
    }

    /// Calls `listener` for each event.
    #[must_use]
    pub fn on_event(self, listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Box::new(listener), ..self }
    }

    /// Limits the time of each request, which is otherwise ended only by [silence](crate::limits::SILENCE).
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Takes an archive whatever digest its repository's index gives. A registry's own digests are still checked.
    #[must_use]
    pub fn skip_digest_check(self, skip: bool) -> Self {
        Self { skips_digest_check: skip, ..self }
    }

    pub(crate) fn tell(&self, event: Event<'_>) {
        (self.listener)(event);
    }

    pub(crate) fn warn(&self, message: impl AsRef<str>) {
        self.tell(Event::Warning(message.as_ref()));
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("locations", &self.locations).finish_non_exhaustive()
    }
}

/// Works on several items at once. The results are in the order of the items.
pub(crate) fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    const MOST_THREADS: usize = 8;
    let mut results: Vec<_> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    let drain = || {
        while let Some((item, result)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
            *result = Some(work(item));
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..items.len().min(MOST_THREADS) {
            // Without a further thread, the work only takes longer.
            let _ = std::thread::Builder::new().spawn_scoped(scope, drain);
        }
        drain();
    });
    results.into_iter().flatten().collect()
}
