//! One attempt to complete a partial download.

use std::{io, path::Path};

use anyhow::{Context, anyhow};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reqwest::{Client, Response, StatusCode, header::RANGE};
use tokio::{fs, io::AsyncWriteExt, task::spawn_blocking};

use crate::manifest::{ModelFile, open_buffered};

pub struct Failure {
    pub kind: FailureKind,
    pub cause: anyhow::Error,
}

#[derive(Clone, Copy)]
pub enum FailureKind {
    /// The request got no response.
    Unreachable,
    /// Another attempt at the same URL may succeed.
    Transient,
    /// The URL does not serve the expected file.
    Rejected,
    /// The cause is on this machine, such as a full disk or an invalid URL.
    Local,
}

impl FailureKind {
    fn with_cause(self, cause: anyhow::Error) -> Failure {
        Failure { kind: self, cause }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        FailureKind::Local.with_cause(anyhow!(error).context("cannot write to the models directory"))
    }
}

pub struct Transfer<'a> {
    pub client: &'a Client,
    pub url: &'a str,
    pub token: Option<&'a str>,
    pub file: &'a ModelFile,
    pub partial_path: &'a Path,
}

impl Transfer<'_> {
    /// Downloads the bytes that `partial_path` lacks, and verifies the result.
    ///
    /// An incomplete file is kept for the next attempt. A file with wrong contents is deleted.
    pub async fn run(&self) -> Result<(), Failure> {
        let mut offset = fs::metadata(self.partial_path).await.map_or(0, |metadata| metadata.len());
        if offset < self.file.size_bytes {
            let response = self.send_request(offset).await?;
            if response.status() != StatusCode::PARTIAL_CONTENT {
                offset = 0; // The server ignored the range, and sends the entire file.
            }
            self.write_body(response, offset).await?;
        }
        match self.verify_partial_file().await {
            Ok(()) => Ok(()),
            Err(cause) => Err(self.discard_partial_file(offset, cause).await),
        }
    }

    async fn send_request(&self, offset: u64) -> Result<Response, Failure> {
        let mut request = self.client.get(self.url);
        if let Some(token) = self.token {
            // reqwest removes this header when a redirect leads to another origin.
            request = request.bearer_auth(token);
        }
        if offset > 0 {
            request = request.header(RANGE, format!("bytes={offset}-"));
        }
        let response = request.send().await.map_err(|error| {
            let (kind, message) = match error.is_builder() {
                true => (FailureKind::Local, "HF_ENDPOINT or HF_TOKEN is invalid"),
                false => (FailureKind::Unreachable, "cannot reach the hub"),
            };
            kind.with_cause(anyhow!(error.without_url()).context(message))
        })?;

        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let cause = anyhow!("the hub responded with status {status}");
        Err(match status.as_u16() {
            401 | 403 if self.token.is_some() => {
                FailureKind::Rejected.with_cause(anyhow!("{cause}; check or unset HF_TOKEN"))
            }
            416 => self.discard_partial_file(offset, cause).await,
            408 | 429 | 500.. => FailureKind::Transient.with_cause(cause),
            _ => FailureKind::Rejected.with_cause(cause),
        })
    }

    /// Writes the body of `response` to the partial file from `offset` on.
    async fn write_body(&self, mut response: Response, offset: u64) -> Result<(), Failure> {
        let ModelFile { name, size_bytes, .. } = *self.file;
        tracing::info!("downloading {name} ({:.1} MB)", (size_bytes - offset) as f64 / 1e6);
        let progress = create_progress_bar(self.file, offset);
        let mut output = fs::File::options().create(true).append(true).open(self.partial_path).await?;
        output.set_len(offset).await?;

        let mut byte_count = offset;
        let stream_error = loop {
            let chunk = match response.chunk().await {
                Ok(Some(chunk)) => chunk,
                Ok(None) => break None,
                Err(error) => break Some(error.without_url()),
            };
            byte_count += chunk.len() as u64;
            if byte_count > size_bytes {
                let cause = anyhow!("the response is longer than the expected {size_bytes} bytes");
                return Err(self.discard_partial_file(offset, cause).await);
            }
            output.write_all(&chunk).await?;
            progress.set_position(byte_count);
        };
        output.flush().await?;
        if byte_count < size_bytes {
            let message = format!("the download is truncated at {byte_count} of {size_bytes} bytes");
            let cause = stream_error.map_or_else(|| anyhow!("{message}"), |error| anyhow!("{message}: {error}"));
            return Err(FailureKind::Transient.with_cause(cause));
        }
        Ok(())
    }

    /// Verifies the checksum of the partial file, and flushes it to disk.
    async fn verify_partial_file(&self) -> anyhow::Result<()> {
        let (file, path) = (*self.file, self.partial_path.to_owned());
        spawn_blocking(move || {
            let mut reader = open_buffered(&path)?;
            file.verify_contents(&mut reader)?;
            reader.get_ref().sync_all().context("cannot flush the file to disk")
        })
        .await?
    }

    /// Deletes the partial file. If the attempt resumed at a non-zero `offset`, the earlier bytes may have caused the
    /// failure, so a retry from the start may succeed.
    async fn discard_partial_file(&self, offset: u64, cause: anyhow::Error) -> Failure {
        let _ = fs::remove_file(self.partial_path).await;
        if offset > 0 { FailureKind::Transient } else { FailureKind::Rejected }.with_cause(cause)
    }
}

/// The bar is drawn only if standard error is a terminal.
fn create_progress_bar(file: &ModelFile, offset: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {eta}");
    ProgressBar::new(file.size_bytes)
        .with_style(style.expect("the template is valid"))
        .with_message(file.name)
        .with_position(offset)
        .with_finish(ProgressFinish::AndClear)
}
