//! What a file is written in.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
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
