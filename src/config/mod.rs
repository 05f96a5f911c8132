//! Settings: read, checked and resolved once.
