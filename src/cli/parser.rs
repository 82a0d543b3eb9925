//! Parses the command line, and runs the command.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{CommandFactory, FromArgMatches, Parser};

use super::{
    commands::Command,
    logging::initialize_logging,
    settings::{Settings, apply_settings_file},
};

/// Links the names in news captions to the faces in their photos, learning from the archive itself.
#[derive(Parser)]
#[command(name = "cutline", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    settings: Settings,
}

pub fn run() -> Result<()> {
    let Cli { command, settings } = parse_arguments()?;
    initialize_logging(&settings.logging)?;
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(command.run(&settings));
    // Does not wait for a learning run that outlasts the shutdown: it has published nothing.
    runtime.shutdown_background();
    result
}

/// Parses twice: first to find the settings file, and then with that file's values as the flags' defaults.
fn parse_arguments() -> Result<Cli> {
    let mut command = Cli::command();
    let partial_matches = command.clone().ignore_errors(true).try_get_matches().ok();
    if let Some(path) = partial_matches.as_ref().and_then(|matches| matches.get_one::<PathBuf>("config")) {
        command = apply_settings_file(command, path)
            .with_context(|| format!("cannot use the settings in {}", path.display()))?;
    }
    Ok(Cli::from_arg_matches(&command.get_matches())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn argument_definitions_are_consistent() {
        Cli::command().debug_assert();
    }
}
