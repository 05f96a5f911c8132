//! How codex is started.
