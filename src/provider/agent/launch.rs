//! Starts an agent as a read-only reviewer.
