//! Checks that imports go one way.

use std::{fs, path::Path};

/// A module may import those before it.
const LAYERS: [&str; 14] = [
    "error", "digest", "record", "trace", "store", "api", "registry", "saga", "admin", "metrics", "exec", "engine",
    "kafka", "service",
];

#[test]
fn no_module_imports_a_later_one() {
    let (source, mut wrong) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Vec::new());
    let mut paths =
        Vec::from_iter(children(&source).filter(|path| !path.ends_with("lib.rs") && !path.ends_with("layers.rs")));
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(children(&path));
            continue;
        }
        let file = path.strip_prefix(&source).unwrap();
        let module = Path::new(file.iter().next().unwrap()).file_stem().unwrap();
        let layer =
            LAYERS.iter().position(|layer| module == *layer).unwrap_or_else(|| panic!("{file:?} is in no layer"));
        let imported = imports(&fs::read_to_string(&path).unwrap(), file.iter().count());
        let later = imported.into_iter().filter(|import| LAYERS[layer + 1..].contains(&&**import));
        wrong.extend(later.map(|import| format!("{} imports {import}", file.display())));
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn every_form_of_import_is_seen() {
    let code = "/// crate::doc\nuse crate::{a::{b, c}, d,\n e::f};\nuse super::g; use super::super::h; fn i() { crate::j::k() }";
    assert_eq!(imports(code, 2), ["a", "d", "e", "j", "h"]);
}

fn children(folder: &Path) -> impl Iterator<Item = std::path::PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// The first name of each path from the crate's root, in a file that is `depth` modules below it.
fn imports(code: &str, depth: usize) -> Vec<String> {
    let code: String = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let name = |path: &str| path.trim_start().chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect();
    let mut names = Vec::new();
    for path in code.split("crate::").skip(1).chain(code.split(&"super::".repeat(depth)).skip(1)) {
        if !path.starts_with('{') {
            names.push(name(path));
            continue;
        }
        let mut nesting = 0;
        for (at, c) in path.char_indices() {
            nesting += i32::from(c == '{') - i32::from(c == '}');
            match (nesting, c) {
                (0, _) => break,
                (1, '{' | ',') => names.push(name(&path[at + 1..])),
                _ => {}
            }
        }
    }
    names
}
