//! The one way to make an HTTP client.

use std::time::Duration;

use reqwest::{ClientBuilder, redirect};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// A client that trusts the system's certificates. It follows no redirect, since one could carry
/// a key to another host. The caller sets the deadline of a whole request.
pub fn client() -> ClientBuilder {
    // This fails only if the provider has been installed already.
    #[allow(deprecated, reason = "ring lacks only post-quantum key exchange")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    ClientBuilder::new()
        .user_agent(concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
}
