//! The rules that keep the window's source easy to extend.

use std::collections::BTreeMap;
use std::path::Path;

use regex::Regex;

/// Each file's module path below `ui`, and its text without comments and unit tests.
fn modules() -> BTreeMap<Vec<String>, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/ui");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let module = |file: std::path::PathBuf| {
        let stem = file.strip_prefix(&root).unwrap().with_extension("");
        let path = stem.iter().map(|part| part.to_str().unwrap().to_owned());
        let text = std::fs::read_to_string(&file).unwrap();
        let code = text.split("#[cfg(test)]").next().unwrap().lines();
        let code = code.filter(|line| !line.trim_start().starts_with("//"));
        let code = code.map(|line| line.replace("pub(super)", ""));
        (path.filter(|part| part != "mod").collect(), Vec::from_iter(code).join("\n"))
    };
    files.filter(|file| file.is_file()).map(module).collect()
}

fn users_of(words: &str) -> Vec<String> {
    let users = modules().into_iter().filter(|(_, code)| code.contains(words));
    users.map(|(module, _)| module.join("::")).collect()
}

#[test]
#[ignore = "needs the source"]
fn no_file_of_the_window_imports_itself_through_others() {
    let modules = modules();
    let path =
        Regex::new(r"(crate::ui|super(?:::super)*)((?:::[a-z_]+)*)(?:::\{([^}]*)\})?").unwrap();
    let imports_of = |(module, code): (&Vec<String>, &String)| {
        let children =
            modules.keys().filter(|other| other.split_last().is_some_and(|it| it.1 == module));
        let mut imports = Vec::from_iter(children.cloned());
        for found in path.captures_iter(code) {
            for last in found.get(3).map_or("", |names| names.as_str()).split(',') {
                let steps_up = found[1].matches("super").count();
                let parent = if steps_up > 0 { &module[..module.len() - steps_up] } else { &[] };
                let named = found[2].split("::").skip(1).chain([last.trim()]).map(str::to_owned);
                let mut target = Vec::from_iter(parent.iter().cloned().chain(named));
                while !modules.contains_key(&target) {
                    target.pop();
                }
                imports.push(target);
            }
        }
        (module.clone(), imports)
    };
    // What imports nothing that is left cannot be part of a cycle.
    let mut left: BTreeMap<_, _> = modules.iter().map(imports_of).collect();
    while let Some((leaf, _)) =
        left.iter().find(|(_, all)| all.iter().all(|it| !left.contains_key(it)))
    {
        left.remove(&leaf.clone());
    }
    assert!(left.is_empty(), "a cycle lies among {:?}", left.keys());
}

#[test]
#[ignore = "needs the source"]
fn only_the_lanes_start_threads_and_only_tasks_use_them() {
    assert_eq!(users_of("thread::spawn"), ["lanes"]);
    assert_eq!(users_of(".submit("), ["task"]);
}

#[test]
#[ignore = "needs the source"]
fn there_is_one_list_and_one_way_to_save() {
    // The contact sheet is a grid, in which the keys go by photo and not by row.
    assert_eq!(users_of(".show_rows("), ["tabs::hamming::gallery::sheet"]);
    assert_eq!(users_of("output::save("), ["settings::store", "shell::messages"]);
    // That is its lock, which stays empty.
    assert_eq!(users_of("File::"), ["settings::store"]);
    assert!(users_of("fs::write").is_empty());
}
