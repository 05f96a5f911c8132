//! The built-in reviewer: secrets detection and structural rules.
