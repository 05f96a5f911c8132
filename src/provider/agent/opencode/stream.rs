//! What opencode's output means.
