//! The error for a fault in the rule data.

#[derive(Debug, Clone, thiserror::Error)]
#[error("the rule data is invalid at {place}: {cause}")]
pub struct InvalidRule {
    place: String,
    cause: String,
}

impl InvalidRule {
    pub fn new(place: &str, cause: impl Into<anyhow::Error>) -> Self {
        Self { place: place.to_owned(), cause: format!("{:#}", cause.into()) }
    }
}
