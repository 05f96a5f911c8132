//! Packs small repositories, from their files on disk to the plan's description and figures.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::*;
use crate::contract::Tier;
use crate::plan::default_lenses::default_lenses;
use crate::plan::{describe, description::routes, metrics};
use crate::source::{self, ScanOptions};

const LIMITS: PacketLimits = PacketLimits { lines: 100, tokens: 100_000 };
const RISKY: &str = "os.system(request.args['x'])";

/// Python files.
struct Repository(TempDir);

impl Repository {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// Each file is its path, its first lines and its length.
    fn of(files: &[(&str, &str, usize)]) -> Self {
        let repository = Self::new();
        files.iter().for_each(|(path, start, lines)| repository.write(path, start, *lines));
        repository
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, path: &str, start: &str, lines: usize) {
        let path = self.root().join(path);
        let text: Vec<_> = start.lines().chain(std::iter::repeat("x = 1")).take(lines).collect();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text.join("\n")).unwrap();
    }

    fn plan(&self) -> (Inventory, Vec<Packet>) {
        let options =
            ScanOptions { own_paths: Vec::new(), max_file_bytes: 1 << 24, max_files: 1 << 20 };
        let inventory = source::scan(self.root(), &options).unwrap();
        let packets = pack(work(&inventory), &inventory, LIMITS);
        (inventory, packets)
    }

    fn packed(&self) -> Vec<String> {
        self.plan().1.iter().map(|packet| packet.paths().join(" ")).collect()
    }
}

fn work(inventory: &Inventory) -> Vec<PacketFile> {
    let files = inventory.files.iter();
    files.map(|it| PacketFile::whole(it.clone(), default_lenses(it).collect())).collect()
}

#[test]
fn imports_outweigh_folders() {
    let repository = Repository::of(&[
        ("a/cart.py", "import b.prices", 50),
        ("a/user.py", "import b.names", 50),
        ("b/names.py", "", 50),
        ("b/prices.py", "", 50),
    ]);
    let mut packed = repository.packed();
    packed.sort();
    assert_eq!(packed, ["a/cart.py b/prices.py", "a/user.py b/names.py"]);

    let (inventory, packets) = repository.plan();
    let quality = metrics(&packets, &inventory, LIMITS).packet_quality;
    let edges = quality.import_edges;
    assert_eq!((edges.count, edges.share_inside, edges.share_inside_in_path_order), (2, 1.0, 0.0));
    assert_eq!(quality.mean_fill, 1.0);
}

#[test]
fn the_metrics_and_the_description_agree_on_cohesion() {
    let repository = Repository::of(&[
        ("a.py", "import b", 10),
        ("b.py", "import a", 10),
        ("c.py", "import large", 10),
        ("d.py", "", 10),
        ("large.py", "", 101),
    ]);
    assert_eq!(repository.packed(), ["a.py b.py c.py d.py", "large.py"]);
    let (inventory, packets) = repository.plan();
    let small = describe(&packets[0], &inventory, repository.root()).quality;
    assert_eq!((small.cohesion_score, small.unexplained_file_count), (0.667, 2));
    let all = metrics(&packets, &inventory, LIMITS).packet_quality;
    assert_eq!((all.average_cohesion_score, all.unexplained_file_count), (0.834, 2));
}

#[test]
fn a_hub_is_context_and_not_glue() {
    let repository = Repository::of(&[("util/log.py", "", 10), ("util/time.py", "", 90)]);
    (0..40).for_each(|it| repository.write(&format!("app/m{it:02}.py"), "import util.log", 10));
    assert!(repository.packed().contains(&"util/log.py util/time.py".to_owned()));
    let (inventory, packets) = repository.plan();
    let user = packets.iter().find(|packet| packet.id.starts_with("app")).unwrap();
    assert_eq!(describe(user, &inventory, repository.root()).boundary_files, ["util/log.py"]);
}

#[test]
fn a_large_file_is_alone_and_its_neighbours_stay_together() {
    let repository =
        Repository::of(&[("a.py", "import b", 10), ("b.py", "", 101), ("c.py", "", 10)]);
    assert_eq!(repository.packed(), ["a.py c.py", "b.py"]);
    let (_, packets) = repository.plan();
    assert!(!packets[0].is_large());
    assert_eq!(packets[1].tasks()[0].tags, ["large_file"]);
}

