use std::cell::{Ref, RefCell};
use std::fmt;
use std::rc::Rc;

use super::{Element, Str, Type, Value, walk};
use crate::memory::{Held, OVERHEAD};

/// A Go slice.
#[derive(Clone)]
pub struct List {
    shared: Rc<Shared>,
    named: Option<Type>,
}

struct Shared {
    /// Changed only by `sortAlpha`, which sorts a `[]string` in place, and by `watch`.
    items: RefCell<Vec<Value>>,
    element: Element,
    /// A nil slice is empty, but encodes as `null`.
    nil: bool,
    _held: Held,
}

impl Shared {
    fn new(items: Vec<Value>, element: Element, nil: bool) -> Rc<Self> {
        let _held = Held::of(size_of::<Self>() + OVERHEAD + items.capacity() * size_of::<Value>());
        Rc::new(Self { items: RefCell::new(items), element, nil, _held })
    }
}

impl List {
    /// A slice of `element`, which the items must be.
    pub(crate) fn new(element: Element, items: Vec<Value>) -> Self {
        Self { shared: Shared::new(items, element, false), named: None }
    }

    /// A nil slice of `element`.
    pub fn nil(element: Element) -> Self {
        Self { shared: Shared::new(Vec::new(), element, true), named: None }
    }

    /// A `[]string`.
    pub fn of_strings(items: impl IntoIterator<Item = impl Into<Str>>) -> Self {
        Self::new(Element::String, items.into_iter().map(|item| Value::String(item.into())).collect())
    }

    /// The same items under a type name, with that type's methods.
    #[must_use]
    pub fn named(&self, named: &Type) -> Self {
        Self { shared: Rc::clone(&self.shared), named: Some(named.clone()) }
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.items().len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The item at `index`.
    pub fn get(&self, index: usize) -> Option<Value> {
        self.items().get(index).cloned()
    }

    /// The items in order.
    pub fn iter(&self) -> impl Iterator<Item = Value> {
        (0..).map_while(|index| self.get(index))
    }

    pub(crate) fn items(&self) -> Ref<'_, [Value]> {
        Ref::map(self.shared.items.borrow(), Vec::as_slice)
    }

    pub(crate) fn replace_items(&self, items: Vec<Value>) {
        self.shared.items.replace(items);
    }

    /// A new slice of the same type.
    pub(crate) fn with_items(&self, items: Vec<Value>) -> Self {
        Self { named: self.named.clone(), ..Self::new(self.element(), items) }
    }

    pub(crate) fn element(&self) -> Element {
        self.shared.element
    }

    pub(crate) fn is_nil(&self) -> bool {
        self.shared.nil
    }

    pub(crate) fn named_type(&self) -> Option<&Type> {
        self.named.as_ref()
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        walk::drop_nested(self.items.take());
    }
}

/// Leaves out the items, which may be secret or contain the list.
impl fmt::Debug for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("List").field("len", &self.len()).finish_non_exhaustive()
    }
}
