//! The flags of `cutline eval`, and the configurations that they select.

use std::path::PathBuf;

use anyhow::{Error, Result, ensure};
use clap::Parser;
use cutline_linking::{FaceSearch, Method, MethodOptions, SearchMethod};

use crate::cli::method_args::{MethodArgs, create_enum_parser};

/// The configurations that `--all` compares.
const ALL_CONFIGURATIONS: &str = include_str!("all_configurations.txt");

#[derive(clap::Args)]
pub struct EvalArgs {
    /// A directory with stories.jsonl and truth.jsonl
    #[arg(value_name = "SET")]
    pub(super) set_directory: PathBuf,
    /// Compare all methods and searches
    #[arg(long, conflicts_with_all = ["search", "method_options"])]
    all: bool,
    /// The recall at which the precision of queries for a person is measured
    #[arg(long = "recall", default_value_t = 85, value_name = "PERCENT")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=100))]
    pub(super) recall_percent: u8,
    /// Print all metrics as JSON Lines, instead of Markdown tables
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    configuration: ConfigurationArgs,
}

#[derive(Parser)]
#[command(no_binary_name = true)]
struct ConfigurationArgs {
    /// Evaluate a search for one person's faces, which takes --graph, --epsilon and --k
    #[arg(long, value_parser = create_enum_parser::<SearchMethod>())]
    search: Option<SearchMethod>,
    #[command(flatten)]
    method: MethodArgs,
}

/// The subject of one row of the report.
pub(super) enum Configuration {
    Method(Box<Method>),
    Search(FaceSearch),
}

impl EvalArgs {
    /// Returns each selected configuration with its label.
    pub(super) fn list_configurations(&self) -> Result<Vec<(String, Configuration)>> {
        if self.all {
            return list_all_configurations();
        }
        Ok(vec![(self.configuration.format_label(), self.configuration.validate()?)])
    }
}

fn list_all_configurations() -> Result<Vec<(String, Configuration)>> {
    let parse_line = |line: &str| {
        let (label, flags) = line.split_once(':').unwrap_or((line, ""));
        Ok((label.to_owned(), ConfigurationArgs::try_parse_from(flags.split_whitespace())?.validate()?))
    };
    ALL_CONFIGURATIONS.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(parse_line).collect()
}

impl ConfigurationArgs {
    fn format_label(&self) -> String {
        match self.search {
            Some(search) => format!("{search:?}"),
            None => format!("{:?}", MethodOptions::from(self.method).method.unwrap_or_default()),
        }
    }

    fn validate(&self) -> Result<Configuration> {
        let options = MethodOptions::from(self.method);
        let Some(search) = self.search else {
            return Ok(Configuration::Method(Box::new(options.try_into().map_err(Error::msg)?)));
        };
        let MethodOptions { graph, epsilon, k, .. } = options;
        let search_options = MethodOptions { graph, epsilon, k, ..MethodOptions::default() };
        ensure!(options == search_options, "--search takes only --graph, --epsilon and --k");
        FaceSearch::new(search, graph, epsilon, k).map(Configuration::Search).map_err(Error::msg)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_listed_configurations_are_valid() {
        assert!(!list_all_configurations().unwrap().is_empty());
    }
}
