//! `audit-report.html`: one file that holds its data, script and style, and loads nothing.

mod excerpts;
mod timeline;

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;

use self::excerpts::Excerpt;
use self::timeline::Timeline;
use super::{Basis, Comparison, Gate, Report, Since, Status, by_reason};
use crate::findings::{Defect, WorkBlock};
use crate::plan::ReviewerKind;
use crate::rules;
use crate::source::Language;
use crate::store::Artifacts;
use crate::support::files;

const TEMPLATE: &str = include_str!("page/page.html");
const STYLES: [&str; 3] = [
    include_str!("page/base.css"),
    include_str!("page/findings.css"),
    include_str!("page/charts.css"),
];
/// The page's scripts. Each comes after those that it imports.
const MODULES: [&str; 10] = [
    include_str!("page/data.js"),
    include_str!("page/route.js"),
    include_str!("page/widgets.js"),
    include_str!("page/finding.js"),
    include_str!("page/filters.js"),
    include_str!("page/list.js"),
    include_str!("page/blocks.js"),
    include_str!("page/coverage.js"),
    include_str!("page/timeline.js"),
    include_str!("page/main.js"),
];

/// What the script is given. `page/data.js` has the same types.
#[derive(Serialize)]
struct Data<'a> {
    repository: &'a str,
    commit: Option<&'a str>,
    date: &'a str,
    headline: String,
    status: Status,
    review: &'a Basis,
    compared_with: Comparison,
    since: Option<&'a Since>,
    warnings: &'a [String],
    /// What the project's tests did, in a sentence.
    tests: Option<String>,
    findings: Vec<Entry<'a>>,
    resolved: &'a [Defect],
    work_blocks: &'a [WorkBlock],
    /// The number of reviewed files in each folder. Their names would be most of a large page.
    reviewed: BTreeMap<&'a str, usize>,
    /// The reviewed files that no model read, and whose language the rules cannot parse.
    text_only: Vec<&'a str>,
    not_reviewed: Vec<(&'a str, Vec<&'a str>)>,
    excluded: Vec<(&'a str, Vec<&'a str>)>,
    timeline: Option<Timeline>,
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    defect: &'a Defect,
    excerpt: Option<Excerpt>,
}

/// Writes the page for `report`, with excerpts from the files below `root`.
pub fn publish(report: &Report, root: &Path, artifacts: &Artifacts) -> anyhow::Result<()> {
    let (excerpts, timeline) = rayon::join(
        || excerpts::read(root, &report.findings),
        || timeline::latest(&artifacts.events(), report.usage.launches),
    );
    let mut reviewed = BTreeMap::new();
    for file in &report.coverage.reviewed {
        *reviewed.entry(file.path.rsplit_once('/').map_or("", |it| it.0)).or_default() += 1;
    }
    let by_rules = report.review.kind == ReviewerKind::Rules;
    let paths = report.coverage.reviewed.iter().map(|file| file.path.as_str());
    let text_only =
        paths.filter(|it| by_rules && !rules::has_structural_rules(Language::of(it, "")));
    let findings = report.findings.iter().zip(excerpts);
    let data = Data {
        repository: &root.file_name().unwrap_or(root.as_os_str()).to_string_lossy(),
        commit: report.commit.as_deref(),
        date: &report.date,
        headline: report.headline(Gate::default()),
        status: report.status,
        review: &report.review,
        compared_with: report.compared_with,
        since: report.since.as_ref(),
        warnings: &report.warnings,
        tests: report.tests.as_ref().map(super::TestEvidence::headline),
        findings: findings.map(|(defect, excerpt)| Entry { defect, excerpt }).collect(),
        resolved: &report.resolved,
        work_blocks: &report.work_blocks,
        reviewed,
        text_only: text_only.collect(),
        not_reviewed: by_reason(&report.coverage.not_reviewed),
        excluded: by_reason(&report.coverage.excluded),
        timeline,
    };
    files::replace(&artifacts.html(), |out| page(&data, out))
}

fn page(data: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    // Only elements with the nonce may run. The nonce is the data's hash, so no text in the data
    // can hold it.
    let mut hasher = BufWriter::new(blake3::Hasher::new());
    serde_json::to_writer(&mut hasher, data)?;
    let nonce = hasher.into_inner()?.finalize().to_hex();
    let frame = TEMPLATE
        .replace("{nonce}", &nonce)
        .replace("/* style */", &STYLES.concat())
        .replace("/* script */", &MODULES.map(without_imports).concat());
    let (above, below) = frame.split_once("\"{data}\"").unwrap_or((&frame, ""));
    out.write_all(above.as_bytes())?;
    data.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, ScriptSafeJson))?;
    out.write_all(below.as_bytes())
}

/// JSON without `<`, which therefore cannot end the element that holds it.
struct ScriptSafeJson;

impl serde_json::ser::Formatter for ScriptSafeJson {
    fn write_string_fragment<W>(&mut self, out: &mut W, text: &str) -> io::Result<()>
    where
        W: Write + ?Sized,
    {
        for (index, part) in text.split('<').enumerate() {
            if index > 0 {
                out.write_all(br"\u003c")?;
            }
            out.write_all(part.as_bytes())?;
        }
        Ok(())
    }
}

/// The modules are joined into one, where they share a scope.
fn without_imports(module: &str) -> &str {
    module.rsplit_once(".js\";").map_or(module, |(_, body)| body)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_stays_inside_its_element() {
        let text = "</script><!-- /* script */ {nonce} /* style */";
        let mut html = Vec::new();
        page(&text, &mut html).unwrap();
        let (_, rest) = str::from_utf8(&html).unwrap().split_once("id=\"data\">").unwrap();
        let (json, _) = rest.split_once('<').unwrap();
        assert_eq!(serde_json::from_str::<String>(json).unwrap(), text);
    }
}
