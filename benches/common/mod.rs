//! What the benchmarks share: generated repositories, a scratch home, measuring, and verdicts.

pub mod measure;
pub mod repository;
pub mod sandbox;
pub mod target;
