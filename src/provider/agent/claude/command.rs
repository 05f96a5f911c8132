//! How claude is started.
