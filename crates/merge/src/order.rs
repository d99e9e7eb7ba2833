//! The order of a merged list.

/// An item of a merged list, with its position in the live list if it was there.
pub(crate) struct Placed<T> {
    pub(crate) item: T,
    pub(crate) live_position: Option<usize>,
}

/// Weaves other writers' items into ours. Each side keeps its own order, and one of theirs goes before the next of
/// ours only if it stood before it in the live list.
pub(crate) fn weave<T>(ours: Vec<Placed<T>>, theirs: Vec<Placed<T>>) -> Vec<T> {
    let mut woven = Vec::with_capacity(ours.len() + theirs.len());
    let mut theirs = theirs.into_iter().peekable();
    for our in ours {
        let stood_before = |their: &Placed<T>| their.live_position.zip(our.live_position).is_some_and(|(a, b)| a < b);
        while let Some(their) = theirs.next_if(stood_before) {
            woven.push(their.item);
        }
        woven.push(our.item);
    }
    woven.extend(theirs.map(|their| their.item));
    woven
}
