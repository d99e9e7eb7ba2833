//! The order that manifests ask for: Argo CD's sync waves and the annotation `config.kubernetes.io/depends-on`.
//!
//! The graph has a node for each step, and after those one for the end of each wave and one for each object outside the
//! input that a step depends on. Steps that are free at the same time go in the order of rk's own ranks.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};

use rk_core::{Place, Segment};

use crate::crd::defined_kind;
use crate::{Diagnostic, Error, ErrorKind, ObjectId, Step};

const WAVE: &str = "argocd.argoproj.io/sync-wave";
const HOOK_WEIGHT: &str = "helm.sh/hook-weight";
const DEPENDS_ON: &str = "config.kubernetes.io/depends-on";

/// Gives an annotation of a step's object.
pub(crate) type Annotations = fn(&Step, &str) -> Option<String>;

#[derive(Clone, Copy, PartialEq)]
enum Need {
    /// The other node must be ready first.
    Ready(usize),
    /// It must not be written later, as an object's Namespace and CRD must not.
    Written(usize),
}

/// How far a node has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stage {
    Unwritten,
    Written,
    Ready,
    Failed,
    /// It stays unwritten, since something that it needs has failed.
    Held,
}

/// An object outside the input that a step depends on.
pub(crate) struct Outsider {
    pub(crate) node: usize,
    /// It has no version.
    pub(crate) id: ObjectId,
    pub(crate) place: Option<Place>,
}

#[derive(Default)]
pub(crate) struct Graph {
    needs: Vec<Vec<Need>>,
    /// Each node after all that it needs. Those of a circle, and those behind one, are missing.
    sorted: Vec<usize>,
    steps: usize,
    pub(crate) outsiders: Vec<Outsider>,
    pub(crate) faults: Vec<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
}

pub(crate) fn in_manifest(step: &Step, key: &str) -> Option<String> {
    step.manifest().annotation(key)
}

fn place(step: &Step, annotation: &str) -> Option<Place> {
    step.manifest().place(&["metadata", "annotations", annotation].map(Segment::from))
}

impl Need {
    fn node(self) -> usize {
        let (Self::Ready(node) | Self::Written(node)) = self;
        node
    }
}

impl Graph {
    /// The graph in which no step needs another.
    pub(crate) fn flat(steps: usize) -> Self {
        Self { needs: vec![Vec::new(); steps], sorted: (0..steps).collect(), steps, ..Self::default() }
    }

    /// `None` if no manifest asks for an order.
    pub(crate) fn of(steps: &[Step], annotation: Annotations) -> Option<Self> {
        let uses = |key| steps.iter().any(|step| annotation(step, key).is_some());
        let has_waves = uses(WAVE);
        if !has_waves && !uses(DEPENDS_ON) {
            return None;
        }
        let mut graph = Self::flat(steps.len());
        let mut nodes = graph.add_implied(steps);
        if has_waves {
            graph.add_waves(steps, annotation);
        }
        for (position, step) in steps.iter().enumerate() {
            for reference in annotation(step, DEPENDS_ON).iter().flat_map(|list| list.split(',')) {
                graph.add_reference(position, step, reference.trim(), &mut nodes);
            }
        }
        graph.sort();
        graph.faults.extend(graph.circle(steps));
        Some(graph)
    }

    /// Gives the last step of each object.
    fn add_implied(&mut self, steps: &[Step]) -> HashMap<ObjectId, usize> {
        let (mut nodes, mut namespaces, mut kinds) = (HashMap::new(), HashMap::new(), HashMap::new());
        for (position, step) in steps.iter().enumerate().filter(|(_, step)| !step.id().name().is_empty()) {
            self.needs[position].extend(nodes.insert(step.id().without_version(), position).map(Need::Written));
            if step.id().is_namespace() {
                namespaces.entry(step.id().name()).or_insert(position);
            } else if step.id().is_crd() {
                kinds.entry(defined_kind(step.manifest().value())).or_insert(position);
            }
        }
        for (needs, step) in self.needs.iter_mut().zip(steps) {
            let home = step.id().namespace().and_then(|name| namespaces.get(name));
            needs.extend(home.into_iter().chain(kinds.get(&step.id().group_kind())).copied().map(Need::Written));
        }
        nodes
    }

    fn add_waves(&mut self, steps: &[Step], annotation: Annotations) {
        let mut waves = Vec::new();
        for step in steps {
            let number = |key| Some(annotation(step, key)?.trim().parse::<i64>());
            let wave = number(WAVE).and_then(Result::ok).or_else(|| number(HOOK_WEIGHT)?.ok()).unwrap_or(0);
            if matches!(number(WAVE), Some(Err(_))) {
                let warning = format!("the sync wave of {} is not an integer, so it is in wave {wave}", step.id());
                self.warnings.push(Diagnostic::new(warning).at(place(step, WAVE)));
            }
            waves.push(wave);
        }
        // A Namespace or a CRD moves up to the first wave that needs it.
        for position in (0..steps.len()).rev() {
            for need in &self.needs[position] {
                waves[need.node()] = waves[need.node()].min(waves[position]);
            }
        }
        let mut members: BTreeMap<_, Vec<_>> = BTreeMap::new();
        waves.into_iter().zip(0..).for_each(|(wave, position)| members.entry(wave).or_default().push(position));
        for (earlier, later) in members.values().zip(members.values().skip(1)) {
            let end = self.needs.len();
            self.needs.push(earlier.iter().copied().map(Need::Ready).collect());
            later.iter().for_each(|position| self.needs[*position].push(Need::Ready(end)));
        }
    }

