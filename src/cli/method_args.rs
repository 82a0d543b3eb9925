//! The flags for [`MethodOptions`], which `learn` and `eval` share.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use cutline_linking::{
    Conditional, GraphKind, Initialization, Method, MethodName, MethodOptions, OptionEnum, Scheme, Update,
};

// Each flag applies to the methods that its description starts with.
#[derive(Clone, Copy, clap::Args)]
#[group(id = "method_options")]
#[command(next_help_heading = "Method")]
pub struct MethodArgs {
    /// The linking method
    #[arg(long, value_parser = create_enum_parser::<MethodName>())]
    method: Option<MethodName>,
    /// pham: the likelihood of an alignment
    #[arg(long, value_parser = create_enum_parser::<Scheme>())]
    scheme: Option<Scheme>,
    /// pham, joint scheme: the conditional table that the joint probability is computed from
    #[arg(long, value_parser = create_enum_parser::<Conditional>())]
    using: Option<Conditional>,
    /// pham: weight the likelihood by picturedness and namedness
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    salience: Option<bool>,
    /// pham: how the tables are initialised
    #[arg(long, value_parser = create_enum_parser::<Initialization>())]
    init: Option<Initialization>,
    /// pham: the scope of the M-step's counts
    #[arg(long, value_parser = create_enum_parser::<Update>())]
    update: Option<Update>,
    /// pham: exclude the names with less than this fraction of their story's picturedness
    #[arg(long)]
    min_pictured: Option<f32>,
    /// pham: exclude the faces with less than this fraction of their photo's total face area
    #[arg(long)]
    min_named: Option<f32>,
    /// pham: forbid the alignment that links nothing
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    require_link: Option<bool>,
    /// pham: start with deterministic annealing
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    anneal: Option<bool>,
    /// pham: the minimum mean similarity at which two face clusters merge
    #[arg(long)]
    cluster_threshold: Option<f32>,
    /// guillaumin: how similarities are converted to edges
    #[arg(long, value_parser = create_enum_parser::<GraphKind>())]
    graph: Option<GraphKind>,
    /// guillaumin, epsilon and linear graphs: the minimum similarity of an edge
    #[arg(long)]
    epsilon: Option<f32>,
    /// guillaumin, knn graph: the number of neighbours of a face
    #[arg(long)]
    k: Option<u32>,
    /// guillaumin, berg: the score that a link must exceed to be preferred to null
    #[arg(long, allow_negative_numbers = true)]
    null_cost: Option<f32>,
    /// berg: keep only the principal components
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pca: Option<bool>,
    /// berg: project onto the linear discriminants of the stories with one name and one face
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    lda: Option<bool>,
    /// pham, guillaumin, berg: the maximum number of iterations; 0 links by the initialisation alone
    #[arg(long)]
    iterations: Option<u32>,
}

impl From<MethodArgs> for MethodOptions {
    fn from(args: MethodArgs) -> Self {
        Self {
            method: args.method,
            scheme: args.scheme,
            using: args.using,
            salience: args.salience,
            init: args.init,
            update: args.update,
            min_pictured: args.min_pictured,
            min_named: args.min_named,
            require_link: args.require_link,
            anneal: args.anneal,
            cluster_threshold: args.cluster_threshold,
            graph: args.graph,
            epsilon: args.epsilon,
            k: args.k,
            null_cost: args.null_cost,
            pca: args.pca,
            lda: args.lda,
            iterations: args.iterations,
        }
    }
}

/// Parses the name of a method, or the JSON body of a request for a run.
pub fn parse_method(text: &str) -> Result<Method, String> {
    if text.trim_start().starts_with('{') {
        return serde_json::from_str(text).map_err(|error| error.to_string());
    }
    Method::try_from(MethodOptions { method: Some(text.parse()?), ..MethodOptions::default() })
}

/// Returns a parser that lists the variants and their descriptions in `--help`.
pub fn create_enum_parser<Enum>() -> impl TypedValueParser<Value = Enum>
where
    Enum: OptionEnum + std::str::FromStr<Err = String>,
{
    let values = Enum::ALL.iter().map(|variant| PossibleValue::new(variant.as_str()).help(variant.description()));
    PossibleValuesParser::new(values).try_map(|name| name.parse::<Enum>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn method_is_parsed_from_a_name_or_from_json() {
        assert!(parse_method("default").unwrap().is_default());
        assert_eq!(MethodOptions::from(parse_method("pham").unwrap()).method, Some(MethodName::Pham));
        assert_eq!(MethodOptions::from(parse_method(r#"{"method": "berg", "pca": true}"#).unwrap()).pca, Some(true));
    }
}
