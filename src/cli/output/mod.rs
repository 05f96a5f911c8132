//! What commands print, log and measure.

pub mod envelope;
pub mod logging;
pub mod page;
pub mod progress;
pub mod summary;
pub mod telemetry;
pub mod terminal;
