//! Whether two templates say the same, whatever their comments and the white space that they trim.

use super::{Branch, Node, Source, Template, normalize};
use crate::limits;

impl Template {
    pub(crate) fn has_body_of(&self, other: &Self) -> bool {
        self.source.text == other.source.text || self.outline() == other.outline()
    }

    fn outline(&self) -> Vec<u8> {
        let mut outline = Vec::new();
        write(&mut outline, &self.source, &self.body);
        outline
    }
}

fn write(out: &mut Vec<u8>, source: &Source, nodes: &[Node]) {
    limits::with_stack(|| nodes.iter().for_each(|node| write_node(out, source, node)));
}

fn write_node(out: &mut Vec<u8>, source: &Source, node: &Node) {
    let action = |out: &mut Vec<u8>, keyword: &str, span| {
        out.extend(format!("{{{{{keyword} {}}}}}", normalize(source.slice(span))).bytes());
    };
    let block = |out: &mut Vec<u8>, keyword: &str, branches: &[Branch], otherwise: &[Node]| {
        for branch in branches {
            action(out, keyword, branch.subject.span);
            write(out, source, &branch.body);
            out.extend(b"{{else}}");
        }
        write(out, source, otherwise);
        out.extend(b"{{end}}");
    };
    match node {
        Node::Text(span) => out.extend(source.slice(*span)),
        Node::Action(pipeline) => action(out, "", pipeline.span),
        Node::If(choice) => block(out, "if", &choice.branches, &choice.otherwise),
        Node::With(choice) => block(out, "with", &choice.branches, &choice.otherwise),
        Node::Range(branch, otherwise) => block(out, "range", std::slice::from_ref(branch), otherwise),
        Node::Template(invocation) => action(out, "template", invocation.span),
        Node::Break => out.extend(b"{{break}}"),
        Node::Continue => out.extend(b"{{continue}}"),
    }
}
