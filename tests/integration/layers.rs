//! The shape of the source: modules import only from those above them, and never in a circle.

use crate::program::files_in;
use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The children of a module, in order.
const LAYERS: [(&str, &str); 2] = [
    (
        "",
        "setting message text calendar dav mcp config machine oauth trace sim io",
    ),
    (
        "machine",
        "error runtime account cache source history present write query tools session engine",
    ),
];

/// From the crate's root.
type Module = Vec<String>;

struct Crate {
    /// Without comments, strings, `mod` lines and unit tests, which may use any layer.
    code: BTreeMap<Module, String>,
    /// What each module's `use` lines bind, by name.
    bound: BTreeMap<(Module, String), Vec<String>>,
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap()
}

/// The paths in a `use` tree, each with the name that it binds.
fn flatten(tree: &str) -> Vec<(Vec<String>, String)> {
    static GROUP: LazyLock<Regex> = LazyLock::new(|| regex(r"([\w:]+)::\{([^{}]*)\}"));
    let mut list = tree.to_owned();
    while let Some(group) = GROUP.captures(&list) {
        let items = group[2]
            .split(',')
            .map(str::trim)
            .filter(|item| !item.is_empty());
        list = list.replacen(
            &group[0],
            &items
                .map(|item| format!("{}::{item}", &group[1]))
                .collect::<Vec<_>>()
                .join(","),
            1,
        );
    }
    let item = |item: &str| {
        let (path, alias) = item
            .split_once(" as ")
            .map_or((item, None), |(path, alias)| (path, Some(alias)));
        let path: Vec<_> = path
            .trim()
            .trim_end_matches("::self")
            .split("::")
            .map(str::to_owned)
            .collect();
        let name = alias.map_or_else(|| path[path.len() - 1].clone(), str::to_owned);
        (path, name)
    };
    list.split(',').map(item).collect()
}

static USE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?m)^\s*(pub(?:\([\w: ]+\))? )?use ([^;]+);"));

impl Crate {
    fn of(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let ignored = regex(
            r##"(?s)//[^\n]*|mod \w+;|r#".*?"#|b?'\\?"'|"(?:\\.|[^"\\])*"|#\[cfg\(test\)\]\nmod tests \{.*"##,
        );
        let (mut code, mut bound) = (BTreeMap::new(), BTreeMap::new());
        for (path, text) in files {
            let module: Module = path
                .split('/')
                .filter(|part| !["mod", "lib"].contains(part))
                .map(str::to_owned)
                .collect();
            let text = ignored.replace_all(&text, "").into_owned();
            for (path, name) in USE.captures_iter(&text).flat_map(|line| flatten(&line[2])) {
                bound.insert((module.clone(), name), path);
            }
            code.insert(module, text);
        }
        Self { code, bound }
    }

    fn read() -> Self {
        fn sources(path: PathBuf) -> Vec<PathBuf> {
            if path.is_dir() {
                files_in(&path).into_iter().flat_map(sources).collect()
            } else {
                vec![path]
            }
        }
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let files = sources(root.clone())
            .into_iter()
            .filter(|file| file.extension().is_some_and(|end| end == "rs"));
        let named = files.map(|file| {
            let path = file.strip_prefix(&root).unwrap().with_extension("");
            (
                path.to_str().unwrap().replace('\\', "/"),
                fs::read_to_string(file).unwrap(),
            )
        });
        Self::of(named.filter(|(path, _)| !path.contains("/tests")))
    }

