//! Builds a worker command, and reads its output into an outcome.
