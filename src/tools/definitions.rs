//! How the tools are described to a model. Every request repeats this, so it is short.

use serde_json::{Value, json};

/// Agents put it before each tool's name.
pub const SERVER_NAME: &str = "source";
pub const NAMES: [&str; 3] = ["read", "search", "list"];

pub struct Definition {
    pub name: &'static str,
    pub description: &'static str,
    pub schema: Value,
}

pub fn definitions() -> [Definition; 3] {
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let define = |name, description, properties: Value, required: &[&str]| Definition {
        name,
        description,
        schema: json!({"type": "object", "properties": properties, "required": required}),
    };
    let [read, search, list] = NAMES;
    [
        define(
            read,
            "Reads a file of the repository, or a range of its lines.",
            json!({"path": text, "line_start": number, "line_end": number}),
            &["path"],
        ),
        define(
            search,
            "Finds the lines that match a regular expression, in the repository or under `path`.",
            json!({"pattern": text, "path": text, "offset": number}),
            &["pattern"],
        ),
        define(
            list,
            "Lists a folder of the repository, by default its root.",
            json!({"path": text, "offset": number}),
            &[],
        ),
    ]
}
