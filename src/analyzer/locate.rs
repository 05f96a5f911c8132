//! Finds the file of the repository that an analyzer means.

use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;

/// A file as an analyzer names it.
#[derive(Debug)]
pub struct Reference {
    /// The name, then each base that the one before it is relative to.
    parts: Vec<String>,
}

impl Reference {
    pub(super) fn path(path: String) -> Self {
        Self { parts: vec![path] }
    }

    pub(super) fn uris(parts: Vec<String>) -> Self {
        Self { parts }
    }

    /// The file's path below `root`, or `None` if it is elsewhere. Only some tools percent-encode
    /// names, so both readings are tried, and one that `is_known` wins.
    pub fn within(&self, root: &Path, is_known: impl Fn(&str) -> bool) -> Option<String> {
        let decoded =
            self.read(root, |part| percent_decode_str(part).decode_utf8_lossy().replace('\\', "/"));
        let verbatim = self.read(root, str::to_owned);
        let known = [&decoded, &verbatim].into_iter().flatten().find(|path| is_known(path));
        known.cloned().or(decoded)
    }

    fn read(&self, root: &Path, decode: impl Fn(&str) -> String) -> Option<String> {
        let mut path = PathBuf::new();
        for (index, part) in self.parts.iter().enumerate() {
            let part = PathBuf::from(decode(without_scheme(part)?));
            let is_absolute = part.is_absolute();
            // An absolute base that does not exist here was the checkout's path on the analyzer's
            // machine.
            if index > 0 && is_absolute && !part.starts_with(root) && !part.exists() {
                break;
            }
            path = part.join(path);
            if is_absolute {
                break;
            }
        }
        let path = without_dots(&root.join(path));
        // The root may have been reached through a link, but no link below it is followed.
        let start = path
            .ancestors()
            .filter(|it| *it == root || it.canonicalize().is_ok_and(|it| it == root));
        let relative =
            path.strip_prefix(if path.starts_with(root) { root } else { start.last()? }).ok()?;
        relative.to_str().map(str::to_owned)
    }
}

/// `None` for a URI that names no file of this machine.
fn without_scheme(uri: &str) -> Option<&str> {
    let Some(rest) = uri.get(..5).filter(|it| it.eq_ignore_ascii_case("file:")).and(uri.get(5..))
    else {
        return (!uri.contains("://")).then_some(uri);
    };
    match rest.strip_prefix("//") {
        Some(rest) => {
            Some(rest.strip_prefix("localhost").unwrap_or(rest)).filter(|it| it.starts_with('/'))
        }
        None => Some(rest),
    }
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, component| {
        match component {
            Component::ParentDir => drop(plain.pop()),
            other => plain.push(other),
        }
        plain
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_name_a_file_resolves_and_none_leads_outside() {
        for (parts, expected) in [
            ("./src/a.py", Some("src/a.py")),
            ("src\\a.py", Some("src/a.py")),
            ("/no such/repo/src/a.py", Some("src/a.py")),
            ("file:///no%20such/repo/caf%C3%A9.py", Some("café.py")),
            ("FILE://localhost/no such/repo/a.py", Some("a.py")),
            ("file:/no such/repo/a.py", Some("a.py")),
            ("100%25.py", Some("100%25.py")),
            ("a.py|src/|file:///no%20such/repo/", Some("src/a.py")),
            ("a.py|src/|file:///a/build/server/", Some("src/a.py")),
            ("a.py|file:///", None),
            ("../other/a.py", None),
            ("%2e%2e/a.py", None),
            ("/no such/repository/a.py", None),
            ("file://server/no such/repo/a.py", None),
            ("https://example.com/a.py", None),
        ] {
            let reference = Reference::uris(parts.split('|').map(Into::into).collect());
            let found = reference.within(Path::new("/no such/repo"), |path| path == "100%25.py");
            assert_eq!(found.as_deref(), expected, "{parts}");
        }
    }
}
