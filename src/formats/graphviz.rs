//! Graphviz's DOT language, for drawing trees.

use itertools::Itertools;

/// A filled box. Its number is its place in the list of nodes.
pub struct Node {
    /// May have several lines.
    pub label: String,
    /// A colour as Graphviz spells it, such as `#e3ebf6`.
    pub fill: &'static str,
    /// They are drawn from left to right.
    pub edges: Vec<Edge>,
}

pub struct Edge {
    /// The number of the node that it leads to.
    pub to: usize,
    pub label: String,
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// One directed graph. A file may hold several, one after another.
pub fn write(title: &str, nodes: &[Node]) -> String {
    let title = quoted(title);
    let mut lines = vec![
        format!("digraph {title} {{"),
        format!("  graph [label={title}, labelloc=t, ordering=out, fontname=sans];"),
        "  node [shape=box, style=filled, penwidth=0, fontname=sans];".into(),
        "  edge [fontname=sans];".into(),
    ];
    for (number, node) in nodes.iter().enumerate() {
        lines.push(format!("  {number} [label={}, fillcolor={}];", quoted(&node.label), quoted(node.fill)));
        for edge in &node.edges {
            // The space keeps the label off the arrow.
            lines.push(format!("  {number} -> {} [label={}];", edge.to, quoted(&format!(" {}", edge.label))));
        }
    }
    format!("{}\n}}\n", lines.iter().format("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_line_breaks_stay_inside_a_label() {
        let root = Node { label: "a\"b\\".into(), fill: "red", edges: vec![Edge { to: 1, label: "> 1".into() }] };
        let text = write("t", &[root, Node { label: "x\ny".into(), fill: "blue", edges: vec![] }]);
        let expected = r#"  0 [label="a\"b\\", fillcolor="red"];
  0 -> 1 [label=" > 1"];
  1 [label="x\ny", fillcolor="blue"];
}
"#;
        assert!(text.starts_with("digraph \"t\" {\n") && text.ends_with(expected), "{text}");
    }
}
