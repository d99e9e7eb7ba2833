use rk_core::Path;

/// The way to the value that a walk is at. It lives on the stack, so only a reported place costs an allocation.
#[derive(Clone, Copy)]
pub(crate) enum Trail<'a> {
    Root,
    Key(&'a Trail<'a>, &'a str),
    Index(&'a Trail<'a>, usize),
}

impl Trail<'_> {
    pub(crate) fn to_path(self) -> Path {
        match self {
            Trail::Root => Path::default(),
            Trail::Key(parent, key) => parent.to_path().key(key),
            Trail::Index(parent, index) => parent.to_path().index(index),
        }
    }
}
