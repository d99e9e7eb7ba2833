//! Two rules of rk's crates that the compiler does not check: modules with the same parent do not import each other in
//! a circle, and no item is hidden from the documentation.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// For each module, the siblings that it or its own modules import from, each with one file and name as evidence.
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

impl Module {
    /// What `path`, as this module writes it, is called from the crate's root.
    fn absolute(&self, path: &[String]) -> Vec<String> {
        let mut absolute = self.names.clone();
        for segment in path {
            match segment.as_str() {
                "crate" => absolute.clear(),
                "super" => drop(absolute.pop()),
                "self" => {}
                _ => absolute.push(segment.clone()),
            }
        }
        absolute
    }
}

/// A path that the module `from` names in `file`. Both start at the crate's root.
struct Reference {
    from: Vec<String>,
    path: Vec<String>,
    file: PathBuf,
}

/// What a crate's tokens say. Unlike a syntax tree, tokens show the paths in the arguments of macros too.
#[derive(Default)]
struct Scan {
    modules: BTreeSet<Vec<String>>,
    /// The names that a module imports or exports, each with the path that it stands for.
    aliases: BTreeMap<Vec<String>, Vec<String>>,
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
                _ if is(token, "use") => {
                    let end = after.iter().position(|token| is(token, ";")).unwrap_or(after.len());
                    let imported = paths(&after[..end]).into_iter().filter_map(|path| {
                        Some(([&module.names[..], path.last_chunk::<1>()?].concat(), module.absolute(&path)))
                    });
                    self.aliases.extend(imported);
                }
                (_, [colon, ..]) if is(colon, ":") && (is(token, "crate") || is(token, "super")) => {
                    rest = self.reference(module, token, after);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn submodule(&mut self, parent: &Module, name: &str, body: &TokenTree) -> Result<()> {
        let names = [&parent.names[..], &[name.to_owned()]].concat();
        self.modules.insert(names.clone());
        let folder = parent.folder.join(name);
        if let TokenTree::Group(inline) = body {
            return self.tokens(&Module { names, file: parent.file.clone(), folder }, inline.stream());
        }
        let file = if folder.join("mod.rs").exists() { folder.join("mod.rs") } else { folder.with_extension("rs") };
        self.file(&Module { names, file, folder })
    }

    /// Notes the paths that begin with `first` and go on in `rest`, and returns the tokens that it has not used.
    fn reference<'t>(&mut self, module: &Module, first: &TokenTree, mut rest: &'t [TokenTree]) -> &'t [TokenTree] {
        let mut tree = vec![first.clone()];
        while let [left, right, next @ (TokenTree::Ident(_) | TokenTree::Group(_)), after @ ..] = rest
            && is(left, ":")
            && is(right, ":")
        {
            tree.push(next.clone());
            rest = after;
        }
        for path in paths(&tree) {
            let (from, file) = (module.names.clone(), module.file.clone());
            self.references.push(Reference { from, path: module.absolute(&path), file });
        }
        rest
    }

    fn imports(&self) -> Imports {
        let mut imports = Imports::new();
        for Reference { from, path, file } in &self.references {
            if let Some([from, to]) = self.siblings(from, path) {
                let evidence = format!("{} in {}", path.last().map_or("", String::as_str), file.display());
                imports.entry(from).or_default().entry(to).or_insert(evidence);
            }
        }
        imports
    }

    /// The two modules with one parent that `from` and `path` lie in. A module's own parent is no sibling.
    fn siblings(&self, from: &[String], path: &[String]) -> Option<[String; 2]> {
        let mut path = path;
        // An alias may stand for another. The bound ends a chain that leads back to itself.
        for _ in 0..=self.aliases.len() {
            let depth = from.iter().zip(path).take_while(|(a, b)| a == b).count();
            let (own, other) = (from.get(..=depth)?, path.get(..=depth)?);
            if self.modules.contains(other) {
                return Some([own, other].map(|names| names.join("::")));
            }
            path = self.aliases.get(other)?;
        }
        None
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
    fn a_circle_is_found_among_inner_modules_but_not_with_their_parent() {
        let text = "use self::x::One; mod x { use super::y::Two; } mod y { use super::One; }";
        assert!(with_b(text)[0].contains("circle: b::x, b::y\n"));
        assert_eq!(with_b("use self::x::One; struct Two; mod x { use super::Two; }"), [""; 0]);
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
