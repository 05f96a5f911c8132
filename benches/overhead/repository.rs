//! Generates a repository of ordinary source files. The same shape gives the same bytes.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use strum::VariantArray;

use crate::common::code::{Language, NOUNS};

pub struct Shape<'a> {
    pub folders: usize,
    /// Every folder gets a file of each of these lengths, in lines, rounded up to a whole function.
    pub file_lines: &'a [usize],
}

pub struct Generated {
    pub files: usize,
    pub bytes: usize,
}

pub fn generate(root: &Path, shape: &Shape) -> anyhow::Result<Generated> {
    let mut rng = Rng::with_seed(1);
    let mut generated = Generated { files: 0, bytes: 0 };
    for (number, language) in (0..shape.folders).zip(Language::VARIANTS.iter().cycle()) {
        let folder = root.join(format!("services/area{:03}/src/module{number:05}", number / 50));
        fs::create_dir_all(&folder)?;
        for (index, lines) in shape.file_lines.iter().enumerate() {
            let text = language.functions(*lines, &mut rng);
            let name = format!("{}_{index}.{}", NOUNS[index % NOUNS.len()], language.extension());
            fs::write(folder.join(name), &text)?;
            generated.files += 1;
            generated.bytes += text.len();
        }
    }
    Ok(generated)
}
