//! The rules in force: the embedded ones, with a user's laid over them.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::anyhow;

use super::files::{GRAMMAR, Overlay, RuleFile, VOCABULARY};
use super::flow::Tables;
use super::invalid::InvalidRule;
use super::rule::{Detector, Rule};
use super::secrets;
use super::structural::{DIALECTS, Dialect};
use crate::source::Language;

/// Raise this when a change to the code alters what the same rules find.
const ENGINE_VERSION: u32 = 6;

/// A folder with a file of this name stands in for the embedded rules.
const STANDALONE_MARKER: &str = ".standalone";

/// Embedded files are parsed, and rules compiled, only when a file under review needs them.
pub struct RuleSet {
    embedded: Vec<RuleFile>,
    given: Vec<RuleFile>,
    /// The embedded rules of each language folder. Rules outside those folders are under `None`.
    by_folder: BTreeMap<Option<&'static str>, FolderRules>,
    standalone: bool,
    own_rules: Vec<Rule>,
    own_placeholders: Vec<String>,
    replaced: HashSet<String>,
    version: OnceLock<String>,
}

#[derive(Default)]
struct FolderRules {
    rules: OnceLock<Result<Vec<Rule>, InvalidRule>>,
    tables: OnceLock<Result<Tables, InvalidRule>>,
}

impl RuleSet {
    pub const ENGINE: u32 = ENGINE_VERSION;

    /// Reads the rules in `folders`, of which a later one wins, and fails on any fault in them.
    pub fn load(folders: &[PathBuf]) -> anyhow::Result<Self> {
        Self::load_with(folders, &Overlay::new())
    }

    /// As [`RuleSet::load`], with the files of `overlay` in the place of those on disk.
    pub fn load_with(folders: &[PathBuf], overlay: &Overlay) -> anyhow::Result<Self> {
        let rule_set = Self::open_with(folders, overlay)?;
        rule_set.own_rules.iter().try_for_each(|rule| rule_set.validate(rule))?;
        let is_given = |it: &Dialect| {
            rule_set
                .given
                .iter()
                .any(|file| !file.holds_rules() && file.folder() == Some(it.folder))
        };
        for dialect in DIALECTS.into_iter().filter(is_given) {
            rule_set.tables(dialect)?.validate(dialect)?;
        }
        Ok(rule_set)
    }

