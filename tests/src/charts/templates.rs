//! Random Go templates, for the data in `data.json`.
//!
//! Most are well typed. A few have a wrong argument, and a few a damaged text. None is random or reads a clock.

use fastrand::Rng;

pub(super) struct Generator {
    rng: Rng,
    variables: Vec<(String, Kind)>,
    loops: usize,
    defined: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    Int,
    Bool,
    List,
    Map,
    Any,
}

/// Calls by the kind of their result. A capital after `@` is an argument of that kind.
#[rustfmt::skip]
const TEXT_CALLS: &[&str] = &[
    "upper @T", "title @T", "trim @T", "trunc @I @T", "quote @A", "quote @A @A", "squote @A", "toString @A", "toJson @A",
    "toPrettyJson @A", "print @A @A", "println @A", "cat @A @A", "printf \"%v|%s\" @A @A", "printf \"%q %d\" @A @A",
    "printf \"%#v\" @A", "printf \"%5v|%-4x\" @A @A", "replace @T @T @T", "trimPrefix @T @T", "trimAll @T @T", "indent 2 @T",
    "nindent 1 @T", "join @T @L", "b64enc @T", "b64dec @T", "snakecase @T", "camelcase @T", "kindOf @A", "typeOf @A",
    "regexReplaceAll \"[a-e]+\" @T \"<$0>\"", "wrap @I @T", "html @A", "js @A", "urlquery @A", "default @T @T", "base @T",
    "toYaml @A", "toYamlPretty @A", "toToml @M", "tpl \"{{ .a }}-{{ .k }}\" @M",
];
const INT_CALLS: &[&str] =
    &["len @T", "len @L", "len @M", "int (mod @A 7)", "int (add @I @I)", "int (sub @I @I)", "atoi @T"];
#[rustfmt::skip]
const BOOL_CALLS: &[&str] = &[
    "not @A", "empty @A", "eq @I @I @I", "eq @T @T", "ne @T @T", "lt @I @I", "ge @T @T", "and @B @B", "or @B @B", "has @A @L",
    "hasKey @M @K", "contains @T @T", "deepEqual @A @A", "kindIs \"map\" @A", "any @A @A", "all @A @A", "eq @A nil",
];
#[rustfmt::skip]
const LIST_CALLS: &[&str] = &[
    "list @A @A", "list", "append @L @A", "prepend @L @A", "concat @L @L", "rest @L", "initial @L", "reverse @L", "uniq @L",
    "compact @L", "without @L @A", "splitList @T @T", "until @I", "sortAlpha @L", "toStrings @L", "chunk 2 @L",
    "pluck @K @M @M", "sortAlpha (keys @M)",
];
// Copies go into `set` and the merges, because Helm overflows its stack on a map that contains itself.
#[rustfmt::skip]
const MAP_CALLS: &[&str] = &[
    "dict @K @A", "dict @K @A @K @A", "dict", "set @M @K (deepCopy (list @A) | first)", "unset @M @K", "omit @M @K",
    "pick @M @K @K", "deepCopy @M", "merge @M (deepCopy @M)", "mergeOverwrite @M (deepCopy @M)",
    "merge (deepCopy @M) (deepCopy @M) (deepCopy @M)", "default @M @M", "fromYaml (toYaml @M)", "fromJson (toJson @M)",
];
#[rustfmt::skip]
const ANY_CALLS: &[&str] = &[
    "default @A @A", "coalesce @A @A", "ternary @A @A @B", "and @A @A", "or @A @A", "first @L", "last @L", "get @M @K",
    "index @M @K", "dig @K @A @M", "add @A @A", "mulf @A @A", "divf @A 3", "float64 @A", "max @A @A", "round @A 1",
    "split @T @T", "(@M).a", "(@M).missing", "required \"needed\" @A",
];

