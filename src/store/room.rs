//! Whether the disk can still take an answer.

use std::io::{self, Read};

use anyhow::{Context, ensure};
use nix::sys::statvfs::fstatvfs;

use super::Artifacts;

/// Many times a usual prompt, its answer and its rows in the store.
const RESERVE_MIB: u64 = 2;

impl Artifacts {
    pub fn check_presence(&self) -> anyhow::Result<()> {
        ensure!(
            self.folder().exists(),
            "{} was removed during the run, and the stored reviews with it; --artifacts-dir can \
             keep them out of the way of `git clean`",
            self.folder().display()
        );
        Ok(())
    }

    /// Fails if a worker that started now might have nowhere to put its answer.
    pub fn check_room(&self) -> anyhow::Result<()> {
        self.check_presence()?;
        let reserve = RESERVE_MIB << 20;
        let probe = || -> io::Result<()> {
            let mut file = tempfile::tempfile_in(self.folder())?;
            // This takes no space, but meets any limit on file size.
            file.set_len(reserve)?;
            let is_ample = fstatvfs(&file).is_ok_and(|disk| {
                u128::from(disk.blocks_available()) * u128::from(disk.fragment_size())
                    >= u128::from(reserve)
            });
            // Some file systems report no space at all, and root may use more than is reported.
            if !is_ample {
                io::copy(&mut io::repeat(0).take(reserve), &mut file)?;
            }
            Ok(())
        };
        probe().with_context(|| {
            format!(
                "no room for answers in {}; free at least {RESERVE_MIB} MiB and run again to resume",
                self.folder().display()
            )
        })
    }
}
