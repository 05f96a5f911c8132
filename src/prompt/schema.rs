//! The schema that constrains an agent's answer.

use schemars::transform::{RecursiveTransform, Transform};

/// The shape of an agent's final message. OpenAI's `strict` mode wants every field required.
pub fn answer_schema(strict: bool) -> anyhow::Result<schemars::Schema> {
    let mut schema = serde_json::from_str(include_str!("../../config/prompts/answer.schema.json"))?;
    let close = |object: &mut schemars::Schema| {
        let fields = object.get("properties").and_then(|it| it.as_object());
        if let Some(names) = fields.map(|fields| fields.keys().cloned().collect()) {
            object.insert("required".to_owned(), names);
            object.insert("additionalProperties".to_owned(), false.into());
        }
    };
    if strict {
        RecursiveTransform(close).transform(&mut schema);
    }
    Ok(schema)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_strict_schema_requires_every_field() {
        let location =
            "/properties/results/items/properties/findings/items/properties/affected_files/items";
        let required =
            |strict| answer_schema(strict).unwrap().pointer(location).unwrap()["required"].clone();
        assert_eq!(required(false), serde_json::json!(["path"]));
        assert_eq!(required(true), serde_json::json!(["path", "line_start", "line_end", "quote"]));
    }
}
