//! Properties of tracking over seeded random histories, with a reviewer that is sometimes silent.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use fastrand::Rng;

use super::fixtures::finding;
use super::*;
use crate::source::ContentHash;

/// Each file is a list of functions, and every function has a name of its own.
#[derive(Clone, Default, PartialEq)]
struct Tree(BTreeMap<String, Vec<String>>);

fn function(name: u32, is_faulty: bool) -> String {
    let call = if is_faulty { "fault" } else { "sound" };
    format!("def f{name}():\n    a{name}()\n    {call}{name}()\n    b{name}()\n    c{name}()\n")
}

impl Files for Tree {
    fn hash(&self, path: &str) -> Option<ContentHash> {
        self.text(path).map(|text| ContentHash::of(text.as_bytes()))
    }

    fn text(&self, path: &str) -> Option<String> {
        self.0.get(path).map(|functions| functions.concat())
    }

    fn is_gone(&self, path: &str) -> bool {
        !self.0.contains_key(path)
    }

    fn with_hash(&self, hash: ContentHash) -> Vec<&str> {
        self.all().filter(|it| it.1 == hash).map(|it| it.0).collect()
    }

    fn all(&self) -> Box<dyn Iterator<Item = (&str, ContentHash)> + '_> {
        Box::new(self.0.keys().map(|path| (path.as_str(), self.hash(path).unwrap())))
    }

    fn neighbours(&self, _: &str) -> Vec<&str> {
        Vec::new()
    }
}

impl Tree {
    fn random(rng: &mut Rng) -> Self {
        let file = |rng: &mut Rng| (0..3).map(|_| function(rng.u32(..), rng.bool())).collect();
        Self((0..3).map(|index| (format!("m{index}.py"), file(rng))).collect())
    }

    fn edit(&mut self, rng: &mut Rng) {
        let path = rng.choice(self.0.keys()).unwrap().clone();
        let functions = self.0.get_mut(&path).unwrap();
        let index = rng.usize(..functions.len());
        match rng.u8(..5) {
            0 => functions.insert(index, function(rng.u32(..), rng.bool())),
            1 => functions[index] = function(rng.u32(..), rng.bool()),
            2 => {
                functions[index] =
                    functions[index].replace("fault", &format!("fix{}_", rng.u32(..)))
            }
            3 => {
                functions[index] =
                    functions[index].replace("()\n", &format!("()  # {}\n", rng.u32(..)))
            }
            _ => {
                let functions = self.0.remove(&path).unwrap();
                self.0.insert(format!("m{}.py", rng.u32(..)), functions);
            }
        }
    }

    fn path_with(&self, call: &str) -> Option<&String> {
        self.0.iter().find(|(_, it)| it.concat().contains(&format!(" {call}()"))).map(|it| it.0)
    }
}

#[derive(Clone, Default)]
struct Store {
    /// By content, with the path that was reviewed.
    reviews: HashMap<ContentHash, (String, FileFacts)>,
    branches: Vec<BranchFinding>,
    latest: Snapshot,
    accepted: Snapshot,
}

struct Run<'a> {
    tree: &'a Tree,
    since: Option<&'a Tree>,
    only: Option<&'a str>,
    is_silent: bool,
}

impl Store {
    fn track(&self, run: &Run, changed: Option<&BTreeSet<String>>) -> Tracking {
        let facts_of = |(path, hash): (&str, _)| {
            let (reviewed_as, mut facts) = self.reviews.get(&hash)?.clone();
            facts
                .sightings
                .iter_mut()
                .for_each(|it| rename_in(&mut it.finding, &reviewed_as, path));
            Some((path.to_owned(), facts))
        };
        let files = run.tree.all().filter_map(facts_of).collect();
        let facts = Facts { files, branches: self.branches.clone(), ..Facts::default() };
        let review_state = |path: &str| {
            let state =
                ReviewState { by_model: facts.files.contains_key(path), ..Default::default() };
            run.only.is_none_or(|only| only == path).then_some(state)
        };
        track(
            &self.latest,
            run.tree,
            &facts,
            &View { review_state: &review_state, shows: &|_| true, changed },
        )
    }

    /// Reviews what is new, and goes through the steps of a session.
    fn audit(&mut self, run: &Run) -> Changes {
        let changed = run.since.map(|base| {
            let paths = base.0.keys().chain(run.tree.0.keys());
            paths
                .filter(|path| base.0.get(*path) != run.tree.0.get(*path))
                .cloned()
                .collect::<BTreeSet<_>>()
        });
        let planned = self.track(run, changed.as_ref());
        for (path, hash) in run.tree.all() {
            if run.only.is_none_or(|it| it == path)
                && changed.as_ref().is_none_or(|it| it.contains(path))
            {
                let asked =
                    planned.in_view().filter(|it| it.path == path).map(|it| it.id().to_owned());
                let sightings = if run.is_silent { Vec::new() } else { review(run.tree, path) };
                let facts = FileFacts { sightings, asked: asked.collect(), ..Default::default() };
                self.reviews.entry(hash).or_insert((path.to_owned(), facts));
            }
        }
        let tracking = self.track(run, changed.as_ref());
        let changes = diff(&self.accepted.findings, &tracking, run.tree);
        if let Some(base) = run.since {
            let old: BTreeMap<_, _> =
                base.0.keys().filter_map(|it| Some((it.as_str(), base.text(it)?))).collect();
            let deleted = base.0.keys().find(|it| run.tree.is_gone(it));
            let texts = |path: &str| {
                old.get(path).or_else(|| old.get(deleted?.as_str())).map(String::as_str)
            };
            for found in branch_findings(&self.latest, tracking.in_view(), run.tree, texts) {
                self.branches
                    .push(BranchFinding { serial: self.branches.len() as i64 + 1, ..found });
            }
        } else {
            self.accepted = accept(&self.accepted.findings, &tracking, |_| true);
            self.latest = tracking.snapshot;
        }
        changes
    }
}

