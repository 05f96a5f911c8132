//! The environment of an agent: an allow-list, so that unrelated secrets stay behind.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::config::AgentSettings;
use crate::source;

/// Lists of names are separated by white space. A final `*` matches any ending.
const BASICS: &str = "
    PATH HOME USER LOGNAME SHELL TERM TZ LANG LANGUAGE LC_* TMPDIR NO_COLOR
    XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME XDG_RUNTIME_DIR
    DBUS_SESSION_BUS_ADDRESS __CF_USER_TEXT_ENCODING
    VOLTA_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR NIX_LD NIX_LD_LIBRARY_PATH
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
    SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS NODE_USE_SYSTEM_CA CURL_CA_BUNDLE
    REQUESTS_CA_BUNDLE NIX_SSL_CERT_FILE";

pub const AWS: &str = "AWS_*";
pub const GOOGLE_CLOUD: &str = "
    GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_* GOOGLE_VERTEX_* GCLOUD_PROJECT GCP_PROJECT
    CLOUDSDK_* CLOUD_ML_REGION VERTEX_*";
pub const AZURE: &str = "
    AZURE_CLIENT_* AZURE_TENANT_ID AZURE_FEDERATED_TOKEN_FILE AZURE_AUTHORITY_HOST
    AZURE_CONFIG_DIR AZURE_TOKEN_CREDENTIALS IDENTITY_ENDPOINT IDENTITY_HEADER MSI_ENDPOINT
    MSI_SECRET";

/// An empty PATH would mean the working directory.
const SYSTEM_PATH: &str = "/usr/bin:/bin";

/// This has no `Debug`, since it holds secrets.
pub struct Environment<'a> {
    /// All that could be passed on.
    values: BTreeMap<String, OsString>,
    patterns: Vec<String>,
    configured: &'a BTreeMap<String, String>,
}

impl<'a> Environment<'a> {
    pub fn new(
        inherited: impl IntoIterator<Item = (OsString, OsString)>,
        settings: &'a AgentSettings,
        passthrough: &[String],
    ) -> Self {
        let configured = &settings.env;
        let values = inherited
            .into_iter()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value)))
            .chain(configured.iter().map(|(name, value)| (name.clone(), value.into())))
            .collect();
        let patterns = passthrough.iter().chain(configured.keys()).cloned().collect();
        let mut environment = Self { values, patterns, configured };
        environment.allow(BASICS);
        environment
    }

    /// A variable that is set and not empty, whether or not it will be passed on.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name)?.to_str().filter(|value| !value.is_empty())
    }

    /// The path in the variable `name`, or else `default` in the home directory.
    pub fn folder(&self, name: &str, default: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from).or_else(|| Some(self.home()?.join(default)))
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.get("HOME").map(PathBuf::from).or_else(env::home_dir)
    }

    /// PATH, without the entries through which the `untrusted` folder could supply a program.
    pub fn search_path(&self, untrusted: Option<&Path>) -> OsString {
        let folders = self.values.get("PATH").into_iter().flat_map(env::split_paths);
        let trusted = folders
            .filter(|it| it.is_absolute() && !untrusted.is_some_and(|root| is_within(it, root)));
        env::join_paths(trusted).ok().filter(|it| !it.is_empty()).unwrap_or(SYSTEM_PATH.into())
    }

    pub fn allow(&mut self, names: &str) {
        self.patterns.extend(names.split_whitespace().map(str::to_owned));
    }

    /// Treats a value as inherited: it yields to the config's `env`, and must still be allowed.
    pub fn inherit(&mut self, name: &str, value: &str) {
        if !self.configured.contains_key(name) {
            self.values.insert(name.to_owned(), value.into());
        }
    }

    /// Sets a value that the config's `env` may replace.
    pub fn prefer(&mut self, name: &str, value: &str) {
        self.inherit(name, value);
        self.allow(name);
    }

    /// Sets a value that nothing replaces.
    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.values.insert(name.to_owned(), value.into());
        self.allow(name);
    }

    pub fn allowed(self) -> Vec<(OsString, OsString)> {
        let allowed = self.values.into_iter().filter(|(name, _)| is_named(name, &self.patterns));
        allowed.map(|(name, value)| (name.into(), value)).collect()
    }
}

pub fn is_named(name: &str, patterns: &[String]) -> bool {
    patterns.iter().any(|pattern| match pattern.strip_suffix('*') {
        Some(opening) => name.starts_with(opening),
        None => name == pattern,
    })
}

pub fn is_within(path: &Path, folder: &Path) -> bool {
    source::locations(path).any(|place| place.starts_with(folder))
}
