//! What claude's output means.
