//! The list of commands.

use anyhow::Result;
use tokio::task::block_in_place;

use super::{backup, eval, export, fit, import, keys, learn, reanalyze, restore, serve};
use crate::cli::{method_args::MethodArgs, settings::Settings};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the service, with a local Postgres unless a database URL is set
    Serve,
    /// Post a directory of photos, or a JSON Lines or CSV manifest, and learn from it
    Import(import::ImportArgs),
    /// Start a full learning run, and wait for it
    Learn(MethodArgs),
    /// Evaluate methods on a labelled set, without using the archive
    Eval(eval::EvalArgs),
    /// Fit the default method's weights on labelled sets, and print them
    Fit(fit::FitArgs),
    /// Write all stories with their links
    Export(export::ExportArgs),
    /// Create, list and revoke API keys
    #[command(subcommand)]
    Keys(keys::KeysCommand),
    /// Write the database and the photos to one file; the service may keep running
    Backup(backup::BackupArgs),
    /// Restore a backup into an empty archive
    Restore(restore::RestoreArgs),
    /// Migrate the archive to the embedding model in the settings, keeping people and decisions
    #[command(name = "reanalyse")]
    Reanalyze(reanalyze::ReanalyzeArgs),
}

impl Command {
    pub async fn run(self, settings: &Settings) -> Result<()> {
        match self {
            Self::Serve => serve::run(settings).await,
            Self::Import(args) => import::run(args, settings).await,
            Self::Learn(args) => learn::run(args, settings).await,
            Self::Eval(args) => block_in_place(|| eval::run(args, settings)),
            Self::Fit(args) => block_in_place(|| fit::run(args, settings)),
            Self::Export(args) => export::run(args, settings).await,
            Self::Keys(command) => keys::run(command, settings).await,
            Self::Backup(args) => backup::run(args, settings).await,
            Self::Restore(args) => restore::run(args, settings).await,
            Self::Reanalyze(args) => reanalyze::run(args, settings).await,
        }
    }
}
