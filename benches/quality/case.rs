//! A real defect, as the commit that fixed it and the lines that were at fault.

use std::path::Path;
use std::process::Command;

use anyhow::ensure;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Case {
    pub name: String,
    repository: String,
    fix: String,
    /// The files under review. The rest of the repository can be read.
    pub paths: Vec<String>,
    pub cross_file: bool,
    pub held_out: bool,
    faulty: Vec<Fault>,
}

#[derive(Deserialize)]
struct Fault {
    path: String,
    start: u64,
    end: u64,
}

/// A location that spans more lines than this names no defect.
const LONGEST_LOCATION: u64 = 40;

impl Case {
    pub fn all() -> serde_json::Result<Vec<Self>> {
        serde_json::from_str(include_str!("cases.json"))
    }

    /// Writes the code before the fix to `root`, with no history from which the fix could be read.
    /// `as_change` commits the fixed code first, so that the defect arrives as a change.
    pub fn check_out(&self, clones: &Path, root: &Path, as_change: bool) -> anyhow::Result<()> {
        let clone = clones.join(self.repository.rsplit('/').next().unwrap_or_default());
        std::fs::create_dir_all(clones)?;
        if !clone.exists() {
            git(
                clones,
                &["clone", "--quiet", "--bare", &self.repository, &clone.to_string_lossy()],
            )?;
        }
        std::fs::create_dir_all(root)?;
        git(root, &["init", "--quiet"])?;
        let scratch = tempfile::tempdir()?;
        let commits =
            as_change.then(|| self.fix.clone()).into_iter().chain([format!("{}^", self.fix)]);
        for commit in commits {
            let mut export = Command::new("git");
            export.current_dir(&clone).env("GIT_INDEX_FILE", scratch.path().join("index"));
            let status = export
                .arg("--work-tree")
                .arg(root)
                .args(["read-tree", "-u", "--reset", &commit])
                .status()?;
            ensure!(status.success(), "{} lacks {commit}", clone.display());
            git(root, &["add", "--all"])?;
            git(
                root,
                &[
                    "-c",
                    "user.name=bench",
                    "-c",
                    "user.email=bench@example.com",
                    "commit",
                    "--quiet",
                    "-m",
                    "Import",
                ],
            )?;
        }
        Ok(())
    }

    /// Whether a finding of `audit-findings.json` points at the faulty lines.
    pub fn is_found_by(&self, finding: &Value) -> bool {
        finding["affected_files"].as_array().into_iter().flatten().any(|place| {
            let start = place["line_start"].as_u64().unwrap_or_default();
            let end = place["line_end"].as_u64().unwrap_or(start).max(start);
            let overlaps =
                |it: &Fault| place["path"] == it.path && start <= it.end && it.start <= end;
            end - start < LONGEST_LOCATION && self.faulty.iter().any(overlaps)
        })
    }
}

fn git(folder: &Path, arguments: &[&str]) -> anyhow::Result<()> {
    let status = Command::new("git").current_dir(folder).args(arguments).status()?;
    ensure!(status.success(), "git {} failed", arguments.join(" "));
    Ok(())
}
