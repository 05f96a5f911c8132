//! The files of rule data: those that are embedded, and those in a user's folders.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::invalid::InvalidRule;
use super::plain::PlainRule;
use super::rule::Rule;
use super::structural::DIALECTS;
use crate::support::files;

pub const EMBEDDED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rule_files.rs"));

pub const GRAMMAR: &str = "grammar.yml";
pub const VOCABULARY: &str = "flow.yml";
const MAX_FILE_BYTES: u64 = 4 << 20;

/// By path, the text that stands in for a file on disk, or `None` if the file is to count as absent.
pub type Overlay = HashMap<PathBuf, Option<String>>;

pub struct RuleFile {
    /// Its path within its rules folder.
    pub name: String,
    /// Its path as the user knows it.
    pub place: String,
    pub text: Cow<'static, str>,
}

/// What a file of rules holds.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contents {
    pub rules: Vec<Rule>,
    /// A value with one of these in it only stands for a secret.
    #[serde(default)]
    pub placeholders: Vec<String>,
    /// A place for YAML anchors.
    #[serde(default, rename = "shared")]
    _shared: Option<serde_json::Value>,
    #[serde(skip)]
    pub switched_off: Vec<String>,
}

impl RuleFile {
    pub fn embedded() -> impl Iterator<Item = Self> {
        EMBEDDED.iter().map(|&(name, text)| Self {
            name: name.to_owned(),
            place: name.to_owned(),
            text: text.into(),
        })
    }

    /// The YAML files in and under `folder`, less the hidden ones, in the order of their names.
    pub fn all_in(folder: &Path, overlay: &Overlay) -> anyhow::Result<Vec<Self>> {
        let shown = folder.display();

        let is_yaml = |path: &PathBuf| {
            path.extension().is_some_and(|it| it == "yml" || it == "yaml") && !path.is_dir()
        };
        let is_shown = |name: &Path| name.iter().all(|it| !it.as_encoded_bytes().starts_with(b"."));
        let overlaid = overlay.keys().filter(|path| path.strip_prefix(folder).is_ok_and(is_shown));
        let mut paths: BTreeSet<_> = overlaid.cloned().collect();
        ensure!(
            folder.is_dir() || !paths.is_empty(),
            "{shown} is not a folder; --rules takes a folder of .yml files"
        );
        let walk = ignore::WalkBuilder::new(folder).standard_filters(false).hidden(true).build();
        for entry in walk.take_while(|_| folder.is_dir()) {
            paths.insert(entry.with_context(|| format!("cannot list {shown}"))?.into_path());
        }
        paths.retain(is_yaml);
        ensure!(!paths.is_empty(), "{shown} holds no rules; they belong in .yml or .yaml files");
        let mut found = Vec::new();
        for path in paths {
            let place = path.display().to_string();
            let text = match overlay.get(&path) {
                Some(None) => continue,
                Some(Some(text)) => text.clone(),
                None => files::read_text(&path, MAX_FILE_BYTES)
                    .with_context(|| format!("cannot read {place}"))?,
            };
            let name = path.strip_prefix(folder)?.to_string_lossy().into_owned();
            found.push(Self { name, place, text: text.into() });
        }
        Ok(found)
    }

    /// The language folder that the file is in.
    pub fn folder(&self) -> Option<&'static str> {
        let (first, _) = self.name.split_once('/')?;
        DIALECTS.iter().map(|it| it.folder).find(|&folder| folder == first)
    }

    pub fn is(&self, folder: &str, name: &str) -> bool {
        self.name.split_once('/') == Some((folder, name))
    }

    pub fn holds_rules(&self) -> bool {
        self.folder().is_none_or(|it| !self.is(it, GRAMMAR) && !self.is(it, VOCABULARY))
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, InvalidRule> {
        ast_grep_config::from_str(&self.text).map_err(|error| InvalidRule::new(&self.place, error))
    }

    fn documents<T: DeserializeOwned>(&self) -> Result<Vec<T>, InvalidRule> {
        let documents = ast_grep_config::from_multiple(&self.text);
        documents.map_err(|error| InvalidRule::new(&self.place, error))
    }

    /// Reads rules in our own format.
    pub fn contents(&self) -> Result<Contents, InvalidRule> {
        let mut all = Contents::default();
        for document in self.documents::<Contents>()? {
            all.rules.extend(document.rules);
            all.placeholders.extend(document.placeholders);
        }
        let dialects = DIALECTS.iter().filter(|it| Some(it.folder) == self.folder());
        for rule in &mut all.rules {
            rule.file.clone_from(&self.place);
            if rule.languages.is_empty() {
                rule.languages = dialects.clone().map(|it| it.language).collect();
            }
        }
        Ok(all)
    }

    /// Reads rules in our own format or in ast-grep's.
    pub fn contents_in_any_format(&self) -> Result<Contents, InvalidRule> {
        #[derive(Deserialize)]
        struct Probe {
            rules: Option<IgnoredAny>,
        }
        if self.documents::<Probe>()?.iter().any(|it| it.rules.is_some()) {
            return self.contents();
        }
        let mut all = Contents::default();
        for plain in self.documents::<PlainRule>()? {
            let id = plain.id.clone();
            match plain.into_rule(&self.place)? {
                Some(rule) => all.rules.push(rule),
                None => all.switched_off.push(id),
            }
        }
        Ok(all)
    }
}