    /// The embedded rules alone.
    pub fn embedded() -> Option<&'static Self> {
        static EMBEDDED: OnceLock<Option<RuleSet>> = OnceLock::new();
        EMBEDDED.get_or_init(|| Self::open(&[]).ok()).as_ref()
    }

    /// As [`RuleSet::load`], but compiles nothing: for folders that are known to be sound.
    pub fn open(folders: &[PathBuf]) -> anyhow::Result<Self> {
        Self::open_with(folders, &Overlay::new())
    }

    /// As [`RuleSet::open`], with the files of `overlay` in the place of those on disk.
    pub fn open_with(folders: &[PathBuf], overlay: &Overlay) -> anyhow::Result<Self> {
        let exists =
            |path: PathBuf| overlay.get(&path).map_or_else(|| path.exists(), Option::is_some);
        let by_folder = DIALECTS.iter().map(|it| Some(it.folder)).chain([None]);
        let mut rule_set = Self {
            embedded: RuleFile::embedded().collect(),
            given: Vec::new(),
            by_folder: by_folder.map(|folder| (folder, FolderRules::default())).collect(),
            standalone: folders.iter().any(|it| exists(it.join(STANDALONE_MARKER))),
            own_rules: Vec::new(),
            own_placeholders: Vec::new(),
            replaced: HashSet::new(),
            version: OnceLock::new(),
        };
        for folder in folders {
            rule_set.lay_over(RuleFile::all_in(folder, overlay)?)?;
        }
        Ok(rule_set)
    }

    fn lay_over(&mut self, files: Vec<RuleFile>) -> Result<(), InvalidRule> {
        let (mut rules, mut ids) = (Vec::<Rule>::new(), HashSet::new());
        for file in files.iter().filter(|file| file.holds_rules()) {
            let contents = file.contents_in_any_format()?;
            for rule in contents.rules {
                if let Some(first) = rules.iter().find(|it| it.id == rule.id) {
                    return Err(rule.fault(anyhow!("{} has this id too; rename one", first.file)));
                }
                ids.insert(rule.id.clone());
                rules.push(rule);
            }
            ids.extend(contents.switched_off);
            self.own_placeholders.extend(contents.placeholders);
        }
        self.own_rules.retain(|rule| !ids.contains(&rule.id));
        self.own_rules.extend(rules);
        self.replaced.extend(ids);
        self.given.extend(files);
        Ok(())
    }

    /// Compiles all that `rule` needs.
    pub(super) fn validate(&self, rule: &Rule) -> Result<(), InvalidRule> {
        rule.validate().map_err(|error| rule.fault(error))?;
        if let Detector::Flow(pattern) = &rule.detector {
            for dialect in rule.languages.iter().copied().filter_map(Dialect::of) {
                let tables = self.tables(dialect)?;
                tables.validate(dialect)?;
                pattern.validate(dialect, tables).map_err(|error| rule.fault(error))?;
            }
        }
        Ok(())
    }

    /// Changes whenever the rules or the engine do.
    pub fn version(&self) -> &str {
        self.version.get_or_init(|| {
            let mut hasher = blake3::Hasher::new();
            hasher.update(&[u8::from(self.standalone)]);
            for file in self.embedded.iter().chain(&self.given) {
                hasher.update(format!("\0{}\0", file.name).as_bytes()).update(file.text.as_bytes());
            }
            format!("{ENGINE_VERSION}-{:.12}", hasher.finalize().to_hex().as_str())
        })
    }

    /// Every rule in force.
    pub fn rules(&self) -> Result<Vec<&Rule>, InvalidRule> {
        self.rules_in(self.by_folder.keys().copied())
    }

    /// Whether `rule` came from a user's folder.
    pub fn is_own(&self, rule: &Rule) -> bool {
        self.own_rules.iter().any(|it| it.id == rule.id)
    }

    pub(super) fn rules_for(&self, language: Language) -> Result<Vec<&Rule>, InvalidRule> {
        let folder = Dialect::of(language).map(|it| Some(it.folder));
        let mut rules = self.rules_in([None].into_iter().chain(folder))?;
        rules.retain(|rule| rule.languages.is_empty() || rule.languages.contains(&language));
        Ok(rules)
    }

    fn rules_in(
        &self,
        folders: impl Iterator<Item = Option<&'static str>>,
    ) -> Result<Vec<&Rule>, InvalidRule> {
        let mut rules = Vec::new();
        if !self.standalone {
            rules.extend(&secrets::catalog()?.rules);
            for folder in folders {
                let parsed = self.by_folder[&folder].rules.get_or_init(|| self.read_folder(folder));
                rules.extend(parsed.as_ref().map_err(Clone::clone)?);
            }
            rules.retain(|rule| !self.replaced.contains(&rule.id));
        }
        rules.extend(&self.own_rules);
        Ok(rules)
    }

    fn read_folder(&self, folder: Option<&str>) -> Result<Vec<Rule>, InvalidRule> {
        let mut rules = Vec::new();
        for file in &self.embedded {
            if file.folder() == folder && file.holds_rules() && file.name != secrets::FILE {
                rules.extend(file.contents()?.rules);
            }
        }
        Ok(rules)
    }

    pub(super) fn placeholders(&self) -> Result<Vec<&str>, InvalidRule> {
        let embedded = secrets::catalog()?.placeholders.iter().filter(|_| !self.standalone);
        Ok(embedded.chain(&self.own_placeholders).map(String::as_str).collect())
    }

    pub(super) fn tables(&self, dialect: Dialect) -> Result<&Tables, InvalidRule> {
        let Dialect { folder, .. } = dialect;
        let file = |name| {
            let latest = self.embedded.iter().chain(&self.given).rfind(|it| it.is(folder, name));
            let cause = || anyhow!("`flow` rules need this file, and there is none");
            latest.ok_or_else(|| InvalidRule::new(&format!("{folder}/{name}"), cause()))
        };
        let read = || {
            let (grammar, vocabulary) = (file(GRAMMAR)?, file(VOCABULARY)?);
            let places = [grammar.place.clone(), vocabulary.place.clone()];
            Ok(Tables { grammar: grammar.parse()?, vocabulary: vocabulary.parse()?, places })
        };
        self.by_folder[&Some(folder)].tables.get_or_init(read).as_ref().map_err(Clone::clone)
    }
}
