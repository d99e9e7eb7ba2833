//! Gives each variable a slot.

/// The variables in sight at a point of one template. A variable's slot is its position.
pub(super) struct Scope<'a> {
    variables: Vec<Declared<'a>>,
    slots: usize,
}

struct Declared<'a> {
    name: &'a [u8],
    /// Go's parser knows more variables than exist at run time: the `$x` on the right of `$x := $x`, the target of an
    /// assignment that was never declared, and in an `else` those of the branch before it.
    exists: bool,
}

impl<'a> Scope<'a> {
    pub(super) fn new() -> Self {
        Self { variables: vec![Declared { name: b"$", exists: true }], slots: 1 }
    }

    /// Makes a name known to the parser, and returns the slot that it has once it is [created](Self::create).
    pub(super) fn announce(&mut self, name: &'a [u8]) -> u32 {
        self.variables.push(Declared { name, exists: false });
        self.slots = self.slots.max(self.variables.len());
        self.variables.len() as u32 - 1
    }

    pub(super) fn create(&mut self, slot: u32) {
        self.variables[slot as usize].exists = true;
    }

    pub(super) fn is_known(&self, name: &[u8]) -> bool {
        self.variables.iter().any(|variable| variable.name == name)
    }

    pub(super) fn slot_of(&self, name: &[u8]) -> Option<u32> {
        self.variables.iter().rposition(|variable| variable.exists && variable.name == name).map(|slot| slot as u32)
    }

    pub(super) fn mark(&self) -> usize {
        self.variables.len()
    }

    pub(super) fn end_branch(&mut self, mark: usize) {
        self.variables.iter_mut().skip(mark).for_each(|variable| variable.exists = false);
    }

    pub(super) fn end_block(&mut self, mark: usize) {
        self.variables.truncate(mark);
    }

    pub(super) fn slots(&self) -> usize {
        self.slots
    }
}
