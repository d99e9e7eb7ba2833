//! Makes references follow the objects that were renamed or moved. A reference keeps the origin at which it was written.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use rk_core::split_api_version;

use crate::error::{Fault, Result};
use crate::object::{CLUSTER, History, Id, Object};
use crate::specs::{FieldSpec, Gvk, Specs};
use crate::transform::names::Affix;
use crate::tree::{Node, Scalar, Shape};

pub(crate) fn follow_names(objects: &mut [Object], specs: &Specs) -> Result<()> {
    let directory = Directory::new(objects, specs);
    let mut rules: HashMap<(String, String), Vec<(&Gvk, &FieldSpec)>> = HashMap::new();
    for object in objects {
        let kind = object.original_id().kind.clone();
        let rules = rules.entry((object.api_version.clone(), kind)).or_insert_with_key(|(api_version, kind)| {
            let all = specs.references.iter().flat_map(|it| it.fields.iter().map(move |field| (&it.target, field)));
            all.filter(|(_, field)| field.gvk.selects(split_api_version(api_version), kind)).collect()
        });
        if rules.is_empty() {
            continue;
        }
        let (referrer, scopes, role) = (Party::of(object), visible_scopes(object)?, role_of(object));
        for (target, spec) in rules {
            let role = role.as_ref().filter(|_| spec.path.ends_with("roleRef/name"));
            let search = Search { directory: &directory, referrer: &referrer, scopes: &scopes, target, role };
            spec.visit_any(&mut object.root, None, &mut |field| match field.shape() {
                Shape::List => field.items_mut().iter_mut().try_for_each(|item| search.follow(item)),
                _ => search.follow(field),
            })?;
        }
        object.update_twins();
    }
    Ok(())
}

/// What matters here of an object that refers, or is referred to.
struct Party {
    api_version: String,
    id: Id,
    namespace: String,
    history: History,
}

impl Party {
    fn of(object: &Object) -> Self {
        let (api_version, id, history) = (object.api_version.clone(), object.id.clone(), object.history.clone());
        Self { api_version, id, namespace: object.namespace().to_owned(), history }
    }

    fn was(&self, gvk: &Gvk) -> bool {
        self.history.ids.iter().any(|id| gvk.selects(split_api_version(&self.api_version), &id.kind))
    }

    /// Whether both went through the same last prefixes and suffixes. If `lenient`, having none agrees with any.
    fn shares_layers(&self, other: &Self, lenient: bool) -> bool {
        let agree = |a: &[String], b: &[String]| {
            (lenient || a.is_empty() == b.is_empty()) && a.iter().rev().zip(b.iter().rev()).all(|(a, b)| a == b)
        };
        agree(&self.history.prefixes, &other.history.prefixes) && agree(&self.history.suffixes, &other.history.suffixes)
    }
}

