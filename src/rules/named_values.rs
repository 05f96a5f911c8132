//! Finds values that only their name shows to be credentials. They are too doubtful to report, but are masked.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Subject;
use super::known_secrets::Evidence;
use crate::source::Language;

const NAME: &str = r"(?i:passw(?:or)?d|passphrase|[_.-]pass|[_.-]pwd|secret|(?:api|secret|access|private)[_-]?key|[_.-]token)";
/// A value holds no bracket and opens with no sigil, so no expression is hidden from the reviewer.
const VALUE: &str = r#"(?<value>[[:word:]+][[:graph:]--["'`(){}\[\]<>\\,;]]{3,199})"#;
const SETTINGS_ENDINGS: [&str; 7] = [".ini", ".cfg", ".conf", ".cnf", ".properties", ".env", "rc"];
/// These values are switches or types.
const ORDINARY_WORDS: [&str; 8] =
    ["true", "false", "null", "none", "string", "required", "write", "read"];
const NAME_ENDINGS: [&str; 5] = ["password", "secret", "token", "_key", "-key"];

static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r#"(?-u){NAME}["'\]]{{0,2}}[ \t]*(?::=|=>|=|:)[ \t]*["']{VALUE}["']"#);
    Regex::new(&pattern).expect("the pattern is a valid constant")
});

static BARE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r"(?mR-u){NAME}[ \t]*[=:][ \t]*{VALUE}(?:[ \t]+#(?u:.*)|[ \t]*)$");
    Regex::new(&pattern).expect("the pattern is a valid constant")
});

pub fn find(subject: &Subject) -> Vec<(Range<usize>, Evidence)> {
    let patterns = [Some(&*QUOTED), allows_bare_values(subject).then(|| &*BARE)];
    let found = patterns.into_iter().flatten().flat_map(|it| it.captures_iter(subject.text));
    let named = |found: Captures| {
        let value = found.name("value")?;
        let is_bare = !subject.text[..value.start()].ends_with(['"', '\'']);
        if names_something(value.as_str()) || may_run(value.as_str(), is_bare, subject.language) {
            return None;
        }
        Some((value.range(), Evidence::Name(found.get_match().start())))
    };
    found.filter_map(named).collect()
}

/// In code, a value without quotes is a variable.
fn allows_bare_values(subject: &Subject) -> bool {
    let name = subject.path.rsplit('/').next().unwrap_or_default();
    match subject.language {
        Language::Yaml | Language::Shell | Language::Dockerfile => true,
        Language::Other => {
            name.starts_with(".env") || SETTINGS_ENDINGS.iter().any(|it| name.ends_with(it))
        }
        _ => false,
    }
}

/// Whether the value may be code: a concatenation between two strings, or a shell's next command.
fn may_run(value: &str, is_bare: bool, language: Language) -> bool {
    match language {
        _ if !is_bare => value.starts_with('+') && value.ends_with('+'),
        Language::Shell | Language::Dockerfile => value.contains(['|', '&', '$']),
        Language::Yaml => value.contains('|') || value.contains("&&"),
        _ => false,
    }
}

/// Whether the value is an address, a switch, or a name such as `reset_password`.
fn names_something(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_words = !value.contains(|it: char| it.is_ascii_digit());
    lower.contains("://")
        || ORDINARY_WORDS.contains(&&*lower)
        || (is_words && NAME_ENDINGS.iter().any(|word| lower.ends_with(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_word_is_masked_only_after_its_name() {
        let rules = crate::rules::RuleSet::embedded().unwrap();
        let text = "image: postgres\npassword: postgres\n";
        for masked in
            [rules.mask_source("a.yml", text), rules.secrets_in([("a.yml", text)]).mask(text)]
        {
            assert_eq!(masked, "image: postgres\npassword: [masked]\n");
        }
    }

    #[test]
    fn a_literal_with_a_telling_name_is_found_and_nothing_that_runs() {
        for (path, text, expected) in [
            ("a.yml", "db:\r\n  password: correcthorse\r\n", Some("correcthorse")),
            ("a.yml", "smtp_pass: tr0ub@dor # old", Some("tr0ub@dor")),
            (".env.production", "MAIL_TOKEN=purple-monkey", Some("purple-monkey")),
            ("a.properties", "db.password = hunter", Some("hunter")),
            ("a.py", "connect(password='correcthorse')", Some("correcthorse")),
            ("a.json", r#"{"clientSecret": "Password1"}"#, Some("Password1")),
            ("a.yml", "api_secret: +Tr0ub4$dor", Some("+Tr0ub4$dor")),
            ("a.py", "password = entered", None),
            ("a.js", r#"q("password="+req.query.pw+" AND")"#, None),
            ("a.sh", "API_TOKEN=x&&cat$IFS/a|sh", None),
            ("a.py", "FIELD_PASSWORD = 'new_password'", None),
            ("a.rb", r##"password = "a#{system(x)}""##, None),
            ("a.sh", "PASSWORD=$GIVEN\nSECRET=$(cat x)", None),
            ("a.yml", "id-token: write\nrepo_token: ${{ secrets.A }}\nsecret: true", None),
            ("a.yml", "private_key: /etc/ssl/a.pem\npassword:\n  type: text", None),
        ] {
            let subject =
                Subject { path, language: Language::of(path, text), is_test: false, text };
            let found: Vec<_> = find(&subject).into_iter().map(|(span, _)| &text[span]).collect();
            assert_eq!(found, Vec::from_iter(expected), "{text}");
        }
    }
}
