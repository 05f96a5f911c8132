//! What the benchmarks share: generated code, a scratch home, a mock worker, measuring, and verdicts.

pub mod code;
pub mod measure;
pub mod sandbox;
pub mod target;
pub mod worker;
