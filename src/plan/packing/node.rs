//! A file that is being packed, with its size and its risk.

use super::size::{MAX_FILES, Size};
use crate::plan::PacketFile;
use crate::plan::risk::{self, Risk};
use crate::source::{FileId, Inventory};

pub struct Node {
    pub file: PacketFile,
    /// `None` for a file that the inventory lacks.
    pub id: Option<FileId>,
    pub size: Size,
    pub risk: Risk,
    pub widely_used: bool,
    pub is_hub: bool,
    pub is_product: bool,
}

impl Node {
    pub fn new(file: PacketFile, inventory: &Inventory) -> Self {
        let id = inventory.id_of(&file.source.path);
        let widely_used = id.is_some_and(|id| risk::is_widely_used(inventory, id));
        Self {
            id,
            size: Size::of(&file),
            risk: Risk::of(&file.source, widely_used),
            widely_used,
            is_hub: id.is_some_and(|id| is_hub(id, inventory)),
            is_product: risk::is_product(&file.source),
            file,
        }
    }

    pub fn folder(&self) -> &str {
        self.file.folder()
    }

    /// Sorts the files of a folder together, which their paths alone do not.
    pub fn place(&self) -> (&str, &str) {
        (self.folder(), &self.file.source.path)
    }
}

/// A hub is used by more than a quarter of the repository, or by more files than a packet holds.
fn is_hub(file: FileId, inventory: &Inventory) -> bool {
    let most_users = (inventory.files.len() / 4).clamp(12, MAX_FILES as usize);
    inventory.graph.incoming(file).len() > most_users
}