    /// The module that defines what `path` names in `from`, through any re-exports. `None` if it is not ours.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<Module> {
        let mut at = from.to_vec();
        for (index, segment) in path.iter().enumerate() {
            let child = [&at[..], std::slice::from_ref(segment)].concat();
            match (
                segment.as_str(),
                self.bound.get(&(at.clone(), segment.clone())),
            ) {
                ("crate", _) => at.clear(),
                ("super", _) => _ = at.pop(),
                _ if self.code.contains_key(&child) => at = child,
                (_, Some(target)) if target[0] != *segment => {
                    return self.resolve(&at, &[target, &path[index + 1..]].concat());
                }
                _ => return (index > 0).then_some(at),
            }
        }
        Some(at)
    }

    /// Who uses whom. What a module only passes on counts for those who take it.
    fn imports(&self) -> BTreeSet<(Module, Module)> {
        let (inline, item) = (
            regex(r"\b\w+(?:::\w+)+"),
            regex(r"\b(fn|struct|enum|const|static|type) "),
        );
        let mut imports = BTreeSet::new();
        for (module, code) in self.code.iter().filter(|(_, code)| item.is_match(code)) {
            let rest = USE.replace_all(code, "");
            let declared = USE.captures_iter(code).flat_map(|line| {
                let is_used = |name: &str| line.get(1).is_none() || rest.contains(name);
                flatten(&line[2])
                    .into_iter()
                    .filter(|(_, name)| is_used(name))
                    .collect::<Vec<_>>()
            });
            for (path, _) in declared.chain(
                inline
                    .find_iter(&rest)
                    .flat_map(|path| flatten(path.as_str())),
            ) {
                imports.extend(
                    self.resolve(module, &path)
                        .filter(|to| to != module)
                        .map(|to| (module.clone(), to)),
                );
            }
        }
        imports
    }

    /// Each import as one between two children of the same parent, whose own items count as the child `mod`.
    fn between_siblings(&self) -> BTreeSet<(String, String, String)> {
        let lifted = self.imports().into_iter().map(|(from, to)| {
            let depth = from
                .iter()
                .zip(&to)
                .take_while(|(one, other)| one == other)
                .count();
            let child = |module: &Module| module.get(depth).cloned().unwrap_or("mod".to_owned());
            (from[..depth].join("::"), child(&from), child(&to))
        });
        lifted.collect()
    }

    /// The imports that lie on a circle.
    fn circles(&self) -> Vec<String> {
        let edges = self.between_siblings();
        let leads_back = |(parent, from, to): &&(String, String, String)| {
            let mut reached = vec![to];
            for index in 0.. {
                let Some(&at) = reached.get(index) else { break };
                let next = edges
                    .iter()
                    .filter(|edge| edge.0 == *parent && edge.1 == *at)
                    .map(|edge| &edge.2);
                reached.extend(
                    next.filter(|next| !reached.contains(next))
                        .collect::<Vec<_>>(),
                );
            }
            reached.contains(&from)
        };
        edges
            .iter()
            .filter(leads_back)
            .map(|(parent, from, to)| format!("{parent}: {from} uses {to}"))
            .collect()
    }
}

static SOURCE: LazyLock<Crate> = LazyLock::new(Crate::read);

#[test]
fn a_module_imports_only_from_those_above_it() {
    let edges = SOURCE.between_siblings();
    for (parent, order) in LAYERS {
        let rank = |name: &str| {
            order
                .split(' ')
                .position(|known| known == name)
                .unwrap_or_else(|| panic!("{name} is in no layer"))
        };
        let within: Vec<_> = edges.iter().filter(|edge| edge.0 == parent).collect();
        assert!(
            within.len() > order.split(' ').count(),
            "the imports were not found"
        );
        assert_eq!(
            within
                .into_iter()
                .find(|(_, from, to)| rank(to) > rank(from)),
            None
        );
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    assert_eq!(SOURCE.circles(), [""; 0]);
}

#[test]
fn a_circle_is_seen_however_its_imports_are_spelled() {
    let circles = |last: &str| {
        let files = [
            ("lib", "pub use top::Renamed;"),
            (
                "top/mod",
                "pub use one::One as Renamed;\npub use two::Two;\nfn own() { one::f() }",
            ),
            (
                "top/one",
                "use super::{Two, other::{self, A}};\nstruct One;",
            ),
            ("top/two", "fn f() { crate::top::deep::leaf::g() }"),
            ("top/deep/mod", ""),
            ("top/deep/leaf", &format!("{last}\nfn g() {{}}")),
        ];
        Crate::of(files.map(|(path, code)| (path.to_owned(), code.to_owned()))).circles()
    };
    for closing in [
        "use crate::Renamed;",
        "use super::super::{one::{One}};",
        "const A: u8 = crate::top::one::B;",
    ] {
        assert_eq!(circles(closing)[0], "top: deep uses one", "{closing}");
    }
    assert_eq!(circles("use crate::top::own;")[0], "top: deep uses mod");
    assert!(
        !circles("// use crate::Renamed;")
            .iter()
            .any(|edge| edge.contains("deep"))
    );
}
