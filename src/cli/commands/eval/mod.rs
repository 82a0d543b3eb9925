//! `cutline eval`

mod args;
mod evaluate;
mod report;

pub use args::EvalArgs;
pub use evaluate::run;