/// Reports each faulty call, with its name for a title.
fn review(tree: &Tree, path: &str) -> Vec<Sighting> {
    let text = tree.text(path).unwrap();
    let grounder = Grounder::new([(path, text.as_str())]);
    let faults = (1..).zip(text.lines()).filter(|(_, line)| line.contains("fault"));
    let report = |(number, line): (u32, &str)| {
        let title = line.trim().split('(').next().unwrap();
        grounder.ground(finding(title, path, number, Some(line)), "model", |_| false)
    };
    faults.map(report).collect()
}

/// The trees of a main line, which is edited and reverted.
fn history(rng: &mut Rng) -> Vec<Tree> {
    let mut trees = vec![Tree::random(rng)];
    for _ in 0..10 {
        let mut tree = trees.last().unwrap().clone();
        match rng.u8(..5) {
            0 => tree = rng.choice(&trees).unwrap().clone(),
            _ => tree.edit(rng),
        }
        trees.push(tree);
    }
    trees
}

fn night<'a>(tree: &'a Tree, rng: &mut Rng) -> Run<'a> {
    let only = rng.choice(tree.0.keys()).filter(|_| rng.u8(..5) == 0).map(String::as_str);
    Run { tree, since: None, only, is_silent: rng.bool() }
}

/// A change whose content the main line never has.
fn branch_of(base: &Tree, rng: &mut Rng) -> Tree {
    let mut tree = base.clone();
    tree.edit(rng);
    for (_, functions) in tree.0.iter_mut().filter(|(path, it)| base.0.get(*path) != Some(it)) {
        functions.push(function(rng.u32(..), true));
    }
    tree
}

#[test]
fn no_audit_of_a_branch_changes_the_next_result_of_the_main_line() {
    let mut recorded = 0;
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let (mut alone, mut shared) = (Store::default(), Store::default());
        let trees = history(&mut rng);
        for (index, tree) in trees.iter().enumerate() {
            let run = night(tree, &mut rng);
            assert_eq!(shared.audit(&run), alone.audit(&run), "seed {seed}, night {index}");
            let base = &trees[rng.usize(..=index)];
            let tree = &branch_of(base, &mut rng);
            shared.audit(&Run { tree, since: Some(base), only: None, is_silent: rng.u8(..4) == 0 });
        }
        recorded += shared.branches.len();
    }
    assert!(recorded > 300);
}

#[test]
fn a_reported_finding_is_listed_for_as_long_as_its_code_is_there() {
    let mut carried = 0;
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let (mut store, mut reported) = (Store::default(), BTreeMap::new());
        for (index, tree) in history(&mut rng).iter().enumerate() {
            let run = night(tree, &mut rng);
            let listed = store.audit(&run).findings;
            let listed: BTreeMap<_, _> =
                listed.into_iter().map(|it| (it.finding.title, it.finding.id)).collect();
            reported.retain(|title: &String, _| tree.path_with(title).is_some());
            for (title, id) in &reported {
                if run.only.is_none_or(|only| tree.path_with(title).unwrap() == only) {
                    assert_eq!(listed.get(title), Some(id), "seed {seed}, night {index}, {title}");
                    carried += 1;
                }
            }
            assert!(listed.keys().all(|title| tree.path_with(title).is_some()), "seed {seed}");
            reported.extend(listed);
        }
    }
    assert!(carried > 1000);
}

#[test]
fn a_finding_of_a_change_outlasts_silent_pushes_and_arrives_with_the_merge() {
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let (mut store, base) = (Store::default(), Tree::random(&mut rng));
        store.audit(&Run { tree: &base, since: None, only: None, is_silent: false });
        let mut tree = base.clone();
        tree.0.get_mut("m0.py").unwrap().push(function(7, true));
        for push in 0..5 {
            let since = (push < 4).then_some(&base);
            let listed =
                store.audit(&Run { tree: &tree, since, only: None, is_silent: push > 0 }).findings;
            let found = listed.iter().find(|it| it.finding.title == "fault7");
            assert_eq!(found.map(|it| it.change), Some(Change::New), "seed {seed}, push {push}");
            let mut next = tree.clone();
            next.edit(&mut rng);
            // Only a branch's own audit follows its renames.
            if next
                .path_with("fault7")
                .is_some_and(|it| push < 3 || Some(it) == tree.path_with("fault7"))
            {
                tree = next;
            }
        }
    }
}

#[test]
fn a_refutation_that_cites_many_places_still_depends_on_its_own_code() {
    let file = |index| (format!("m{index}.py"), vec![function(index, true)]);
    let tree = Tree((0..50).map(file).collect());
    let claim = crate::contract::Claim::of(&finding("t", "m0.py", 3, None), "C-1".into()).unwrap();
    let reason: String = (1..50).map(|index| format!("m{index}.py:2 ")).collect();
    let ruling = serde_json::json!({"id": "C-1", "verdict": "refuted", "reason": reason});
    let cited = cite_verdict(&claim, &serde_json::from_value(ruling).unwrap(), &tree);
    assert_eq!((cited.len(), &*cited[31].path), (32, "m0.py"));
}
