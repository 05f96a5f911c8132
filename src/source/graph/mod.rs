//! Which files use which.
//!
//! Each language has a `scan`, which sees one text, and a resolver, which sees every file's scan.

mod build;
mod c;
mod csharp;
mod edge;
mod files;
mod go;
mod javascript;
mod jvm;
mod lexer;
mod names;
mod namespaces;
mod node;
mod php;
mod python;
mod ruby;
mod rust;
mod scans;
mod subjects;
#[cfg(test)]
mod tests;

pub use build::{Graph, scan_file};
pub use edge::{Edge, EdgeKind, FileId};
pub use scans::Scan;