/// Something about an object's last prefixes or suffixes, which tell apart the many copies of one base.
#[derive(Clone, Copy, Hash)]
enum Mark<'a> {
    Any,
    Is(Affix, &'a [String]),
    EndsWith(Affix, &'a [String]),
}

impl<'a> Mark<'a> {
    /// Those that an object has.
    fn all_of(history: &'a History) -> impl Iterator<Item = Self> {
        let of_kind = |(affix, chain): (Affix, &'a [String])| {
            (0..chain.len()).map(move |at| Self::EndsWith(affix, &chain[at..])).chain([Self::Is(affix, chain)])
        };
        chains(history).into_iter().flat_map(of_kind).chain([Self::Any])
    }

    /// An object whose chain agrees with this one has exactly one of these.
    fn agreeing(affix: Affix, chain: &'a [String]) -> Vec<Self> {
        let shorter = (1..=chain.len()).map(|at| Self::Is(affix, &chain[at..]));
        shorter.chain([if chain.is_empty() { Self::Any } else { Self::EndsWith(affix, chain) }]).collect()
    }
}

/// Where to look for an object.
#[derive(Clone, Copy, Hash)]
enum Scope<'a> {
    Any,
    Now(&'a str),
    AtFirst(&'a str),
}

/// The last few prefixes and suffixes. More would make the index large.
fn chains(history: &History) -> [(Affix, &[String]); 2] {
    let all = [(Affix::Prefix, &history.prefixes), (Affix::Suffix, &history.suffixes)];
    all.map(|(affix, chain)| (affix, &chain[chain.len().saturating_sub(4)..]))
}

/// The objects that have had another id.
struct Directory {
    parties: Vec<Party>,
    /// By the hash of an earlier kind, an earlier name, a scope and a mark.
    index: HashMap<u64, Vec<usize>>,
    hasher: RandomState,
    /// For each namespace that objects started in, those in which they are now.
    moves: HashMap<String, HashSet<String>>,
}

impl Directory {
    fn new(objects: &[Object], specs: &Specs) -> Self {
        let mut directory =
            Self { parties: Vec::new(), index: HashMap::new(), hasher: RandomState::new(), moves: HashMap::new() };
        let wanted: HashSet<&str> = specs.references.iter().map(|references| references.target.kind.as_str()).collect();
        for object in objects {
            directory.moves.entry(object.original_id().scope.clone()).or_default().insert(object.id.scope.clone());
            let ids = &object.history.ids;
            let position = directory.parties.len();
            let kinds: HashSet<&str> =
                ids.iter().map(|id| id.kind.as_str()).chain([""]).filter(|it| wanted.contains(it)).collect();
            let names: HashSet<&str> = ids.iter().map(|id| id.name.as_str()).collect();
            for (kind, name) in kinds.iter().flat_map(|kind| names.iter().map(move |name| (*kind, *name))) {
                for scope in [Scope::Any, Scope::Now(&object.id.scope), Scope::AtFirst(&object.original_id().scope)] {
                    for mark in Mark::all_of(&object.history) {
                        directory
                            .index
                            .entry(directory.hasher.hash_one((kind, name, scope, mark)))
                            .or_default()
                            .push(position);
                    }
                }
            }
            directory.parties.extend((!kinds.is_empty() && !names.is_empty()).then(|| Party::of(object)));
        }
        directory
    }
}

/// The scopes in which an object can refer to others. `None` stands for all.
fn visible_scopes(object: &Object) -> Result<Vec<Option<String>>> {
    if object.id.scope == CLUSTER {
        return Ok(vec![None]);
    }
    let mut scopes = vec![object.id.scope.as_str(), CLUSTER];
    let subjects = object.root.get("subjects").filter(|_| object.id.kind == "RoleBinding").map_or(&[][..], Node::items);
    for namespace in
        subjects.iter().filter(|it| it.text_at(&["kind"]) == "ServiceAccount").filter_map(|it| it.get("namespace"))
    {
        if namespace.is_null() {
            return Err(Fault::new(namespace.origin, "the subject's namespace is blank"));
        }
        scopes.push(namespace.text());
    }
    scopes.sort_unstable();
    scopes.dedup();
    Ok(scopes.into_iter().map(|scope| Some(scope.to_owned())).collect())
}

fn role_of(object: &Object) -> Option<Gvk> {
    let [group, kind] =
        ["apiGroup", "kind"].map(|field| object.root.at(&["roleRef", field]).map(|it| it.spelling().to_owned()));
    Some(Gvk { group: group?, version: String::new(), kind: kind? })
}

/// Looks for what one field of one object refers to.
struct Search<'a> {
    directory: &'a Directory,
    referrer: &'a Party,
    scopes: &'a [Option<String>],
    target: &'a Gvk,
    /// What a role binding says that its role is.
    role: Option<&'a Gvk>,
}

impl Search<'_> {
    /// A reference is a name, or a map with a name and perhaps a namespace.
    fn follow(&self, reference: &mut Node) -> Result<()> {
        let rename = |field: &mut Node, name: &str| field.assign(Node::scalar(Scalar::untagged(name), field.origin));
        if reference.is_null() {
            return Ok(());
        }
        if reference.shape() == Shape::Scalar {
            if let Some(found) = self.find(reference, None, false)?.filter(|found| found.id.name != reference.text()) {
                rename(reference, &found.id.name);
            }
            return Ok(());
        }
        let origin = reference.origin;
        let name = reference.get("name").ok_or_else(|| Fault::new(origin, "this reference has no name"))?;
        let Some(found) = self.find(name, reference.get("namespace").map(Node::spelling), true)? else { return Ok(()) };
        for (field, text) in [("name", &found.id.name), ("namespace", &found.namespace)] {
            if !text.is_empty()
                && let Some(field) = reference.get_or_insert(field, || Node::empty(Shape::Scalar, origin))
            {
                rename(field, text);
            }
        }
        Ok(())
    }

    fn find(&self, reference: &Node, namespace: Option<&str>, sets_namespace: bool) -> Result<Option<&Party>> {
        let name = reference.spelling();
        match self.candidates(name, namespace, Mark::Any).take(2).collect::<Vec<_>>()[..] {
            [] => return Ok(None),
            [(_, only)] => return Ok(Some(only)),
            _ => {}
        }
        let choices = chains(&self.referrer.history).map(|(affix, chain)| Mark::agreeing(affix, chain));
        let size = |marks: &Vec<Mark<'_>>| {
            marks.iter().flat_map(|mark| self.buckets(name, namespace, *mark)).map(Vec::len).sum::<usize>()
        };
        let marks = choices.into_iter().min_by_key(size).unwrap_or_default();
        let mut found: Vec<_> = marks.into_iter().flat_map(|mark| self.candidates(name, namespace, mark)).collect();
        found.sort_unstable_by_key(|(position, _)| *position);
        found.retain(|(_, party)| party.shares_layers(self.referrer, true));
        if found.len() > 1 {
            found.retain(|(_, party)| party.shares_layers(self.referrer, false));
        }
        let Some(&(_, first)) = found.first() else { return Ok(None) };
        match found
            .iter()
            .find(|(_, it)| it.id.name != first.id.name || sets_namespace && it.namespace != first.namespace)
        {
            None => Ok(Some(first)),
            Some((_, other)) => {
                let [first, other] = [first, other].map(|it| {
                    format!("{}/{} in {}", it.id.kind, it.id.name, it.id.scope.replace(CLUSTER, "the cluster"))
                });
                Err(Fault::new(reference.origin, format!("{name:?} could refer to {first} or to {other}"))
                    .advice("use the name that the object has now"))
            }
        }
    }

    /// A namespace in a reference means the original one, if any object in sight started there.
    fn means_original(&self, namespace: Option<&str>) -> bool {
        let is_in_sight =
            |now: &HashSet<String>| self.scopes.iter().any(|scope| scope.as_ref().is_none_or(|it| now.contains(it)));
        namespace.and_then(|namespace| self.directory.moves.get(namespace)).is_some_and(is_in_sight)
    }

    fn buckets(&self, name: &str, namespace: Option<&str>, mark: Mark<'_>) -> impl Iterator<Item = &Vec<usize>> {
        let Directory { index, hasher, .. } = self.directory;
        self.scopes.iter().filter_map(move |visible| {
            let scope = match (visible, namespace) {
                (Some(scope), _) => Scope::Now(scope),
                (None, Some(given)) if self.means_original(namespace) => Scope::AtFirst(given),
                (None, Some(given)) => Scope::Now(given),
                (None, None) => Scope::Any,
            };
            index.get(&hasher.hash_one((self.target.kind.as_str(), name, scope, mark)))
        })
    }

    fn candidates<'s>(
        &'s self,
        name: &str,
        namespace: Option<&str>,
        mark: Mark<'_>,
    ) -> impl Iterator<Item = (usize, &'s Party)> {
        let (parties, means_original) = (&self.directory.parties, self.means_original(namespace));
        let positions = self.buckets(name, namespace, mark).flatten();
        positions.map(|position| (*position, &parties[*position])).filter(move |(_, party)| {
            let (own, scope) = (&self.referrer.id.scope, &party.id.scope);
            let compared = party.history.ids.first().filter(|_| means_original).map_or(scope, |id| &id.scope);
            party.history.ids.iter().any(|id| id.name == name)
                && party.was(self.target)
                && self.role.is_none_or(|role| party.was(role))
                && namespace.is_none_or(|namespace| compared == namespace)
                && (own == CLUSTER
                    || scope == CLUSTER
                    || own == scope
                    || party.id.kind == "ServiceAccount" && !party.namespace.is_empty())
        })
    }
}
