use strum::VariantArray;

use super::*;
use crate::contract::Location;
use crate::findings::{Grounding, Verdict, fixtures};

fn defect(path: &str, severity: Severity, names: &[&str]) -> Defect {
    let mut defect = fixtures::defect(path, path);
    let first = defect.finding.affected_files[0].clone();
    let named = names.iter().map(|&path| Location { path: path.to_owned(), ..first.clone() });
    defect.finding.affected_files.extend(named);
    defect.finding.severity = severity;
    defect
}

fn blocks(defects: &[Defect], imports: &[(&str, &str)]) -> Vec<WorkBlock> {
    let uses = |path: &str| -> Vec<_> {
        imports.iter().filter(|(from, _)| *from == path).map(|&(_, to)| to).collect()
    };
    work_blocks(defects, uses)
}

fn owned(blocks: &[WorkBlock]) -> Vec<String> {
    blocks.iter().map(|block| block.owned_files.join(" ")).collect()
}

#[test]
fn related_files_share_a_block() {
    let low = |path| defect(path, Severity::Low, &[]);
    let mut defects = ["a/x", "b/x", "c/x", "e/x", "e/y", "f/x"].map(low).to_vec();
    defects.push(defect("d/x", Severity::High, &["c/x"]));
    let blocks = blocks(&defects, &[("a/x", "b/x"), ("a/x", "clean"), ("f/x", "clean")]);
    assert_eq!(owned(&blocks), ["c/x d/x", "a/x b/x", "e/x e/y", "f/x"]);
    assert_eq!(blocks[0].finding_ids, ["d/x", "c/x"]);
    assert_eq!(blocks[1].rationale, "2 findings in 2 files, related by imports.");
}

#[test]
fn neither_a_hub_nor_a_sweeping_finding_ties_files() {
    let paths: Vec<_> = (0..30).map(|index| format!("{index}/x")).collect();
    let paths: Vec<_> = paths.iter().map(String::as_str).collect();
    let mut defects: Vec<_> = paths.iter().map(|it| defect(it, Severity::Low, &[])).collect();
    defects.push(defect("hub", Severity::High, &paths));
    let imports: Vec<_> = paths.iter().map(|&path| (path, "hub")).collect();
    let blocks = blocks(&defects, &imports);
    assert_eq!(blocks.len(), 31);
    assert!(blocks.iter().all(|block| block.depends_on.is_empty()));
}

#[test]
fn a_block_follows_what_it_uses_but_waits_for_nothing_milder() {
    let full = |(path, severity)| vec![defect(path, severity, &[]); TARGET_FINDINGS];
    let high = Severity::High;
    let defects = [("a", high), ("b", high), ("c", high), ("d", Severity::Low)].map(full).concat();
    let blocks = blocks(&defects, &[("a", "b"), ("b", "c"), ("c", "d"), ("d", "a")]);
    assert_eq!(owned(&blocks), ["c", "b", "a", "d"]);
    let depends_on: Vec<_> = blocks.iter().map(|block| block.depends_on.join(" ")).collect();
    assert_eq!(depends_on, ["", "block-1", "block-2", "block-3"]);
}

#[test]
fn any_findings_on_any_graph_give_blocks_that_can_be_handed_out() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let paths: Vec<_> =
            (0..random.usize(1..40)).map(|it| format!("{}/{it}", random.u8(..6))).collect();
        let pick = |random: &mut fastrand::Rng| paths[random.usize(..paths.len())].as_str();
        let imports: Vec<_> =
            (0..random.usize(..150)).map(|_| (pick(&mut random), pick(&mut random))).collect();
        let mut defects = Vec::new();
        for id in 0..random.usize(..90) {
            let names: Vec<_> = (0..random.usize(..8)).map(|_| pick(&mut random)).collect();
            let severity = *random.choice(Severity::VARIANTS).unwrap();
            let mut defect = defect(pick(&mut random), severity, &names);
            defect.finding.id = id.to_string();
            match random.u8(..10) {
                0 => defect.grounding = Grounding::Ungrounded,
                1 => defect.verdict = Verdict::Refuted,
                2 => defect.dismissed = Some("Meant.".to_owned()),
                _ => {}
            }
            defects.push(defect);
        }
        let listed = blocks(&defects, &imports);

        let (mut files, mut ids, mut earlier) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for block in &listed {
            assert!(block.owned_files.iter().all(|it| files.insert(it)), "seed {seed}");
            assert!(block.finding_ids.iter().all(|it| ids.insert(it)), "seed {seed}");
            assert!(block.depends_on.iter().all(|it| earlier.contains(&it)), "seed {seed}");
            earlier.push(&block.id);
            let is_small = block.finding_ids.len() <= TARGET_FINDINGS;
            assert!(is_small || block.owned_files.len() == 1, "seed {seed}");
            let held = defects.iter().map(|it| &it.finding);
            let held = held.filter(|it| block.finding_ids.contains(&it.id));
            let homes: BTreeSet<_> = held.clone().map(path_of).collect();
            assert_eq!(Vec::from_iter(homes), block.owned_files, "seed {seed}");
            assert_eq!(held.map(|it| it.severity).max(), Some(block.max_severity), "seed {seed}");
        }
        let standing = defects.iter().filter(|it| it.stands()).map(|it| &it.finding.id);
        assert_eq!(ids, standing.collect(), "seed {seed}");
        assert!(listed.is_sorted_by_key(|block| Reverse(block.max_severity)), "seed {seed}");
        random.shuffle(&mut defects);
        assert_eq!(blocks(&defects, &imports), listed, "seed {seed}");
    }
}
