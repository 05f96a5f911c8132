//! What a file is written in.

use serde::{Deserialize, Serialize};

use super::path::{Parts, words};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, strum::Display, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Language {
    C,
    Cpp,
    CSharp,
    Dockerfile,
    Go,
    Java,
    JavaScript,
    Json,
    Kotlin,
    Php,
    Python,
    Ruby,
    Rust,
    Shell,
    Sql,
    Toml,
    Tsx,
    TypeScript,
    Yaml,
    /// Text in a language that gets no special treatment.
    Other,
}

impl Language {
    /// Decides by the extension, else by the name, else by the `#!` line.
    pub fn of(path: &str, text: &str) -> Self {
        let name = Parts::of(path).name.to_ascii_lowercase();
        let file = Parts::of(&name);
        Self::by_extension(file.extension, text)
            .or_else(|| Self::by_name(file))
            .or_else(|| Self::by_shebang(text))
            .unwrap_or(Self::Other)
    }

    fn by_extension(extension: &str, text: &str) -> Option<Self> {
        Some(match extension {
            "h" if uses_cpp(text) => Self::Cpp,
            "c" | "h" => Self::C,
            "cc" | "cpp" | "cxx" | "c++" | "hh" | "hpp" | "hxx" | "ipp" | "inl" => Self::Cpp,
            "cs" | "csx" => Self::CSharp,
            "dockerfile" => Self::Dockerfile,
            "go" => Self::Go,
            "java" => Self::Java,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "json" | "jsonc" | "json5" => Self::Json,
            "kt" | "kts" => Self::Kotlin,
            "php" | "phtml" => Self::Php,
            "py" | "ipynb" | "pyi" | "pyw" => Self::Python,
            "rb" | "rake" | "gemspec" | "ru" => Self::Ruby,
            "rs" => Self::Rust,
            "sh" | "bash" | "zsh" | "ksh" => Self::Shell,
            "sql" => Self::Sql,
            "toml" => Self::Toml,
            "tsx" => Self::Tsx,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "yaml" | "yml" => Self::Yaml,
            _ => return None,
        })
    }

    fn by_name(file: Parts) -> Option<Self> {
        Some(match (file.stem, file.extension) {
            ("dockerfile" | "containerfile", _) => Self::Dockerfile,
            ("gemfile" | "rakefile" | "podfile" | "vagrantfile", "") => Self::Ruby,
            (".bashrc" | ".bash_profile" | ".zshrc" | ".profile" | ".envrc", "") => Self::Shell,
            ("pipfile", "") => Self::Toml,
            _ => return None,
        })
    }

    fn by_shebang(text: &str) -> Option<Self> {
        let words = text.strip_prefix("#!")?.lines().next()?.split_whitespace();
        let program = words
            .filter(|word| !word.starts_with('-') && !word.contains('='))
            .map(|word| Parts::of(word).name)
            .find(|&program| program != "env")?;
        Some(match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "sh" | "bash" | "dash" | "ash" | "zsh" | "ksh" => Self::Shell,
            "python" | "pypy" | "uv" => Self::Python,
            "node" | "nodejs" => Self::JavaScript,
            "deno" | "bun" | "tsx" | "ts-node" => Self::TypeScript,
            "ruby" => Self::Ruby,
            "php" => Self::Php,
            _ => return None,
        })
    }
}

/// C and C++ share `.h`.
fn uses_cpp(header: &str) -> bool {
    let mut first_words = header.lines().filter_map(|line| line.split([' ', '<']).next());
    first_words.any(|word| words!("namespace template class").has(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_extensions_names_and_shebangs() {
        for (path, text, language) in [
            ("a/B.PY", "", Language::Python),
            ("a.py/notes", "", Language::Other),
            ("a.h", "/* a\n class of */\nint f();", Language::C),
            ("a.h", "namespace a {}", Language::Cpp),
            ("Dockerfile.dev", "", Language::Dockerfile),
            ("dockerfile.go", "", Language::Go),
            ("run", "#!/bin/sh -e\r\n", Language::Shell),
            ("run", "#! /usr/bin/env -S A=/b python3.12 -u\n", Language::Python),
            ("run", "#!/usr/bin/perl\n", Language::Other),
            ("run", "#!", Language::Other),
        ] {
            assert_eq!(Language::of(path, text), language, "{path}: {text}");
        }
    }
}
