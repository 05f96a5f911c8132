//! Seeded histories of a main line, each run twice: alone, and with unmerged branches and
//! read-only commands in between.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{BRANCH, GATE, listed, repository, resolved, silent};
use crate::harness::{Sandbox, Script};

const NIGHTS: usize = 6;

/// The lines of each file.
type Tree = BTreeMap<String, Vec<String>>;

/// A function with a flaw that the reviewer reports as "Door `name`".
fn flawed(name: &str) -> [String; 3] {
    [
        format!("def {name}():"),
        format!("    open_{name}()  # BUG(security): Door {name}"),
        format!("    close_{name}()"),
    ]
}

fn pick(tree: &Tree, random: &mut Rng) -> String {
    random.choice(tree.keys()).unwrap().clone()
}

/// Changes one file, and gives its path. `name` makes what is written unlike any other edit.
fn edit(tree: &mut Tree, name: &str, random: &mut Rng) -> String {
    let mut path = pick(tree, random);
    let mut lines = tree.remove(&path).unwrap();
    let flaw = lines.iter().position(|line| line.contains("BUG"));
    match (random.u8(..4), flaw) {
        (0, _) => path = format!("{name}.py"),
        (1, Some(flaw)) => lines[flaw] = format!("    check_{name}()"),
        (2, _) => lines.insert(0, format!("import {name}")),
        _ => lines.extend(flawed(name)),
    }
    tree.insert(path.clone(), lines);
    path
}

/// Makes `tree` the working tree, with a reviewer that reports every flaw or none.
fn check_out(sandbox: &Sandbox, tree: &Tree, is_silent: bool) {
    let paths = fs::read_dir(&sandbox.root).unwrap().map(|entry| entry.unwrap().path());
    for source in paths.filter(|path| path.extension().is_some_and(|it| it == "py")) {
        fs::remove_file(source).unwrap();
    }
    for (path, lines) in tree {
        sandbox.write(path, lines.join("\n") + "\n");
    }
    let missed = tree.keys().filter(|_| is_silent);
    sandbox.script(missed.fold(Script::default(), |script, path| script.always(path, silent())));
}

fn show(sandbox: &Sandbox, tree: &Tree, random: &mut Rng) -> String {
    let path = pick(tree, random);
    let commands = [
        &["plan"][..],
        &["explain", &path],
        &["synthesize"],
        &["synthesize", &path],
        &["findings"],
        &["status"],
    ];
    let args = random.choice(commands).unwrap();
    let run = sandbox.run(args);
    assert!(matches!(run.status.unwrap().code(), Some(0 | 3)), "{args:?}: {}", run.stderr);
    assert!(run.launches.is_empty());
    args.join(" ")
}

/// Audits a branch of `main`, and runs a read-only command on each. Says what it did.
fn disturb(sandbox: &Sandbox, main: &Tree, name: &str, random: &mut Rng) -> String {
    let (mut branch, is_silent) = (main.clone(), random.u8(..3) == 0);
    let path = edit(&mut branch, name, random);
    // A review of content that the main line also has would rightly serve the main line.
    branch.get_mut(&path).unwrap().push(format!("{name} = 1"));
    check_out(sandbox, &branch, is_silent);
    let run = sandbox.run(&BRANCH);
    assert!(matches!(run.status.unwrap().code(), Some(0 | 4)), "{}", run.stderr);
    let on_branch = show(sandbox, &branch, random);
    check_out(sandbox, main, false);
    let on_main = show(sandbox, main, random);
    format!(
        "branch {path} {:?}, silent: {is_silent}; {on_branch}; on main: {on_main}",
        branch[&path]
    )
}

fn result(sandbox: &Sandbox, args: &[&str]) -> Value {
    let run = sandbox.run(args);
    let exit = run.status.unwrap().code();
    assert!(matches!(exit, Some(0 | 4)), "{}", run.stderr);
    let findings =
        ["id", "title", "affected_files/0/path", "change"].map(|key| listed(sandbox, key));
    json!({"exit": exit, "paid_for": run.paid_for(), "findings": findings, "resolved": resolved(sandbox)})
}

fn check(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let [alone, disturbed] = [(); 2].map(|()| repository());
    let mut tree: Tree = ["a", "b"].map(|name| (format!("{name}.py"), flawed(name).into())).into();
    let (mut earlier, mut reported, mut log) = (Vec::<Tree>::new(), BTreeSet::new(), String::new());
    for night in 0..NIGHTS {
        let is_first = night == 0;
        match random.u8(..6) {
            _ if is_first => {}
            0 => tree = random.choice(&earlier).unwrap().clone(),
            1 => {}
            _ => drop(edit(&mut tree, &format!("main{night}"), &mut random)),
        }
        if earlier.last() != Some(&tree) {
            for sandbox in [&alone, &disturbed] {
                check_out(sandbox, &tree, false);
                sandbox.commit();
            }
            earlier.push(tree.clone());
        }
        if !is_first {
            log += &(disturb(&disturbed, &tree, &format!("topic{night}"), &mut random) + "\n");
        }

        let scope = (!is_first && random.u8(..4) == 0).then(|| pick(&tree, &mut random));
        let gate = if random.u8(..3) == 0 { &[][..] } else { &GATE };
        let args: Vec<_> =
            ["run-to-completion"].iter().chain(gate).copied().chain(scope.as_deref()).collect();
        let is_silent = !is_first && random.bool();
        log += &format!("night {night}: {args:?}, silent: {is_silent}, {tree:?}\n");
        let [expected, actual] = [&alone, &disturbed].map(|sandbox| {
            check_out(sandbox, &tree, is_silent);
            result(sandbox, &args)
        });
        assert!(actual == expected, "{log}gave {actual}\nnot  {expected}");

        let titles = BTreeSet::from_iter(listed(&alone, "title"));
        reported.retain(|title: &String| tree.values().flatten().any(|line| line.ends_with(title)));
        assert!(scope.is_some() || reported.is_subset(&titles), "{log}lost one of {reported:?}");
        reported.extend(titles);
    }
}

#[test]
fn no_branch_or_read_only_command_changes_mains_result_and_no_unfixed_finding_is_lost() {
    (0..3).for_each(check);
}
