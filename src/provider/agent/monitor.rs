//! Follows an agent's output while it runs.
