//! Masks a credential of one file where another file repeats it without a telling name.

use std::borrow::Cow;
use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, MatchKind};

use super::rule::Haystack;
use super::{Subject, named_values, secrets};
use crate::source::Language;

#[derive(Default)]
pub struct RepeatedSecrets {
    /// The files that the values come from. These may be written down, and the values may not.
    pub sources: Vec<String>,
    values: Option<AhoCorasick>,
}

impl RepeatedSecrets {
    /// Learns from `files`, each a path with its text. A value that is part of one of `paths` is
    /// left alone, since a reviewer must be able to name its files.
    pub fn found_in<'a>(
        files: impl Iterator<Item = (&'a str, String)>,
        paths: impl Iterator<Item = &'a str>,
    ) -> Self {
        let (mut sources, mut values) = (Vec::new(), BTreeSet::new());
        for (path, text) in files {
            let subject =
                Subject { path, language: Language::of(path, &text), is_test: false, text: &text };
            let by_form = secrets::find(&Haystack::new(&text))
                .unwrap_or_default()
                .into_iter()
                .map(|it| it.value);
            let spans = by_form.chain(
                named_values::find(&subject)
                    .into_iter()
                    .map(|(span, _)| span)
                    .filter(|span| !text[span.clone()].contains('.')),
            );
            let lines = spans.filter_map(|span| text.get(span)).flat_map(str::lines).map(str::trim);
            let found: Vec<_> =
                lines.filter(|it| secrets::is_distinctive(it)).map(str::to_owned).collect();
            sources.extend((!found.is_empty()).then(|| path.to_owned()));
            values.extend(found);
        }
        if let Some(all) = matcher(&values) {
            for path in paths {
                all.find_iter(path).for_each(|found| _ = values.remove(&path[found.range()]));
            }
        }
        Self { sources, values: matcher(&values) }
    }

    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let found = self.values.iter().flat_map(|values| values.find_iter(text));
        // What is called is code, which a made-up credential must not hide.
        let values = found.filter(|it| !text[it.end()..].starts_with('('));
        secrets::mask_spans(text, values.map(|it| it.range()).collect())
    }
}

fn matcher(values: &BTreeSet<String>) -> Option<AhoCorasick> {
    let build = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(values).ok();
    (!values.is_empty()).then(build)?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_masked_elsewhere_but_neither_code_nor_a_path_is() {
        let text = "a_token = 'base64.b64decode'\nb_token = 'sha256sum'\nsecret = 'hunter2abc'\npassword = 'postgres14'";
        let secrets = RepeatedSecrets::found_in(
            [("a.py", text.to_owned())].into_iter(),
            ["postgres14/b.py"].into_iter(),
        );
        assert_eq!(
            secrets.mask("postgres14: f = base64.b64decode; sha256sum('hunter2abc')"),
            "postgres14: f = base64.b64decode; sha256sum('[masked]')"
        );
    }
}
