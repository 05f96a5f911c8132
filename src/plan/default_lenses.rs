//! The lenses that a file gets when the user names none.

use crate::contract::Lens;
use crate::source::{FileKind, Signal, SourceFile};

/// Security and correctness, and whatever the file's kind or content calls for. None is about style.
///
/// Reviews are stored by lens, so a lens that is added here is paid for for every file that it fits.
pub fn default_lenses(file: &SourceFile) -> impl Iterator<Item = Lens> + use<> {
    use Signal::*;
    let is = |kind| file.kind == kind;
    let shows =
        |signals: &[Signal]| is(FileKind::Source) && signals.iter().any(|&it| file.signals.has(it));
    let lenses = [
        (Lens::Security, true),
        (Lens::Correctness, true),
        (Lens::Reliability, shows(&[Route, Process, FileAccess, Network, Concurrency, UnsafeCode])),
        (Lens::DataIntegrity, is(FileKind::Schema) || shows(&[Sql, Transaction])),
        (Lens::Performance, is(FileKind::Source) && file.signals.repeats(Sql)),
        (Lens::Operability, is(FileKind::Script)),
        (Lens::ConfigDeployment, is(FileKind::Config) || is(FileKind::Deployment)),
        (Lens::Tests, is(FileKind::Test)),
    ];
    lenses.into_iter().filter_map(|(lens, needed)| needed.then_some(lens))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::fixtures::packet_file;
    use crate::support::text;

    #[test]
    fn further_lenses_need_evidence() {
        let queries = "db.query(a)\n".repeat(3);
        for (path, content, further) in [
            ("db/worker.js", "a + b", ""),
            ("a.js", "await fetch(url)", " reliability"),
            ("a.js", "db.query(a)", " data_integrity"),
            ("a.js", &queries, " data_integrity performance"),
            ("a.test.js", &queries, " tests"),
        ] {
            let lenses = text::join(default_lenses(&packet_file(path, content).source), " ");
            assert_eq!(lenses, format!("security correctness{further}"), "{path}: {content}");
        }
    }
}