#[test]
fn a_test_joins_its_source_unless_that_is_risky() {
    let repository = Repository::of(&[
        ("add.py", "", 50),
        ("run.py", RISKY, 50),
        ("tests/test_add.py", "import add", 50),
        ("tests/test_run.py", "import run", 50),
    ]);
    assert_eq!(repository.packed(), ["run.py", "add.py tests/test_add.py", "tests/test_run.py"]);
    let tiers: Vec<_> = repository.plan().1.iter().map(Packet::tier).collect();
    assert_eq!(tiers, [Tier::Deep, Tier::Standard, Tier::Small]);
}

#[test]
fn modules_of_just_over_half_a_packet_do_not_leave_the_plan_half_empty() {
    let repository = Repository::new();
    for module in 0..10 {
        for part in 0..5 {
            repository.write(&format!("m{module}/p{part}.py"), &format!("import m{module}.p0"), 11);
        }
    }
    let (inventory, packets) = repository.plan();
    assert!(metrics(&packets, &inventory, LIMITS).packet_quality.mean_fill >= 0.7);
}

#[test]
fn a_description_names_entry_points_and_edges() {
    let repository = Repository::of(&[
        ("app.py", "import db\n@app.post('/orders')\nif __name__ == '__main__':", 50),
        ("db.py", "import pool", 40),
        ("notes.py", "", 10),
        ("pool.py", "", 200),
        ("tests/test_other.py", "import pytest\ndef test_a(): pass\n@app.get('/fake')", 90),
    ]);
    let (inventory, packets) = repository.plan();
    let described = describe(&packets[0], &inventory, repository.root());
    assert_eq!(described.entrypoints, ["main -> app.py", "POST /orders -> app.py"]);
    assert_eq!(described.boundary_files, ["pool.py"]);
    let edges: Vec<_> = described.key_edges.iter().map(|it| (&*it.from, &*it.to)).collect();
    assert_eq!(edges, [("app.py", "db.py")]);
    assert_eq!(
        serde_json::to_value(described.quality).unwrap(),
        serde_json::json!({
            "cohesion_score": 0.5,
            "internal_edge_count": 1,
            "boundary_edge_count": 1,
            "unexplained_file_count": 1,
        })
    );
    assert_eq!(
        serde_json::to_value(routes(&inventory, repository.root())).unwrap(),
        serde_json::json!([{"path": "/orders", "handler": "app.py", "method": "POST"}])
    );
}

#[test]
fn any_part_of_a_repository_packs_completely_within_any_limits_and_in_any_order() {
    let mut random = fastrand::Rng::with_seed(5);
    let name = |number: usize| format!("{}/m{number}", ["a", "b", "b/c", "tests"][number % 4]);
    for _ in 0..5 {
        let repository = Repository::new();
        for number in 0..120 {
            let used: Vec<_> = (0..3).map(|_| random.usize(..120) >> random.u32(..7)).collect();
            let imports = used.iter().map(|&it| format!("import {}\n", name(it).replace('/', ".")));
            let start = imports.collect::<String>() + if random.u8(..6) == 0 { RISKY } else { "" };
            let lines = 1 + (random.usize(..200) >> random.u32(..6));
            repository.write(&format!("{}.py", name(number)), &start, lines);
        }
        let (inventory, _) = repository.plan();
        for _ in 0..30 {
            let limits = PacketLimits { lines: random.u32(..600), tokens: random.u64(..6000) };
            let (mut files, share) = (work(&inventory), random.f64());
            files.retain(|_| random.f64() < share);
            let packets = pack(files.clone(), &inventory, limits);

            let mut packed: Vec<_> = packets.iter().flat_map(|it| it.files.clone()).collect();
            packed.sort_by(|a, b| a.source.path.cmp(&b.source.path));
            assert_eq!(packed, files);
            for packet in &packets {
                let fits = packet.lines() <= limits.lines.into()
                    && packet.estimated_tokens() <= limits.tokens;
                assert_eq!(packet.is_large(), !fits);
                assert!(packet.files.len() == 1 || fits);
            }
            assert!(packets.is_sorted_by_key(|packet| Reverse(packet.priority())));
            random.shuffle(&mut files);
            assert_eq!(pack(files, &inventory, limits), packets);
        }
    }
}
