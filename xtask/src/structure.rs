//! Two rules of rk's crates that the compiler does not check: top-level modules do not import each other in a circle,
//! and no item is hidden from the documentation.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// For each top-level module, the modules that it imports from, each with one file and name as evidence.
type Imports = BTreeMap<String, BTreeMap<String, String>>;

/// How the crate in `folder` breaks the rules, with a message for each circle and each hidden item.
pub fn violations(folder: &Path) -> Result<Vec<String>> {
    let sources = folder.join("src");
    let mut found = Vec::new();
    for root in ["lib.rs", "main.rs"].map(|name| sources.join(name)).iter().filter(|root| root.exists()) {
        let mut scan = Scan::default();
        scan.file(&Module { names: Vec::new(), file: root.clone(), folder: sources.clone() })?;
        found.extend(scan.hidden.iter().map(|file| format!("{} has #[doc(hidden)]", file.display())));
        found.extend(circles(&scan.imports()));
    }
    Ok(found)
}

struct Module {
    /// Its path from the crate's root.
    names: Vec<String>,
    file: PathBuf,
    /// Where the files of its submodules are.
    folder: PathBuf,
}

/// A path in `file`, below the top-level module `from`, that begins with a `name` of the crate's root.
struct Reference {
    from: String,
    name: String,
    file: PathBuf,
}

/// What a crate's tokens say. Unlike a syntax tree, tokens show the paths in the arguments of macros too.
#[derive(Default)]
struct Scan {
    modules: BTreeSet<String>,
    /// The names that the root imports or exports, each with the first segment of its path.
    root_names: BTreeMap<String, String>,
    references: Vec<Reference>,
    hidden: Vec<PathBuf>,
}

impl Scan {
    fn file(&mut self, module: &Module) -> Result<()> {
        let name = module.file.display();
        let text = fs::read_to_string(&module.file).with_context(|| format!("reading {name}"))?;
        self.tokens(module, text.parse().map_err(|error| anyhow!("{name}: {error}"))?)
    }

