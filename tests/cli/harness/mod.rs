//! A scratch repository, the binary that runs in it, and a scripted worker.
//!
//! No test may depend on the machine's speed: hold the workers, and wait for a condition.

pub mod catalogue;
pub mod host;
mod run;
mod sandbox;
mod script;
mod worker;

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::Value;

pub use run::Run;
pub use sandbox::{Sandbox, source};
pub use script::{Act, Script};

pub const BINARY: &str = env!("CARGO_BIN_EXE_audit-code");

/// Only a test that would otherwise hang waits this long.
const PATIENCE: Duration = Duration::from_secs(180);

#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "waited in vain");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn read(path: impl AsRef<Path>) -> String {
    match fs::read(&path) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(error) => panic!("cannot read {}: {error}", path.as_ref().display()),
    }
}

#[track_caller]
pub fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_str(&read(path)).unwrap()
}

/// Makes the folders too.
pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// The finished lines of a log that may be missing, or still growing.
fn read_json_lines<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    let log = fs::read(path).unwrap_or_default();
    let lines = log.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
    lines.map(|line| serde_json::from_slice(line).unwrap()).collect()
}

/// The string at `pointer` in each item of an array.
#[track_caller]
pub fn column(items: &Value, pointer: &str) -> Vec<String> {
    let cell = |item: &Value| match item.pointer(pointer) {
        Some(Value::String(text)) => text.clone(),
        _ => panic!("no string at {pointer} in {item}"),
    };
    items.as_array().expect("an array").iter().map(cell).collect()
}

#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// Checks each value against `schemas/<name>.schema.json`.
#[track_caller]
pub fn assert_valid<'a>(name: &str, values: impl IntoIterator<Item = &'a Value>) {
    let schema = read_json(format!("{}/schemas/{name}.schema.json", env!("CARGO_MANIFEST_DIR")));
    let validator = jsonschema::validator_for(&schema).unwrap();
    for value in values {
        if let Err(error) = validator.validate(value) {
            panic!("not a valid {name}: {error}\n{value:#}");
        }
    }
}
