//! `cutline fit`

use std::path::PathBuf;

use anyhow::Result;
use cutline_linking::{cross_validate, fit_weights};

use crate::{
    analysis::{Analyzer, EmbedderConfig},
    cli::{labeled_set::load_labeled_set, settings::Settings},
};

#[derive(clap::Args)]
pub struct FitArgs {
    /// Directories with stories.jsonl and truth.jsonl
    #[arg(required = true, value_name = "SETS")]
    set_directories: Vec<PathBuf>,
    /// Print each set's scores, cross-validated over this many folds of sources, instead of the weights
    #[arg(long = "folds", value_name = "N", value_parser = clap::value_parser!(u8).range(2..))]
    fold_count: Option<u8>,
}

pub fn run(FitArgs { set_directories, fold_count }: FitArgs, settings: &Settings) -> Result<()> {
    let analyzer = Analyzer::load(&settings.models_dir, &EmbedderConfig::SFace)?;
    let cache_dir = settings.face_cache_dir();
    let sets = set_directories.iter().map(|directory| load_labeled_set(directory, &analyzer, &cache_dir));
    let sets = sets.collect::<Result<Vec<_>>>()?;
    match fold_count {
        None => print!("# Written by `cutline fit`.\n{}", toml::to_string(&fit_weights(&sets))?),
        Some(fold_count) => {
            let names = set_directories.iter().map(|directory| directory.to_string_lossy());
            let names = names.chain(["all stories with a source".into()]);
            for (name, scores) in names.zip(cross_validate(&sets, fold_count.into())) {
                println!("{}", serde_json::json!({"set": name, "scores": scores}));
            }
        }
    }
    Ok(())
}
