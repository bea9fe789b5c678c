//! A module imports only from those above it.

use crate::program::files_in;
use regex::Regex;
use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 10] = ["text", "calendar", "dav", "mcp", "config", "machine", "trace", "sim", "io", "main"];

fn sources(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() { files_in(&path).into_iter().flat_map(sources).collect() } else { vec![path] }
}

/// The names that `code` takes from the crate's root, in a module that lies `depth` levels below it.
fn names_from_root(code: &str, depth: usize) -> Vec<String> {
    // Unit tests may use any layer, such as the in-memory server.
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code = Regex::new(r"(?m)^\s*//.*").unwrap().replace_all(code, "");
    let root = Regex::new(&format!(r"\b(?:crate::|(?:super::){{{depth}}})(\w+|\{{[^;]*)")).unwrap();
    let (inner_group, first_word) = (Regex::new(r"::\{[^{}]*\}").unwrap(), Regex::new(r"\w+").unwrap());
    let mut names = Vec::new();
    for found in root.captures_iter(&code) {
        let mut list = found[1].to_owned();
        while inner_group.is_match(&list) {
            list = inner_group.replace_all(&list, "").into_owned();
        }
        names.extend(list.split(',').filter_map(|path| Some(first_word.find(path)?.as_str().to_owned())));
    }
    names
}

/// The position of a layer, or of the layer from which `lib.rs` re-exports `name`.
fn rank(name: &str) -> usize {
    let position = |layer: &str| LAYERS.iter().position(|known| *known == layer);
    let re_export =
        || Regex::new(&format!(r"use (\w+)::[^;]*\b{name}\b")).ok()?.captures(include_str!("../../src/lib.rs"));
    position(name).or_else(|| position(&re_export()?[1])).unwrap_or_else(|| panic!("{name} belongs to no layer"))
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut violations = Vec::new();
    for file in sources(root.clone()).iter().filter(|file| file.extension().is_some_and(|extension| extension == "rs"))
    {
        let module = file.strip_prefix(&root).unwrap().with_extension("");
        let parts: Vec<_> = module.iter().map(|part| part.to_str().unwrap()).filter(|part| *part != "mod").collect();
        if parts == ["lib"] || parts.contains(&"tests") {
            continue;
        }
        let names = names_from_root(&fs::read_to_string(file).unwrap(), parts.len());
        let from_below = names.iter().filter(|name| rank(name) > rank(parts[0]));
        violations.extend(from_below.map(|name| format!("{} uses {name}", module.display())));
    }
    assert_eq!(violations, [""; 0]);
}

#[test]
fn every_way_to_spell_an_import_is_seen() {
    let code = "use crate::{dav::{a::{B, C}, D}, Server};\n// crate::sim\nuse super::near;\nsuper::super::io::f(crate::text::G)";
    assert_eq!(names_from_root(code, 2), ["dav", "Server", "io", "text"]);
    assert_eq!(rank("Server"), rank("machine"));
}