    fn add_reference(&mut self, position: usize, step: &Step, text: &str, nodes: &mut HashMap<ObjectId, usize>) {
        let (group, namespace, kind, name) = match *text.split('/').collect::<Vec<_>>() {
            [""] => return,
            [group, "namespaces", namespace, kind, name] if !namespace.is_empty() => {
                (group, Some(namespace), kind, name)
            }
            [group, kind, name] => (group, None, kind, name),
            _ => ("", None, "", ""),
        };
        if kind.is_empty() || name.is_empty() {
            let message = format!("{} depends on {text:?}, which names no object", step.id());
            let hint = "write GROUP/namespaces/NAMESPACE/KIND/NAME, or GROUP/KIND/NAME; the core group is empty";
            return self.faults.push(Diagnostic::new(message).at(place(step, DEPENDS_ON)).with_hint(hint));
        }
        let id = ObjectId::new(&format!("{group}/"), kind, namespace, name);
        let node = *nodes.entry(id).or_insert_with_key(|id| {
            self.outsiders.push(Outsider { node: self.needs.len(), id: id.clone(), place: place(step, DEPENDS_ON) });
            self.needs.push(Vec::new());
            self.needs.len() - 1
        });
        self.needs[position].push(Need::Ready(node));
    }

    fn sort(&mut self) {
        let mut open: Vec<_> = self.needs.iter().map(Vec::len).collect();
        let mut needed_by = vec![Vec::new(); open.len()];
        for (node, needs) in self.needs.iter().enumerate() {
            needs.iter().for_each(|need| needed_by[need.node()].push(node));
        }
        self.sorted = (0..open.len()).filter(|node| open[*node] == 0).collect();
        let mut next = 0;
        while let Some(&node) = self.sorted.get(next) {
            for &dependent in &needed_by[node] {
                open[dependent] -= 1;
                self.sorted.extend((open[dependent] == 0).then_some(dependent));
            }
            next += 1;
        }
    }

    /// One circle, with the line that causes each of its links.
    fn circle(&self, steps: &[Step]) -> Option<Diagnostic> {
        let mut is_stuck = vec![true; self.needs.len()];
        self.sorted.iter().for_each(|node| is_stuck[*node] = false);
        let (mut node, mut walk, mut seen) = (is_stuck.iter().position(|it| *it)?, Vec::new(), HashMap::new());
        while !seen.contains_key(&node) {
            seen.insert(node, walk.len());
            let need = *self.needs[node].iter().find(|need| is_stuck[need.node()])?;
            walk.push((node, need));
            node = need.node();
        }
        let circle = &walk[seen[&node]..];
        let links = circle.iter().zip(circle.iter().cycle().skip(1)).filter_map(|((node, need), (_, next))| {
            let step = steps.get(*node)?;
            let (relation, other, place) = match (need, steps.get(need.node())) {
                (Need::Ready(_), Some(other)) => ("depends on", other, place(step, DEPENDS_ON)),
                (Need::Written(_), Some(other)) => ("needs", other, step.place()),
                (_, None) => ("is in a later sync wave than", steps.get(next.node())?, place(step, WAVE)),
            };
            Some(Diagnostic::new(format!("{} {relation} {}", step.id(), other.id())).at(place))
        });
        Some(Diagnostic::new("objects depend on each other in a circle").with_details(links))
    }

    /// Fails with the first fault.
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.faults.first().map_or(Ok(()), |fault| Err(Error::new(ErrorKind::Input, fault.clone())))
    }

    pub(crate) fn len(&self) -> usize {
        self.needs.len()
    }

    /// For each node, whether another waits for it to be ready.
    pub(crate) fn prerequisites(&self) -> Vec<bool> {
        let mut is_needed = vec![false; self.len()];
        for need in self.needs.iter().flatten().filter(|need| matches!(need, Need::Ready(_))) {
            is_needed[need.node()] = true;
        }
        is_needed
    }

    /// For each node, the length of the longest chain of prerequisites below it.
    pub(crate) fn depths(&self) -> Vec<usize> {
        let mut depths = vec![0; self.len()];
        for &node in &self.sorted {
            let after = |need: &Need| depths[need.node()] + usize::from(matches!(need, Need::Ready(_)));
            depths[node] = self.needs[node].iter().map(after).max().unwrap_or(0);
        }
        depths
    }

    /// The steps that can be written now, in the order of the input. It marks them as written, and marks what is held.
    pub(crate) fn advance(&self, stages: &mut [Stage]) -> Vec<usize> {
        let mut free = Vec::new();
        for &node in self.sorted.iter() {
            let is_lost = |need: &Need| match *need {
                Need::Ready(other) => matches!(stages[other], Stage::Failed | Stage::Held),
                Need::Written(other) => stages[other] == Stage::Held,
            };
            let is_met = |need: &Need| match *need {
                Need::Ready(other) => stages[other] == Stage::Ready,
                Need::Written(other) => stages[other] != Stage::Unwritten,
            };
            stages[node] = match stages[node] {
                Stage::Unwritten if self.needs[node].iter().any(is_lost) => Stage::Held,
                Stage::Unwritten if !self.needs[node].iter().all(is_met) => continue,
                Stage::Unwritten if node >= self.steps => Stage::Ready,
                Stage::Unwritten => {
                    free.push(node);
                    Stage::Written
                }
                _ => continue,
            };
        }
        free.sort_unstable();
        free
    }
}
