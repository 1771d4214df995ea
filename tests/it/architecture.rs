//! The code keeps to the map in `docs/architecture.md`.

use std::path::Path;

#[test]
fn a_module_uses_only_those_above_it_in_the_map() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let map = std::fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let table = map.lines().skip_while(|line| !line.starts_with("| module |")).take_while(|line| line.starts_with('|'));
    let order: Vec<&str> = table.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2)).collect();
    let rank = |module: &str| order.iter().position(|it| *it == module);
    for file in walkdir::WalkDir::new(root.join("src")).into_iter().flatten() {
        let relative = file.path().strip_prefix(root.join("src")).unwrap().with_extension("");
        let module = relative.iter().next().unwrap_or_default().to_str().unwrap();
        if file.path().extension().is_none_or(|ending| ending != "rs") || ["lib", "main"].contains(&module) {
            continue;
        }
        assert!(rank(module).is_some(), "the map lacks {module}");
        for line in std::fs::read_to_string(file.path()).unwrap().lines().filter(|line| !line.trim().starts_with("//"))
        {
            for path in line.split("crate::").skip(1) {
                let first = if path.starts_with('{') { path } else { path.split("::").next().unwrap() };
                for used in first.split(|it: char| !it.is_alphanumeric() && it != '_') {
                    assert!(rank(used) <= rank(module), "{} uses {used}", file.path().display());
                }
            }
        }
    }
}
