//! How opencode is started.
