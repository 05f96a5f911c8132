//! The repository as tracking sees it.

use crate::source::ContentHash;

/// The auditable files as they are now. Tracking reads nothing else, so tests can hand it any tree.
pub trait Files {
    fn hash(&self, path: &str) -> Option<ContentHash>;

    fn text(&self, path: &str) -> Option<String>;

    /// Whether the file is deleted or empty. One that is merely excluded keeps its findings.
    fn is_gone(&self, path: &str) -> bool;

    /// The paths that hold this content.
    fn with_hash(&self, hash: ContentHash) -> Vec<&str>;

    /// Every path with its content's hash, in the order of the paths.
    fn all(&self) -> Box<dyn Iterator<Item = (&str, ContentHash)> + '_>;

    /// The files that use the file at `path`, or that it uses.
    fn neighbours(&self, path: &str) -> Vec<&str>;
}