impl Generator {
    pub(super) fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), variables: Vec::new(), loops: 0, defined: 0 }
    }

    pub(super) fn template(&mut self) -> String {
        self.defined = 0;
        let mut text = String::new();
        for number in 0..self.below(3) {
            text += &format!("{{{{ define \"t{number}\" }}}}{}{{{{ end }}}}", self.block(1));
            self.defined += 1;
        }
        text += &self.block(2);
        if self.below(12) == 0 { self.damage(text) } else { text }
    }

    fn below(&mut self, limit: usize) -> usize {
        self.rng.usize(..limit)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn damage(&mut self, text: String) -> String {
        let mut runes: Vec<char> = text.chars().collect();
        let at = self.below(runes.len());
        let end = (at + self.below(3)).min(runes.len());
        let noise = self.pick(&[
            "", "", " ", "\n", "(", ")", "|", ".", "$", ",", "=", ":=", "\"", "'", "`", "-", "{{", "}}", "1", "/*",
            "nil", "else ",
        ]);
        runes.splice(at..end, noise.chars());
        runes.into_iter().collect()
    }

    fn action(&mut self, code: &str) -> String {
        format!(
            "{}{code}{}",
            self.pick(&["{{ ", "{{ ", "{{- ", "{{", "{{\n"]),
            self.pick(&[" }}", " }}", " -}}", "}}"])
        )
    }

    fn block(&mut self, depth: usize) -> String {
        let outer = self.variables.len();
        let text =
            (0..1 + self.below(3)).map(|_| self.statement(depth) + self.pick(&["", " ", "\n", " x ", ";\t"])).collect();
        self.variables.truncate(outer);
        text
    }

    fn statement(&mut self, depth: usize) -> String {
        let kind = self.pick(&[Kind::Text, Kind::Int, Kind::Bool, Kind::List, Kind::Map, Kind::Any]);
        let code = match self.below(if depth == 0 { 8 } else { 12 }) {
            0 | 1 => {
                let (name, value) = (format!("$v{}", self.below(4)), self.pipeline(kind, 2));
                let assigns = self.variables.contains(&(name.clone(), kind)) && self.below(2) == 0;
                self.variables.push((name.clone(), kind));
                format!("{name} {} {value}", if assigns { "=" } else { ":=" })
            }
            2 if self.loops > 0 => self.pick(&["break", "continue"]).to_owned(),
            3 if self.defined > 0 => {
                let (name, data) =
                    (self.below(self.defined), self.pick(&["$", "$", "(deepCopy $)", "(omit $ \"count\")"]));
                format!("{} \"t{name}\" {data}", self.pick(&["template", "include"]))
            }
            8.. => return self.control(depth - 1),
            _ => self.pipeline(kind, 3),
        };
        self.action(&code)
    }

    fn control(&mut self, depth: usize) -> String {
        let outer = self.variables.len();
        let keyword = self.pick(&["if", "with", "range"]);
        let is_loop = usize::from(keyword == "range");
        let kind = if is_loop == 1 { self.pick(&[Kind::List, Kind::Map, Kind::Int]) } else { Kind::Any };
        let subject = self.pipeline(kind, 2);
        let names = &["$item", "$key"][..self.below(if is_loop == 1 && kind != Kind::Int { 3 } else { 2 })];
        self.variables.extend(names.iter().map(|name| (name.to_string(), Kind::Any)));
        let declaration = if names.is_empty() { String::new() } else { names.join(", ") + " := " };
        let mut text = self.action(&format!("{keyword} {declaration}{subject}"));
        self.loops += is_loop;
        text += &self.block(depth);
        self.loops -= is_loop;
        while is_loop == 0 && self.below(4) == 0 {
            let subject = self.pipeline(Kind::Any, 1);
            text += &(self.action(&format!("else {keyword} {subject}")) + &self.block(depth));
        }
        if self.below(2) == 0 {
            text += &(self.action("else") + &self.block(depth));
        }
        self.variables.truncate(outer);
        text + &self.action("end")
    }

    fn pipeline(&mut self, kind: Kind, depth: usize) -> String {
        if depth == 0 || self.below(4) == 0 {
            return self.leaf(kind);
        }
        let shape = self.pick(match kind {
            Kind::Text => TEXT_CALLS,
            Kind::Int => INT_CALLS,
            Kind::Bool => BOOL_CALLS,
            Kind::List => LIST_CALLS,
            Kind::Map => MAP_CALLS,
            Kind::Any => ANY_CALLS,
        });
        let mut pieces = shape.split('@').peekable();
        let mut code = pieces.next().unwrap_or_default().to_owned();
        while let Some(piece) = pieces.next() {
            let (letter, rest) = piece.split_at(1);
            let argument = self.argument(letter, depth - 1);
            if rest.is_empty() && pieces.peek().is_none() && self.below(3) == 0 {
                return format!("{argument} | {}", code.trim_end());
            }
            code += &(argument + rest);
        }
        code
    }

    fn argument(&mut self, letter: &str, depth: usize) -> String {
        let kind = match letter {
            _ if self.below(80) == 0 => Kind::Any,
            "K" => return format!("\"{}\"", self.pick(&["a", "b", "c", "k", "n"])),
            "T" => Kind::Text,
            "I" => Kind::Int,
            "B" => Kind::Bool,
            "L" => Kind::List,
            "M" => Kind::Map,
            _ => self.pick(&[Kind::Text, Kind::Int, Kind::Bool, Kind::List, Kind::Map, Kind::Any, Kind::Any]),
        };
        if self.below(2) == 0 { self.leaf(kind) } else { format!("({})", self.pipeline(kind, depth)) }
    }

    fn leaf(&mut self, kind: Kind) -> String {
        let known: Vec<String> =
            self.variables.iter().filter(|(_, other)| *other == kind).map(|(name, _)| name.clone()).collect();
        if !known.is_empty() && self.below(2) == 0 {
            return known[self.below(known.len())].clone();
        }
        let choices: &[&str] = match kind {
            Kind::Text => {
                &["\"\"", "\"a\"", "\"b c\"", "`x\ny`", "\"7\"", "\" <é>\\t\"", "\"fooBar_baz\"", "$.text", "$.blank"]
            }
            Kind::Int => &["0", "1", "2", "3", "-1", "0x4"],
            Kind::Bool => &["true", "false", "$.yes", "$.no"],
            Kind::List => &["$.names", "$.mixed", "$.none", "list"],
            Kind::Map => &["$.tree", "$.other", "$.bare", "dict"],
            Kind::Any => {
                &[".", "$.missing", "$.count", "$.big", "$.ratio", "$.zero", "$.tree.a", "$.other.b", "1e3", "'a'"]
            }
        };
        self.pick(choices).to_owned()
    }
}
