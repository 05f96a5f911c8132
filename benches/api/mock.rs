//! The protocols and the scripted model of the `agents` tests.

#[path = "../../tests/agents/mock/api.rs"]
pub mod api;
#[path = "../../tests/agents/mock/http.rs"]
pub mod http;
#[path = "../../tests/agents/mock/model.rs"]
pub mod model;

pub use model::ToolCall;
