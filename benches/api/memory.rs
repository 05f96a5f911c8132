//! Samples the memory of all this program's descendants together.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fs, process, thread};

const INTERVAL: Duration = Duration::from_millis(100);

/// What `work` returns, and the largest sum of proportional set sizes meanwhile, in bytes.
pub fn peak_during<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let (running, ended) = mpsc::channel::<()>();
    let sampler = thread::spawn(move || {
        let mut peak = 0;
        while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
            peak = peak.max(descendants().into_iter().filter_map(proportional_size).sum());
        }
        peak
    });
    let result = work();
    drop(running);
    (result, sampler.join().expect("sampling does not panic"))
}

fn descendants() -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let parents: Vec<_> = ids.filter_map(|id| Some((id, parent(id)?))).collect();
    let (mut family, mut next) = (vec![process::id()], 0);
    while let Some(&id) = family.get(next) {
        family.extend(parents.iter().filter(|(_, parent)| *parent == id).map(|(child, _)| child));
        next += 1;
    }
    family.split_off(1)
}

fn parent(id: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    stat.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
}

fn proportional_size(id: u32) -> Option<u64> {
    let rollup = fs::read_to_string(format!("/proc/{id}/smaps_rollup")).ok()?;
    let size = rollup.lines().find_map(|line| line.strip_prefix("Pss:"))?;
    Some(size.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}
