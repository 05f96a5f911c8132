//! The sizes and prices of common models.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::contract::Prices;

#[derive(Debug, Clone, Copy, Deserialize)]
pub struct KnownModel {
    pub context: u64,
    pub answer: u64,
    usd: Option<[f64; 3]>,
}

static MODELS: LazyLock<BTreeMap<String, KnownModel>> =
    LazyLock::new(|| toml::from_str(include_str!("../../config/models.toml")).unwrap_or_default());

impl KnownModel {
    /// A name may lack its vendor, have a gateway's before it, or end in a date.
    pub fn named(model: &str) -> Option<Self> {
        let bare = |name: &'_ str| name.rsplit('/').next().unwrap_or_default().to_owned();
        let model = bare(model);
        let is_date = |rest: &str| {
            rest.starts_with("-20") && rest.bytes().all(|it| it == b'-' || it.is_ascii_digit())
        };
        let is_meant = |name: &str| {
            model.strip_prefix(&bare(name)).is_some_and(|it| it.is_empty() || is_date(it))
        };
        MODELS.iter().find(|(name, _)| is_meant(name)).map(|(_, known)| *known)
    }

    pub fn prices(self) -> Option<Prices> {
        self.usd.map(|[input, cached_input, output]| Prices { input, cached_input, output })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_known_under_its_usual_names_only() {
        let input = |name| KnownModel::named(name).and_then(KnownModel::prices).map(|it| it.input);
        for name in ["gpt-4o", "openai/gpt-4o", "openrouter/openai/gpt-4o", "gpt-4o-2024-08-06"] {
            assert_eq!(input(name), Some(2.5), "{name}");
        }
        assert_eq!([input("gpt-4o-mini"), input("gpt-4o-audio")], [Some(0.15), None]);
    }
}
