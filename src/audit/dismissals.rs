//! `.audit-dismissals.json`: reading it, and editing it without disturbing what people wrote.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstRootNode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::findings::Dismissal;
use crate::support::{files, jsonc};

const MAX_BYTES: u64 = 64 << 20;
const EMPTY: &str = "{\n  \"version\": 1,\n  \"dismissals\": []\n}\n";

/// `.audit-dismissals.json`, which a team commits.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Dismissals {
    pub version: u32,
    pub dismissals: Vec<Dismissal>,
}

impl Dismissals {
    pub const NAME: &str = ".audit-dismissals.json";
    const VERSION: u32 = 1;

    /// None, if there is no such file.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        Ok(Self::read_with_text(path)?.0)
    }

    fn read_with_text(path: &Path) -> anyhow::Result<(Self, String)> {
        let read = || {
            let text = match files::read_text(path, MAX_BYTES) {
                Err(error) if error.kind() == ErrorKind::NotFound => EMPTY.to_owned(),
                read => read?,
            };
            anyhow::Ok((Self::parse(&text)?, text))
        };
        read().with_context(|| format!("correct {}", path.display()))
    }

    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let document: Value = jsonc_parser::parse_to_serde_value(text, &Default::default())?;
        let version = document["version"].as_u64().unwrap_or_default();
        ensure!(version <= Self::VERSION.into(), "version {version} needs a newer audit-code");
        Ok(serde_path_to_error::deserialize(document)?)
    }
}

/// The file, open for editing. Comments, layout and unknown keys stay as they are.
pub struct DismissalsEditor {
    path: PathBuf,
    /// As they are in `list`, one for one.
    entries: Vec<Dismissal>,
    document: CstRootNode,
    list: CstArray,
    _turn: Option<File>,
}

impl DismissalsEditor {
    pub fn open(path: PathBuf) -> anyhow::Result<Self> {
        // Editors take turns where the file system can lock a folder.
        let turn = path.parent().and_then(|it| File::open(it).ok()).filter(|it| it.lock().is_ok());
        let shown = path.display();
        ensure!(
            !path.is_symlink(),
            "{shown} is a symlink, and is never written through; put a real file in its place"
        );
        let (Dismissals { dismissals: entries, .. }, text) = Dismissals::read_with_text(&path)?;
        let document = CstRootNode::parse(&text, &Default::default())?;
        let list = document.object_value().and_then(|it| it.array_value("dismissals"));
        let list = list
            .filter(|list| list.elements().len() == entries.len())
            .with_context(|| format!("correct {shown}: it needs one list named \"dismissals\""))?;
        Ok(Self { path, entries, document, list, _turn: turn })
    }

    pub fn entries(&self) -> &[Dismissal] {
        &self.entries
    }

    /// Adds a dismissal, or renews the one that has its id. Ids are hashes, so in their
    /// order the additions of two branches seldom meet.
    pub fn put(&mut self, new: Dismissal) -> anyhow::Result<()> {
        if !self.entries.iter().any(|it| it.id == new.id) {
            let index = self.entries.iter().take_while(|it| it.id < new.id).count();
            self.list.insert(index, jsonc::input(serde_json::to_value(&new)?));
            self.entries.insert(index, new);
            return Ok(());
        }
        let entries = self.entries.iter_mut().zip(self.list.elements());
        for (entry, node) in entries.filter(|(it, _)| it.id == new.id) {
            if let Some(reason) = node.as_object().and_then(|it| it.get("reason")) {
                reason.set_value(CstInputValue::String(new.reason.clone()));
            }
            entry.reason.clone_from(&new.reason);
            if let Some(anchor) = node.as_object().and_then(|it| it.get("anchor")) {
                anchor.set_value(jsonc::input(serde_json::to_value(new.anchor)?));
                entry.anchor = new.anchor;
            }
        }
        Ok(())
    }

    pub fn remove(&mut self, id: &str) {
        let nodes = self.list.elements().into_iter().zip(&self.entries);
        nodes.filter(|(_, it)| it.id == id).map(|(node, _)| node).for_each(CstNode::remove);
        self.entries.retain(|it| it.id != id);
    }

    pub fn save(self) -> anyhow::Result<()> {
        let text = self.document.to_string();
        ensure!(
            Dismissals::parse(&text).is_ok_and(|it| it.dismissals == self.entries),
            "{} is laid out so that it cannot be edited safely; look for a repeated key",
            self.path.display()
        );
        files::write_atomic(&self.path, text.as_bytes())
    }
}
