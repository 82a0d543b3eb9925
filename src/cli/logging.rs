//! The log, which goes to standard error and must contain no key, caption or embedding.

use std::{
    backtrace::{Backtrace, BacktraceStatus},
    io::{self, IsTerminal},
    panic::{self, PanicHookInfo},
};

use anyhow::{Result, anyhow};
use tracing::{Level, Subscriber, field};
use tracing_subscriber::{EnvFilter, filter::Targets, fmt, prelude::*, registry::LookupSpan};

/// Filters match a target by prefix, so `cutline` also covers the `cutline_*` crates.
const DEFAULT_FILTER: &str = "warn,cutline=info,sqlx=error";

#[derive(clap::Args)]
#[command(next_help_heading = "Logs")]
pub struct LogSettings {
    /// The log filter, such as `warn,cutline=debug`
    #[arg(long, global = true, env = "CUTLINE_LOG", default_value = DEFAULT_FILTER, value_name = "FILTER")]
    log: String,
    /// The log format [default: text on a terminal, else json]
    #[arg(long, global = true, env = "CUTLINE_LOG_FORMAT", value_enum, value_name = "FORMAT")]
    log_format: Option<LogFormat>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

pub fn initialize_logging(settings: &LogSettings) -> Result<()> {
    let (output, is_terminal) = (fmt::layer().with_writer(io::stderr), io::stderr().is_terminal());
    let output = match settings.log_format.unwrap_or(if is_terminal { LogFormat::Text } else { LogFormat::Json }) {
        LogFormat::Text => output.with_ansi(is_terminal).boxed(),
        LogFormat::Json => output.json().flatten_event(true).with_span_list(false).boxed(),
    };
    add_filters(tracing_subscriber::registry().with(output), &settings.log)?.try_init()?;
    panic::set_hook(Box::new(log_panic));
    Ok(())
}

fn add_filters<Inner>(subscriber: Inner, directives: &str) -> Result<impl Subscriber + Send + Sync + use<Inner>>
where
    Inner: Subscriber + for<'a> LookupSpan<'a> + Send + Sync,
{
    let configured_filter = EnvFilter::try_new(directives).map_err(|error| {
        anyhow!("the setting `log` is not a valid filter ({error}); use one such as warn,cutline=debug")
    })?;
    // At the debug and trace levels, libraries may log the data that passes through them.
    let privacy_filter = Targets::new().with_default(Level::INFO).with_target("cutline", Level::TRACE);
    Ok(subscriber.with(configured_filter).with(privacy_filter))
}

/// Logs the panic message only if it is a constant. A formatted one may quote a caption, as the message for slicing a
/// string inside a character does.
fn log_panic(panic: &PanicHookInfo) {
    let backtrace = Some(Backtrace::capture()).filter(|backtrace| backtrace.status() == BacktraceStatus::Captured);
    tracing::error!(
        location = panic.location().map(field::display),
        cause = panic.payload().downcast_ref::<&str>().copied(),
        backtrace = backtrace.map(field::display),
        "a thread panicked"
    );
}

#[cfg(test)]
mod tests {
    use std::{fs, sync::Arc};

    use tempfile::NamedTempFile;
    use tracing::subscriber::DefaultGuard;

    use super::*;
    use crate::error::Error;

    fn capture_log(directives: &str) -> (NamedTempFile, DefaultGuard) {
        let file = NamedTempFile::new().unwrap();
        let output = fmt::layer().with_ansi(false).with_writer(Arc::new(file.reopen().unwrap()));
        let subscriber = add_filters(tracing_subscriber::registry().with(output), directives).unwrap();
        (file, tracing::subscriber::set_default(subscriber))
    }

    #[test]
    fn default_filter_covers_workspace_crates() {
        let (file, _guard) = capture_log(DEFAULT_FILTER);
        tracing::info!(target: "cutline_postgres::server", "from a workspace crate");
        tracing::info!(target: "hyper", "from a library");
        let log = fs::read_to_string(file.path()).unwrap();
        assert!(log.contains("from a workspace crate") && !log.contains("from a library"), "{log}");
    }

    #[test]
    fn debug_events_of_libraries_are_never_logged() {
        let (file, _guard) = capture_log("trace");
        tracing::debug!(target: "cutline_inference", "from a workspace crate");
        tracing::debug!(target: "hyper", "from a library");
        let log = fs::read_to_string(file.path()).unwrap();
        assert!(log.contains("from a workspace crate") && !log.contains("from a library"), "{log}");
    }

    #[tokio::test]
    async fn panic_is_logged_with_location_and_without_formatted_message() {
        let (file, _guard) = capture_log(DEFAULT_FILTER);
        let previous_hook = panic::take_hook();
        panic::set_hook(Box::new(log_panic));
        let caption = String::from("Åsa Voss speaks.");
        let result = tokio::spawn(async move { caption[1..].len() }).await;
        panic::set_hook(previous_hook);

        let output = format!("{} {:?}", fs::read_to_string(file.path()).unwrap(), Error::from(result.unwrap_err()));
        assert!(output.contains("location=src/cli/logging.rs:") && !output.contains("Voss"), "{output}");
    }
}
