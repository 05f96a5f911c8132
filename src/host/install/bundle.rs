//! The Claude Desktop extension. It starts the installed program rather than a copy, so it is small,
//! and never older than the store that it opens.

use std::io::Write;
use std::path::Path;

use rawzip::ZipArchiveWriter;
use serde_json::{Value, json};

pub fn manifest(template: &str, root: &Path, program: &Path) -> anyhow::Result<String> {
    let mut manifest: Value = serde_json::from_str(template)?;
    manifest["version"] = json!(env!("CARGO_PKG_VERSION"));
    manifest["user_config"]["repo_root"]["default"] = serde_json::to_value(root)?;
    manifest["user_config"]["program"]["default"] = serde_json::to_value(program)?;
    Ok(format!("{manifest:#}\n"))
}

/// The same files give the same bytes.
pub fn zip(files: &[(&str, &str)]) -> anyhow::Result<Vec<u8>> {
    let mut archive = ZipArchiveWriter::new(Vec::new());
    for &(name, text) in files {
        let (mut entry, config) = archive.new_file(name).unix_permissions(0o100_755).start()?;
        let mut writer = config.wrap(&mut entry);
        writer.write_all(text.as_bytes())?;
        let (_, descriptor) = writer.finish()?;
        entry.finish(descriptor)?;
    }
    Ok(archive.finish()?)
}