    fn tokens(&mut self, module: &Module, stream: TokenStream) -> Result<()> {
        let tokens = without_test_items(stream);
        let mut rest = &tokens[..];
        while let [token, after @ ..] = rest {
            rest = after;
            match (token, after) {
                (TokenTree::Group(group), _) => self.tokens(module, group.stream())?,
                (_, [TokenTree::Group(options), ..])
                    if is(token, "doc") && options.stream().into_iter().any(|option| is(&option, "hidden")) =>
                {
                    self.hidden.push(module.file.clone());
                }
                (_, [TokenTree::Ident(name), body, after @ ..]) if is(token, "mod") => {
                    self.submodule(module, &name.to_string(), body)?;
                    rest = after;
                }
                _ if is(token, "use") && module.names.is_empty() => {
                    let end = after.iter().position(|token| is(token, ";")).unwrap_or(after.len());
                    let imported = paths(&after[..end]).into_iter().filter_map(|path| {
                        let first = path.iter().find(|segment| !["crate", "self"].contains(&segment.as_str()))?;
                        Some((path.last()?.clone(), first.clone()))
                    });
                    self.root_names.extend(imported);
                }
                (_, [colon, ..]) if is(colon, ":") && (is(token, "crate") || is(token, "super")) => {
                    rest = self.reference(module, is(token, "crate"), after);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn submodule(&mut self, parent: &Module, name: &str, body: &TokenTree) -> Result<()> {
        if parent.names.is_empty() {
            self.modules.insert(name.to_owned());
        }
        let names = [&parent.names[..], &[name.to_owned()]].concat();
        let folder = parent.folder.join(name);
        if let TokenTree::Group(inline) = body {
            return self.tokens(&Module { names, file: parent.file.clone(), folder }, inline.stream());
        }
        let file = if folder.join("mod.rs").exists() { folder.join("mod.rs") } else { folder.with_extension("rs") };
        self.file(&Module { names, file, folder })
    }

    /// Notes the path whose `crate` or first `super` comes before `rest`, and returns the tokens that it has not used.
    fn reference<'t>(&mut self, module: &Module, from_root: bool, mut rest: &'t [TokenTree]) -> &'t [TokenTree] {
        let mut levels_up = 1;
        while let [_, _, next, after @ ..] = rest
            && is(next, "super")
        {
            (levels_up, rest) = (levels_up + 1, after);
        }
        if let (Some(from), Some(next)) = (module.names.first(), rest.get(2))
            && (from_root || levels_up == module.names.len())
        {
            let names = paths(std::slice::from_ref(next)).into_iter().filter_map(|path| path.into_iter().next());
            self.references.extend(names.map(|name| Reference { from: from.clone(), name, file: module.file.clone() }));
        }
        rest
    }

    fn imports(&self) -> Imports {
        let mut imports = Imports::new();
        for Reference { from, name, file } in &self.references {
            let to = if self.modules.contains(name) { name } else { self.root_names.get(name).unwrap_or(name) };
            if to != from && self.modules.contains(to) {
                let evidence = format!("{name} in {}", file.display());
                imports.entry(from.clone()).or_default().entry(to.clone()).or_insert(evidence);
            }
        }
        imports
    }
}

fn is(token: &TokenTree, text: &str) -> bool {
    matches!(token, TokenTree::Ident(_) | TokenTree::Punct(_)) && token.to_string() == text
}

/// Drops each item under `#[cfg(test)]`, since a unit test may use any module to set its scene.
fn without_test_items(stream: TokenStream) -> Vec<TokenTree> {
    let (mut kept, mut is_in_test_item) = (Vec::new(), false);
    for token in stream {
        match &token {
            TokenTree::Group(group) if is_in_test_item => is_in_test_item = group.delimiter() != Delimiter::Brace,
            _ if is_in_test_item => is_in_test_item = !is(&token, ";"),
            TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket && is_cfg_test(group.stream()) => {
                is_in_test_item = true;
            }
            _ => kept.push(token),
        }
    }
    kept
}

fn is_cfg_test(attribute: TokenStream) -> bool {
    attribute.to_string().replace(' ', "") == "cfg(test)"
}

/// The paths of a `use` tree. A new name after `as` counts as the last segment.
fn paths(tree: &[TokenTree]) -> Vec<Vec<String>> {
    let branch = |tokens: &[TokenTree]| {
        let names = tokens.iter().filter(|token| matches!(token, TokenTree::Ident(_)) && !is(token, "as"));
        let prefix: Vec<String> = names.map(ToString::to_string).collect();
        match tokens.last() {
            Some(TokenTree::Group(group)) => {
                let inner = paths(&Vec::from_iter(group.stream()));
                inner.into_iter().map(|path| [prefix.clone(), path].concat()).collect()
            }
            Some(_) => vec![prefix],
            None => Vec::new(),
        }
    };
    tree.split(|token| is(token, ",")).flat_map(branch).collect()
}

/// A message for each largest group of modules that all reach each other, with the imports among them.
fn circles(imports: &Imports) -> Vec<String> {
    let reach: BTreeMap<_, _> = imports.keys().map(|module| (module.as_str(), reachable(imports, module))).collect();
    let mut groups = BTreeSet::new();
    for (module, reached) in &reach {
        let leads_back = |other: &&str| reach.get(other).is_some_and(|theirs| theirs.contains(module));
        groups.insert(reached.iter().copied().filter(leads_back).collect::<Vec<_>>());
    }
    let describe = |group: Vec<&str>| {
        let mut message = format!("these modules import each other in a circle: {}", group.join(", "));
        for from in &group {
            for (to, evidence) in imports[*from].iter().filter(|(to, _)| group.contains(&to.as_str())) {
                message += &format!("\n  {from} -> {to}: {evidence}");
            }
        }
        message
    };
    groups.into_iter().filter(|group| !group.is_empty()).map(describe).collect()
}

fn reachable<'i>(imports: &'i Imports, start: &'i str) -> BTreeSet<&'i str> {
    let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(module) = pending.pop() {
        let imported = imports.get(module).into_iter().flat_map(BTreeMap::keys).map(String::as_str);
        pending.extend(imported.filter(|next| reached.insert(*next)));
    }
    reached
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rks_crates_have_no_circles_and_hide_nothing() {
        let workspace = crate::cargo::workspace();
        let crates = fs::read_dir(workspace.join("crates")).unwrap().map(|entry| entry.unwrap().path());
        let folders = crates.chain([workspace.join("schemas")]);
        let found: Vec<_> = folders.flat_map(|folder| violations(&folder).unwrap()).collect();
        assert!(found.is_empty(), "{}", found.join("\n"));
    }

    /// The violations of a crate whose module `a` imports `b`, and whose module `b` has this text.
    fn with_b(text: &str) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir_all(folder.path().join("src/a")).unwrap();
        for (file, text) in [
            ("lib.rs", "mod a; mod b; mod c { use crate::a; } pub use a::{inner::{Thing as Renamed}, Other};"),
            ("a/mod.rs", "mod inner;"),
            ("a/inner.rs", "use crate::b::Item;"),
            ("b.rs", text),
        ] {
            fs::write(folder.path().join("src").join(file), text).unwrap();
        }
        violations(folder.path()).unwrap()
    }

    #[test]
    fn a_circle_is_found_in_each_spelling() {
        for (text, modules) in [
            ("use crate::a::Other;", "a, b"),
            ("use crate::{b::Own, Renamed};", "a, b"),
            ("fn f() { format!(\"{}\", crate::Other::NAME); }", "a, b"),
            ("use super::a;", "a, b"),
            ("mod deep { use super::super::Other; }", "a, b"),
            ("#[cfg(test)] mod tests; use crate::c;", "a, b, c"),
        ] {
            let found = with_b(text);
            assert!(found.len() == 1 && found[0].contains(&format!("circle: {modules}\n")), "{text}: {found:?}");
        }
    }

    #[test]
    fn comments_texts_unit_tests_and_inner_modules_make_no_circle() {
        for text in [
            "/// See [`crate::a`], and not #[doc(hidden)].\npub(crate) const A: &str = \"crate::a\";",
            "#[cfg(test)] mod tests { use crate::a; }",
            "mod a {} mod deep { use super::a; }",
        ] {
            assert_eq!(with_b(text), [""; 0], "{text}");
        }
    }

    #[test]
    fn a_hidden_item_is_found() {
        for text in ["#[doc(hidden)] pub struct A;", "impl A { #[cfg_attr(unix, doc(hidden))] pub fn f() {} }"] {
            assert!(with_b(text)[0].ends_with("b.rs has #[doc(hidden)]"), "{text}");
        }
    }
}
