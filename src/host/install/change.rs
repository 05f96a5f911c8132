//! What it takes to bring one file up to date, and the making of such changes.

use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use serde::Serialize;
use tempfile::NamedTempFile;

use super::assets::{Asset, Content, MARK};
use super::block;
use super::names::mentions_this_tool;
use crate::source::ContentHash;
use crate::support::{files, text};

const MAX_BYTES: u64 = 16 << 20;

pub enum Need {
    Nothing,
    /// The file is the user's to keep, for this reason.
    LeftAlone(&'static str),
    /// The last change is to the asset. An earlier one saves a copy of the file that it replaces.
    Changes(Vec<Change>),
}

#[derive(Clone, Serialize)]
pub struct Change {
    pub path: PathBuf,
    pub mode: Mode,
    #[serde(skip)]
    bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Mode {
    Created,
    Updated,
    Removed,
}

/// Where assets go.
pub struct Destination<'a> {
    /// The repository, in which symlinks are never followed. Those in the user's home, as to
    /// dotfiles, are followed.
    pub root: Option<&'a Path>,
    /// The folder for copies of the user's files that get replaced.
    pub copies: PathBuf,
}

impl Destination<'_> {
    pub fn need(&self, asset: &Asset) -> anyhow::Result<Need> {
        if let Some(link) = self.link_above(&asset.path) {
            return match asset.content {
                Content::Retired => Ok(Need::Nothing),
                // AGENTS.md is often a symlink, and every host works without the block.
                Content::Block(_) => Ok(Need::LeftAlone("it is behind a symlink")),
                _ => bail!("{} is a symlink, and is never written through", link.display()),
            };
        }
        let path = asset.path.canonicalize().unwrap_or_else(|_| asset.path.clone());
        let old = match files::read_bounded(&path, MAX_BYTES) {
            Ok(old) => Some(old),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(_) if matches!(asset.content, Content::Retired) => None,
            Err(error) => return Err(error).context("it cannot be read"),
        };
        let old_bytes = old.as_deref().unwrap_or_default();
        let old_text = text::decode(old_bytes);
        let is_foreign = !old_bytes.is_empty() && !old_text.contains(MARK);
        let new = match &asset.content {
            Content::Own(bytes) => Some(bytes.clone()),
            Content::Command(_) if is_foreign && !mentions_this_tool(&old_text) => {
                return Ok(Need::LeftAlone("it is not audit-code's; remove it to get ours"));
            }
            // Git may have changed its line ends.
            Content::Command(text) if text.lines().eq(old_text.lines()) => old.clone(),
            Content::Command(text) => Some(text.clone().into_bytes()),
            Content::Block(body) => Some(edit(old_bytes, |text| block::put(text, body))?),
            Content::Settings(settings) => Some(edit(old_bytes, |text| settings.put(text))?),
            Content::Retired => old.clone().filter(|_| !mentions_this_tool(&old_text)),
        };
        if new == old {
            return Ok(Need::Nothing);
        }
        let is_locked = path.metadata().is_ok_and(|it| it.permissions().readonly());
        ensure!(!is_locked, "it is read-only; make it writable");
        let mut changes = Vec::new();
        if is_foreign && matches!(asset.content, Content::Command(_) | Content::Retired) {
            changes.push(self.copy(&path, old_bytes)?);
        }
        let mode = match (&old, &new) {
            (None, _) => Mode::Created,
            (_, None) => Mode::Removed,
            _ => Mode::Updated,
        };
        changes.push(Change { path, mode, bytes: new.unwrap_or_default() });
        Ok(Need::Changes(changes))
    }

    fn copy(&self, of: &Path, bytes: &[u8]) -> anyhow::Result<Change> {
        let name = of.file_name().unwrap_or_default().display();
        let path = self.copies.join(format!("{:.8}-{name}", ContentHash::of(bytes)));
        if let Some(link) = self.link_above(&path) {
            bail!("{} is a symlink, and is never written through", link.display());
        }
        Ok(Change { path, mode: Mode::Created, bytes: bytes.to_vec() })
    }

    fn link_above<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let root = self.root?;
        path.ancestors().take_while(|it| *it != root).find(|it| it.is_symlink())
    }
}

/// Edits a file's text, and keeps its encoding and byte-order mark.
fn edit(old: &[u8], edit: impl FnOnce(&str) -> anyhow::Result<String>) -> anyhow::Result<Vec<u8>> {
    let marked = Encoding::for_bom(old);
    let mark = &old[..marked.map_or(0, |(_, length)| length)];
    let encode = |text: &str| {
        let units = text.encode_utf16();
        let body: Vec<u8> = match marked {
            Some((it, _)) if it == UTF_16LE => units.flat_map(u16::to_le_bytes).collect(),
            Some((it, _)) if it == UTF_16BE => units.flat_map(u16::to_be_bytes).collect(),
            _ => text.into(),
        };
        [mark, &body].concat()
    };
    let text = text::decode(old);
    ensure!(encode(&text) == old, "its encoding is damaged; save it as UTF-8");
    Ok(encode(&edit(&text)?))
}

/// Drafts every file before it replaces any, so a full disk or a locked folder changes nothing.
pub fn apply(changes: &[Change]) -> anyhow::Result<()> {
    let failed = |change: &Change| format!("cannot write {}", change.path.display());
    let mut new_folders = Vec::new();
    let drafts: anyhow::Result<Vec<_>> = changes
        .iter()
        .map(|change| draft(change, &mut new_folders).with_context(|| failed(change)))
        .collect();
    let drafts = drafts.context("nothing was changed").inspect_err(|_| {
        new_folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    })?;
    for (change, draft) in changes.iter().zip(drafts) {
        let done = match change.mode {
            Mode::Removed => fs::remove_file(&change.path),
            _ => draft.persist(&change.path).map(drop).map_err(Into::into),
        };
        done.with_context(|| failed(change))?;
    }
    Ok(())
}

/// A removal gets an empty draft, which shows that its folder can be written.
fn draft(change: &Change, new_folders: &mut Vec<PathBuf>) -> anyhow::Result<NamedTempFile> {
    let folder = change.path.parent().context("it has no folder")?;
    let missing: Vec<_> = folder.ancestors().take_while(|it| !it.exists()).collect();
    new_folders.extend(missing.into_iter().rev().map(Path::to_owned));
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new()
        .prefix(files::DRAFT_PREFIX)
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    if let Ok(old) = change.path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(&change.bytes)?;
    if change.mode == Mode::Updated {
        draft.as_file().sync_all()?;
    }
    Ok(draft)
}
