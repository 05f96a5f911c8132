//! Generates services whose files import one another. The same count gives the same bytes.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use fastrand::Rng;
use strum::VariantArray;

use crate::common::code::{Language, NOUNS};

const MODULES: usize = 50;
/// In one module. With these lengths a file has about 4 KB.
const FILE_LINES: [usize; 10] = [20, 30, 40, 50, 60, 80, 100, 120, 160, 260];
const SERVICE_FILES: usize = MODULES * FILE_LINES.len();

/// Writes `files` files of code, and the manifests and module lists that their languages need.
pub fn generate(root: &Path, files: usize) -> anyhow::Result<()> {
    let mut rng = Rng::with_seed(1);
    for (number, &language) in (0..files / SERVICE_FILES).zip(Language::VARIANTS.iter().cycle()) {
        let service = Service { name: format!("service{number:03}"), language };
        service.write(&root.join("services").join(&service.name), &mut rng)?;
    }
    Ok(())
}

struct Service {
    name: String,
    language: Language,
}

/// A file of a service.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Unit {
    module: usize,
    index: usize,
}

impl Unit {
    fn folder(self) -> String {
        format!("module{:02}", self.module)
    }

    fn stem(self) -> String {
        format!("{}_{:02}", NOUNS[self.index], self.module)
    }

    /// The type that it declares.
    fn name(self) -> String {
        let stem = self.stem().replace('_', "");
        stem[..1].to_uppercase() + &stem[1..]
    }

    /// Up to three files of its own module, two of the next few, and one of three hubs.
    fn imports(self, rng: &mut Rng) -> BTreeSet<Self> {
        let steps = [0, 0, 0, rng.usize(1..4), rng.usize(1..8)];
        let near = steps.map(|step| Self {
            module: (self.module + step) % MODULES,
            index: rng.usize(..FILE_LINES.len()),
        });
        let hub = Self { module: 0, index: rng.usize(..3) };
        near.into_iter().chain([hub]).filter(|&other| other != self).collect()
    }
}

impl Service {
    fn write(&self, top: &Path, rng: &mut Rng) -> anyhow::Result<()> {
        let (name, source) = (&self.name, top.join("src").join(&self.name));
        let units = |module| (0..FILE_LINES.len()).map(move |index| Unit { module, index });
        let declare = |name: String| format!("pub mod {name};\n");
        for module in 0..MODULES {
            let folder = source.join(Unit { module, index: 0 }.folder());
            fs::create_dir_all(&folder)?;
            for unit in units(module) {
                let is_java = matches!(self.language, Language::Java);
                let file = folder.join(if is_java { unit.name() } else { unit.stem() });
                fs::write(file.with_extension(self.language.extension()), self.text(unit, rng))?;
            }
            match self.language {
                Language::Python => fs::write(folder.join("__init__.py"), "")?,
                Language::Rust => {
                    let list: String = units(module).map(Unit::stem).map(declare).collect();
                    fs::write(folder.join("mod.rs"), list)?;
                }
                _ => {}
            }
        }
        match self.language {
            Language::Python => fs::write(source.join("__init__.py"), "")?,
            Language::Go => {
                fs::write(top.join("go.mod"), format!("module shop.test/{name}\n\ngo 1.22\n"))?
            }
            Language::Rust => {
                let folders = (0..MODULES).map(|module| Unit { module, index: 0 }.folder());
                fs::write(source.join("lib.rs"), folders.map(declare).collect::<String>())?;
                let manifest =
                    format!("[package]\nname = \"{name}\"\n[lib]\npath = \"src/{name}/lib.rs\"\n");
                fs::write(top.join("Cargo.toml"), manifest)?;
            }
            Language::TypeScript | Language::Java => {}
        }
        Ok(())
    }

    fn text(&self, unit: Unit, rng: &mut Rng) -> String {
        let (service, folder, name) = (&self.name, unit.folder(), unit.name());
        let used = unit.imports(rng);
        let imports: BTreeSet<_> = used.iter().map(|&other| self.import(unit, other)).collect();
        let imports: String = imports.into_iter().collect();
        let body = self.language.functions(FILE_LINES[unit.index], rng);
        let fields =
            |field: &dyn Fn(Unit) -> String| used.iter().copied().map(field).collect::<String>();
        match self.language {
            Language::Python => {
                let route = format!("@app.get(\"/{}\")\n", unit.stem());
                let route = if unit.index == 4 { &route } else { "" };
                format!("import logging\n{imports}\nclass {name}:\n    pass\n\n{route}{body}")
            }
            Language::TypeScript => format!(
                "import {{ z }} from \"zod\";\n{imports}\nexport class {name} {{}}\n\n{body}"
            ),
            Language::Rust => format!("use std::fmt;\n{imports}\npub struct {name};\n\n{body}"),
            Language::Go => {
                let fields = fields(&|other| match other.module == unit.module {
                    true => format!("\t*{}\n", other.name()),
                    false => format!("\t*{}.{}\n", other.folder(), other.name()),
                });
                format!(
                    "package {folder}\n\nimport (\n\t\"fmt\"\n{imports})\n\ntype {name} struct {{\n{fields}}}\n\n{body}"
                )
            }
            Language::Java => {
                let fields = fields(&|other| format!("    {} {};\n", other.name(), other.stem()));
                format!(
                    "package {service}.{folder};\n\nimport java.util.List;\n{imports}\npublic class {name} {{\n{fields}\n{body}}}\n"
                )
            }
        }
    }

    fn import(&self, user: Unit, used: Unit) -> String {
        let (service, folder, stem, name) = (&self.name, used.folder(), used.stem(), used.name());
        match self.language {
            Language::Python => format!("from {service}.{folder}.{stem} import {name}\n"),
            Language::TypeScript => format!("import {{ {name} }} from \"../{folder}/{stem}\";\n"),
            Language::Rust => format!("use crate::{folder}::{stem}::{name};\n"),
            Language::Go | Language::Java if user.module == used.module => String::new(),
            Language::Go => format!("\t\"shop.test/{service}/src/{service}/{folder}\"\n"),
            Language::Java => format!("import {service}.{folder}.{name};\n"),
        }
    }
}
