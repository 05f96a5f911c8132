//! What codex's output means.
