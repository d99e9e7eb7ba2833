use tokio::sync::watch;

/// Ends a run in good order: writes that are under way finish, no further one starts, an atomic run is undone, and
/// the [`Report`](crate::Report) tells what happened. Dropping the run's future, in contrast, stops it on the spot.
///
/// ```
/// let interrupt = rk_apply::Interrupt::new();
/// interrupt.clone().trigger();
/// assert!(interrupt.is_triggered());
/// ```
#[derive(Clone, Debug, Default)]
pub struct Interrupt(watch::Sender<bool>);

impl Interrupt {
    /// An interrupt that has not happened yet. Its clones share it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Interrupts.
    pub fn trigger(&self) {
        self.0.send_replace(true);
    }

    /// Whether it has happened.
    pub fn is_triggered(&self) -> bool {
        *self.0.borrow()
    }

    /// Completes once it has happened.
    pub async fn triggered(&self) {
        // This cannot fail, since `self` keeps the sender alive.
        let _ = self.0.subscribe().wait_for(|triggered| *triggered).await;
    }
}
