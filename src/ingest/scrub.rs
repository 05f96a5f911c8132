//! Masks the secrets in a run folder, since build servers cache and publish it.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;

use super::WorkTree;
use crate::rules::KnownSecrets;
use crate::store::{AttemptDir, ReviewRun};
use crate::support::files;

/// Above the size of any log that a keeper leaves.
const MAX_BYTES: u64 = 48 << 20;

/// Call it only once the attempt is stored: a recovery needs the files as they were written.
/// A file that cannot be masked is removed.
pub fn scrub(folder: &AttemptDir, tree: &WorkTree) {
    if folder.scrubbed_mark().symlink_metadata().is_ok() {
        return;
    }
    // The prompt is masked already, but a template may have read the files itself.
    let paths = folder.attempt().map(|it| it.packet.paths()).unwrap_or_default();
    let secrets = tree.secrets_in(paths.iter().map(String::as_str));
    let paths = [
        folder.stdout(),
        folder.stderr(),
        folder.audit_results(),
        folder.worker_result(),
        folder.prompt(),
    ];
    if mask(&paths, secrets) {
        // Without the mark, the next run only does this again.
        let _ = File::create_new(folder.scrubbed_mark());
    }
}

/// The same for a host's run, once its answers have been collected. More may still come in.
pub fn scrub_review_run(folder: &AttemptDir, run: &ReviewRun) {
    let mut done = mask(
        &[folder.audit_results(), folder.worker_result(), folder.failed_tasks()],
        KnownSecrets::default(),
    );
    for packet in &run.packets {
        let results = packet.tasks().into_iter().map(|task| folder.task_result(&task.task_id));
        done &= mask(
            &results.chain([folder.packet_prompt(&packet.id)]).collect::<Vec<_>>(),
            KnownSecrets::default(),
        );
    }
    if done {
        let _ = files::write_atomic(&folder.scrubbed_mark(), b"");
    }
}

/// Masks in each file the `known` secrets, and those that any file shows. Says whether all are now clean.
fn mask(paths: &[PathBuf], known: KnownSecrets) -> bool {
    let texts: Vec<_> = paths.iter().map(|path| files::read_text(path, MAX_BYTES)).collect();
    let secrets = known.and_those_in(texts.iter().flatten());
    let mut done = true;
    for (path, text) in paths.iter().zip(&texts) {
        let clean = match text.as_ref().map(|text| secrets.mask_known(text)) {
            Ok(Cow::Borrowed(_)) => true,
            Ok(Cow::Owned(masked)) => files::write_atomic(path, masked.as_bytes()).is_ok(),
            Err(error) => error.kind() == ErrorKind::NotFound,
        };
        done &= clean || fs::remove_file(path).is_ok();
    }
    done
}
