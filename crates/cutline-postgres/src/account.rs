//! The operating-system user that Postgres runs as. Postgres refuses to run as root, so root uses an unassigned id.

use std::{
    fs::File,
    ops::RangeInclusive,
    os::{
        fd::AsRawFd,
        unix::fs::{MetadataExt, lchown},
    },
    path::Path,
    process::Stdio,
};

use anyhow::{Context, Result};
use nix::{
    fcntl::{FcntlArg, FdFlag, fcntl},
    unistd::{Group, Uid, User},
};
use tokio::process::Command;
use walkdir::WalkDir;

/// Neither Debian nor systemd assigns these ids, and they are within a container's range of 65,536.
const UNASSIGNED_IDS: RangeInclusive<u32> = 65_520..=65_533;

#[derive(Clone, Copy, Debug)]
pub enum Account {
    /// The user of this process.
    Current,
    /// The user that child processes switch to when this process runs as root.
    Switched { uid: u32, gid: u32 },
}

impl Account {
    /// Returns the current user or, for root, an id that no user or group has.
    pub fn select_unprivileged() -> Result<Self> {
        if !Uid::effective().is_root() {
            return Ok(Self::Current);
        }
        let is_unassigned =
            |&id: &u32| matches!((User::from_uid(id.into()), Group::from_gid(id.into())), (Ok(None), Ok(None)));
        let id = UNASSIGNED_IDS.into_iter().find(is_unassigned).with_context(|| {
            let (first, last) = UNASSIGNED_IDS.into_inner();
            format!("no user id from {first} to {last} is free for Postgres: run Cutline as a non-root user")
        })?;
        Ok(Self::Switched { uid: id, gid: id })
    }

    /// Returns the account for an existing cluster, which Postgres requires to be the owner of `cluster_dir`.
    ///
    /// If root owns the directory, as it does a copy that root made, ownership passes to `self`.
    pub fn resolve_cluster_owner(self, cluster_dir: &Path) -> Result<Self> {
        let metadata = cluster_dir.metadata()?;
        match self {
            Self::Switched { .. } if metadata.uid() != 0 => {
                Ok(Self::Switched { uid: metadata.uid(), gid: metadata.gid() })
            }
            _ => self.take_ownership(cluster_dir).map(|()| self),
        }
    }

    /// Returns the account for `initdb`, which requires a user with a name, so root uses `nobody`.
    ///
    /// The group id stays unassigned, so other processes of `nobody` cannot trace `initdb` or open its descriptors.
    pub fn to_initdb_account(self) -> Result<Self> {
        let Self::Switched { gid, .. } = self else { return Ok(self) };
        let nobody = User::from_name("nobody")?.context("running initdb as root requires a user named `nobody`")?;
        Ok(Self::Switched { uid: nobody.uid.as_raw(), gid })
    }

    /// Changes the owner of `directory` recursively. The directory itself changes last, so that an interrupted change
    /// is detected and repeated.
    pub fn take_ownership(self, directory: &Path) -> Result<()> {
        let Self::Switched { uid, gid } = self else { return Ok(()) };
        for entry in WalkDir::new(directory).contents_first(true) {
            lchown(entry?.path(), Some(uid), Some(gid)).with_context(|| {
                format!(
                    "Postgres refuses to run as root, and the owner of {} cannot be changed to user {uid}: \
                     run Cutline as a non-root user, or set CUTLINE_DATABASE_URL",
                    directory.display()
                )
            })?;
        }
        Ok(())
    }

    /// Builds a command with a clean environment and its own process group, which the terminal's Ctrl-C does not reach.
    pub fn build_command(self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("LC_ALL", "C").env("TZ", "UTC").current_dir("/").stdin(Stdio::null()).process_group(0);
        if let Self::Switched { uid, gid } = self {
            command.uid(uid).gid(gid);
        }
        command
    }

    /// Builds a command for `cluster_dir` that inherits `descriptor`, the open directory, and any lock on it.
    ///
    /// A switched user cannot traverse root's private directories, so it accesses the cluster through `descriptor`.
    pub fn build_cluster_command(self, program: &Path, cluster_dir: &Path, descriptor: File) -> Command {
        let mut command = self.build_command(program);
        match self {
            Self::Current => command.arg("-D").arg(cluster_dir),
            Self::Switched { .. } => command.arg("-D").arg(format!("/proc/self/fd/{}", descriptor.as_raw_fd())),
        };
        let clear_close_on_exec = move || Ok(fcntl(&descriptor, FcntlArg::F_SETFD(FdFlag::empty())).map(drop)?);
        // SAFETY: `fcntl` is async-signal-safe, and the closure neither allocates nor takes a lock.
        unsafe { command.pre_exec(clear_close_on_exec) };
        command
    }
}
