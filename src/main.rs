use std::{io, process::ExitCode};

fn main() -> ExitCode {
    match cutline::cli::run() {
        Ok(()) => ExitCode::SUCCESS,
        // The reader of standard output, such as `head`, has exited.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
