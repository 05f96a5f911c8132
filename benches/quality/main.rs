//! How many real, known defects a reviewer finds, with your own provider and at your own cost.

mod case;

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, ensure};
use clap::{Parser, ValueEnum};
use serde_json::Value;

use case::Case;

#[derive(Parser)]
struct Arguments {
    step: Step,
    /// Where the cases and their results are kept.
    folder: PathBuf,
    /// Where the repositories are cloned to. By default, `clones` in the folder.
    #[arg(long)]
    clones: Option<PathBuf>,
    /// Only the cases with these names.
    #[arg(long, value_delimiter = ',')]
    cases: Vec<String>,
    /// Reviews each fix reversed, as a pull request.
    #[arg(long)]
    as_change: bool,
    /// The file in each case's folder that is scored.
    #[arg(long, default_value = "artifacts/audit-findings.json")]
    report: PathBuf,
    /// The flags of audit-code that name the provider.
    #[arg(last = true)]
    flags: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Step {
    /// Checks the cases out, for a review by other means.
    Prepare,
    /// Checks them out, audits them and scores the results.
    Run,
    Score,
}

fn main() -> anyhow::Result<()> {
    // Cargo adds `--bench`, and a plain `cargo bench` must not spend anybody's money.
    let given: Vec<_> = env::args().filter(|it| it != "--bench").collect();
    if given.len() == 1 {
        eprintln!("skipped: see `cargo bench --bench quality -- --help`");
        return Ok(());
    }
    let arguments = Arguments::parse_from(given);
    let mut cases = Case::all()?;
    cases.retain(|case| arguments.cases.is_empty() || arguments.cases.contains(&case.name));
    ensure!(!cases.is_empty(), "no case has such a name; see cases.json");
    for case in cases.iter().filter(|_| arguments.step != Step::Score) {
        audit(&arguments, case).with_context(|| case.name.clone())?;
    }
    if arguments.step == Step::Prepare { Ok(()) } else { score(&arguments, &cases) }
}

fn audit(arguments: &Arguments, case: &Case) -> anyhow::Result<()> {
    let folder = std::path::absolute(&arguments.folder)?;
    let clones = std::path::absolute(arguments.clones.clone().unwrap_or(folder.join("clones")))?;
    let [root, artifacts, list] =
        ["repository", "artifacts", "paths.txt"].map(|it| folder.join(&case.name).join(it));
    if !list.exists() {
        case.check_out(&clones, &root, arguments.as_change)?;
        fs::write(list, case.paths.join("\n"))?;
    }
    if arguments.step == Step::Run {
        let mut audit = Command::new(env!("CARGO_BIN_EXE_audit-code"));
        audit.current_dir(root).arg("run-to-completion").arg("--artifacts-dir").arg(artifacts);
        audit.args(&arguments.flags).args(arguments.as_change.then_some("--since=HEAD^"));
        let status = audit.args(&case.paths).stdout(Stdio::null()).status()?;
        ensure!(status.success(), "the audit did not finish ({status}); run again to resume");
    }
    Ok(())
}

fn score(arguments: &Arguments, cases: &[Case]) -> anyhow::Result<()> {
    let mut found = Vec::new();
    for case in cases {
        let path = arguments.folder.join(&case.name).join(&arguments.report);
        let report: Value =
            serde_json::from_slice(&fs::read(&path).with_context(|| path.display().to_string())?)?;
        let findings = report["findings"].as_array().into_iter().flatten();
        let standing =
            findings.filter(|it| it["verdict"] != "refuted" && it["grounding"] != "ungrounded");
        let (hits, others): (Vec<_>, Vec<_>) = standing.partition(|it| case.is_found_by(it));
        let tokens = ["input_tokens", "output_tokens"].map(|key| report["usage"][key].as_u64());
        let tokens = tokens
            .into_iter()
            .sum::<Option<u64>>()
            .map_or("unknown".to_owned(), |it| it.to_string());
        let verdict = if hits.is_empty() { "missed" } else { "found" };
        println!(
            "{:<16} {verdict:<6} other findings: {:<3} tokens: {tokens}",
            case.name,
            others.len()
        );
        found.push((case, !hits.is_empty()));
    }
    let tell = |name: &str, belongs: fn(&Case) -> bool| {
        let group = found.iter().filter(|(case, _)| belongs(case));
        println!("{name}: {} of {} found", group.clone().filter(|it| it.1).count(), group.count());
    };
    tell("all", |_| true);
    tell("cross-file", |it| it.cross_file);
    tell("set aside", |it| it.held_out);
    Ok(())
}
