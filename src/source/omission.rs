//! Why a path is not among the files to review.

use std::{fmt, io};

/// A file, or a whole folder when the path ends in `/`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Omission {
    pub path: String,
    pub reason: Reason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    Ignored,
    AuditorIgnored,
    LocalEnvironment,
    Binary,
    Generated,
    Vendored,
    ThirdParty,
    Asset,
    LfsPointer,
    Documentation,
    Data,
    Empty,
    TooLarge,
    Symlink,
    SpecialFile,
    Submodule,
    AbsentSubmodule,
    NotCheckedOut,
    Worktree,
    Artifacts,
    Unreadable(io::ErrorKind),
    NonUtf8Name,
}

impl Reason {
    /// A stable word for programs.
    pub fn code(&self) -> &'static str {
        self.into()
    }

    /// Whether the file is left out only because a review of it is not worth its price.
    pub(super) fn is_readable(self) -> bool {
        matches!(
            self,
            Self::Generated
                | Self::Vendored
                | Self::ThirdParty
                | Self::Asset
                | Self::Documentation
                | Self::Data
                | Self::TooLarge
        )
    }

    /// Whether the path may hold source that should have been reviewed.
    pub(super) fn leaves_a_gap(self) -> bool {
        matches!(self, Self::Unreadable(_) | Self::NonUtf8Name)
    }
}

impl From<io::Error> for Reason {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::FileTooLarge => Self::TooLarge,
            kind => Self::Unreadable(kind),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Ignored => "ignored by git",
            Self::AuditorIgnored => "listed in .auditorignore",
            Self::LocalEnvironment => "untracked environment file, which may hold secrets",
            Self::Binary => "binary",
            Self::Generated => "generated",
            Self::Vendored => "third-party code",
            Self::ThirdParty | Self::Asset | Self::LfsPointer => self.code(),
            Self::Documentation => "documentation",
            Self::Data => "plain data",
            Self::Empty => "empty",
            Self::TooLarge => "larger than max_file_bytes",
            Self::Symlink => "symbolic link, not followed",
            Self::SpecialFile => "not a regular file",
            Self::Submodule => "submodule (audit it with --root)",
            Self::AbsentSubmodule => "submodule that is not checked out",
            Self::NotCheckedOut => "tracked, but outside the sparse checkout",
            Self::Worktree => "another git worktree",
            Self::Artifacts => "tracked, but in a folder kept for the audit's own files",
            Self::Unreadable(kind) => return write!(formatter, "cannot be read: {kind}"),
            Self::NonUtf8Name => "name is not UTF-8 (rename it)",
        })
    }
}
