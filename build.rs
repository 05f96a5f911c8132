//! Lists the files of `config/rules/`, so that a new one is embedded with no change to the code.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=config/rules");
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("config/rules");
    let mut files = Vec::new();
    collect(&root, &mut files)?;
    files.sort();
    let mut list = String::new();
    for file in &files {
        let name = file.strip_prefix(&root)?;
        list += &format!(
            "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/config/rules/\", {name:?}))),\n"
        );
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("rule_files.rs"), format!("&[{list}]"))?)
}

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            collect(&path, files)?;
        } else if path.extension().is_some_and(|it| it == "yml") {
            files.push(path);
        }
    }
    Ok(())
}
