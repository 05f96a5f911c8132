//! The text that reviewers and hosts are given.

mod listing;
mod review;
mod schema;
mod templates;

pub use review::{Delivery, Presentation, Request, review, split_shared, split_tasks, system};
pub use schema::answer_schema;
pub use templates::render;
