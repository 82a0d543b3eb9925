//! Scores each selected configuration on a labelled set.

use std::{
    io::{self, Write},
    time::Instant,
};

use anyhow::Result;
use cutline_linking::{Evaluator, PreparedSet, Weights};
use itertools::Itertools;

use super::{
    args::{Configuration, EvalArgs},
    report::{LinkingReport, ReportRow, format_json_lines, format_tables},
};
use crate::{
    analysis::Analyzer,
    cli::{labeled_set::load_labeled_set, settings::Settings},
};

pub fn run(args: EvalArgs, settings: &Settings) -> Result<()> {
    let configurations = args.list_configurations()?;
    let analyzer = Analyzer::load(&settings.models_dir, &settings.embedder.build_config()?)?;
    let set = load_labeled_set(&args.set_directory, &analyzer, &settings.face_cache_dir())?;
    let prepared_set = PreparedSet::new(&set, &analyzer.default_center);
    let evaluator = Evaluator::new(&prepared_set, Weights::fitted());

    let evaluate =
        |(label, configuration)| evaluate_configuration(&evaluator, label, configuration, args.recall_percent);
    let rows = configurations.into_iter().map(evaluate).collect_vec();
    let report = if args.json { format_json_lines(&rows)? } else { format_tables(&rows, args.recall_percent) };
    Ok(writeln!(io::stdout(), "{report}")?)
}

fn evaluate_configuration(
    evaluator: &Evaluator,
    label: String,
    configuration: Configuration,
    recall_percent: u8,
) -> ReportRow {
    let start = Instant::now();
    match configuration {
        Configuration::Search(search) => {
            let query_precision = evaluator.score_search_queries(search, recall_percent.into());
            ReportRow { label, linking: None, query_precision, seconds: start.elapsed().as_secs_f64() }
        }
        Configuration::Method(method) => {
            let predictions = evaluator.predict(&method);
            let seconds = start.elapsed().as_secs_f64();
            let linking = LinkingReport {
                method: *method,
                scores: evaluator.score_links(&predictions),
                face_clusters: evaluator.score_face_clusters(&predictions),
                name_clusters: evaluator.score_name_clusters(&predictions),
            };
            let query_precision = evaluator.score_link_queries(&predictions, recall_percent.into());
            ReportRow { label, linking: Some(linking), query_precision, seconds }
        }
    }
}
