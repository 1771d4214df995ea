//! A tree as J48 prints it.

use std::fmt::Write;

use super::math::{beats, errors, majority};
use super::table::Column;
use super::tree::{C45Tree, Node, Test};

impl C45Tree {
    /// From the first branch to "Size of the tree", without a final line break.
    pub fn print(&self, columns: &[Column], classes: &[String]) -> String {
        let nodes = self.nodes();
        let mut text = String::new();
        if nodes[0].test.is_none() {
            text = format!("{}\n", leaf(&nodes[0], &nodes[0], classes));
        }
        let branches = |parent: usize, depth: usize| {
            nodes[parent].children.clone().enumerate().rev().map(move |(branch, child)| (parent, branch, child, depth))
        };
        let mut waiting: Vec<_> = branches(0, 0).collect();
        while let Some((parent, branch, child, depth)) = waiting.pop() {
            let Some(test) = nodes[parent].test else { continue };
            let column = &columns[test.column()];
            let (sign, operand) = match test {
                Test::AtMost { threshold, .. } => {
                    (["<=", ">"][branch], if self.binary { java_double(threshold) } else { six_decimals(threshold) })
                }
                Test::Value { .. } => ("=", column.labels()[branch].clone()),
                Test::Equals { value, .. } => (["=", "!="][branch], column.labels()[value as usize].clone()),
            };
            let end = nodes[child].test.is_none().then(|| leaf(&nodes[child], &nodes[parent], classes));
            let (indent, name, end) = ("|   ".repeat(depth), &column.name, end.unwrap_or_default());
            writeln!(text, "{indent}{name} {sign} {operand}{end}").expect("writing to a string cannot fail");
            waiting.extend(branches(child, depth + 1));
        }
        text + &format!("\nNumber of Leaves  : \t{}\n\nSize of the tree : \t{}", self.leaves(), nodes.len())
    }
}

fn leaf(node: &Node, parent: &Node, classes: &[String]) -> String {
    let class = &classes[majority(if node.is_empty() { &parent.counts } else { &node.counts })];
    let rounded = |weight: f64| java_double((weight * 100.0).round() / 100.0);
    let (weight, wrong) = (rounded(node.weight()), errors(&node.counts));
    if beats(wrong, 0.0) { format!(": {class} ({weight}/{})", rounded(wrong)) } else { format!(": {class} ({weight})") }
}

fn java_double(value: f64) -> String {
    if value == 0.0 || (1e-3..1e7).contains(&value.abs()) {
        return format!("{value:?}");
    }
    let text = format!("{value:E}");
    if text.contains('.') { text } else { text.replace('E', ".0E") }
}

fn six_decimals(value: f64) -> String {
    let shortest = value.to_string();
    if shortest.split_once('.').is_none_or(|(_, decimals)| decimals.len() <= 6) {
        return shortest;
    }
    // Odd multiples of 1/128 are the only exact halves at the seventh decimal, and Rust would round them to even.
    let is_half = (value.abs() * 128.0) % 2.0 == 1.0;
    let nudged = if is_half { value.abs().next_up().copysign(value) } else { value };
    format!("{nudged:.6}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_java_writes_them() {
        for (value, rounded, plain) in [
            (3.0, "3", "3.0"),
            (0.179_687_5, "0.179688", "0.1796875"),
            (-0.007_812_5, "-0.007813", "-0.0078125"),
            (1.15e7, "11500000", "1.15E7"),
            (1e-4, "0.0001", "1.0E-4"),
            (-2e-7, "-0", "-2.0E-7"),
            (9.999_999_9, "10", "9.9999999"),
        ] {
            assert_eq!((six_decimals(value).as_str(), java_double(value).as_str()), (rounded, plain));
        }
    }
}
