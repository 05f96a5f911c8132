//! Runs a worker under a keeper, so that nothing it starts outlives it.
