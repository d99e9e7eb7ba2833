//! Whether two templates say the same, whatever their comments and the white space that they trim.

use std::rc::Rc;

use super::{Branch, Ids, Node, Template, normalize};
use crate::limits;

impl Template {
    pub(crate) fn has_body_of(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.tree, &other.tree) || self.outline() == other.outline()
    }

    fn outline(&self) -> Vec<u8> {
        let mut outline = Vec::new();
        self.write(&mut outline, self.body.nodes);
        outline
    }

    fn write(&self, out: &mut Vec<u8>, nodes: Ids<Node>) {
        limits::with_stack(|| self.tree[nodes].iter().for_each(|&node| self.write_node(out, node)));
    }

    fn write_node(&self, out: &mut Vec<u8>, node: Node) {
        let action = |out: &mut Vec<u8>, keyword: &str, span| {
            out.extend(format!("{{{{{keyword} {}}}}}", normalize(self.source.slice(span))).bytes());
        };
        let block = |out: &mut Vec<u8>, keyword: &str, branches: &[Branch], otherwise| {
            for branch in branches {
                action(out, keyword, branch.subject.span);
                self.write(out, branch.body);
                out.extend(b"{{else}}");
            }
            self.write(out, otherwise);
            out.extend(b"{{end}}");
        };
        match node {
            Node::Text(span) => out.extend(self.source.slice(span)),
            Node::Action(pipeline) => action(out, "", pipeline.span),
            Node::If(choice) => block(out, "if", &self.tree[choice.branches], choice.otherwise),
            Node::With(choice) => block(out, "with", &self.tree[choice.branches], choice.otherwise),
            Node::Range(branch, otherwise) => block(out, "range", &[self.tree[branch]], otherwise),
            Node::Template(invocation) => action(out, "template", self.tree[invocation].span),
            Node::Break => out.extend(b"{{break}}"),
            Node::Continue => out.extend(b"{{continue}}"),
        }
    }
}
