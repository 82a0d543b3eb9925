//! Runs the real `cutline` binary in a temporary directory.

use std::{
    env,
    fs::{self, File},
    ops::Deref,
    path::PathBuf,
    process::{Child, Command},
};

use cutline_test_support::photos::get_models_directory;
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use regex::Regex;
use tempfile::TempDir;

use super::{app::TestApp, client::Client, directories::create_temp_directory, runtime::wait_until};

/// A working directory, with the data directory `data` in it.
pub struct TestEnvironment(TempDir);

impl TestEnvironment {
    pub fn new() -> Self {
        Self(create_temp_directory())
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.get_path(name).parent().unwrap()).unwrap();
        fs::write(self.get_path(name), contents).unwrap();
    }

    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.get_path(name)).unwrap()
    }

    /// The command inherits no `CUTLINE_*` variable from the developer's shell.
    pub fn build_command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cutline"));
        for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"CUTLINE_")) {
            command.env_remove(name);
        }
        command.env("CUTLINE_DATA_DIR", self.get_path("data")).env("CUTLINE_LISTEN", "127.0.0.1:0");
        command.env("CUTLINE_MODELS_DIR", std::path::absolute(get_models_directory()).unwrap());
        command.env("CUTLINE_LOG_FORMAT", "text");
        command.current_dir(self.0.path()).args(args);
        command
    }

    /// A command on the data directory of `app`.
    pub fn build_command_for(&self, app: &TestApp, args: &[&str]) -> Command {
        let mut command = self.build_command(args);
        command.env("CUTLINE_DATA_DIR", app.data_dir());
        command
    }

    pub fn run_command(&self, args: &[&str]) -> CommandOutput {
        CommandOutput::capture(&mut self.build_command(args))
    }

    /// Spawns `cutline serve` without waiting, with a client for `url`. Its output goes to `serve.log`.
    pub fn spawn_server(&self, url: &str, configure: impl FnOnce(&mut Command) -> &mut Command) -> ServerProcess<'_> {
        let log = File::create(self.get_path("serve.log")).unwrap();
        let child = configure(&mut self.build_command(&["serve"])).stdout(log.try_clone().unwrap()).stderr(log).spawn();
        ServerProcess { child: child.unwrap(), client: Client::new(url, ""), environment: self }
    }

    /// Spawns `cutline serve`, and waits until it is ready.
    pub fn start_server(&self, configure: impl FnOnce(&mut Command) -> &mut Command) -> ServerProcess<'_> {
        let mut server = self.spawn_server("", configure);
        wait_until("the service is ready", || {
            assert!(server.child.try_wait().unwrap().is_none(), "{}", server.read_log());
            server.read_log().contains("curl ")
        });
        let url_pattern = Regex::new(r"(?s)is ready\..*?(http://[\w.]+:\d+)").unwrap();
        server.client.url = url_pattern.captures(&server.read_log()).unwrap()[1].into();
        server.client.key = fs::read_to_string(self.get_path("data/api-key")).unwrap_or_default().trim().into();
        server
    }
}

/// A running `cutline serve`, which dereferences to a [`Client`] with its first key. Dropping it stops the process.
pub struct ServerProcess<'a> {
    pub child: Child,
    client: Client,
    environment: &'a TestEnvironment,
}

impl ServerProcess<'_> {
    pub fn read_log(&self) -> String {
        self.environment.read_file("serve.log")
    }
}

impl Deref for ServerProcess<'_> {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for ServerProcess<'_> {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = kill(Pid::from_raw(self.child.id().cast_signed()), Signal::SIGTERM);
            let is_success = self.child.wait().is_ok_and(|status| status.success());
            assert!(is_success || std::thread::panicking(), "{}", self.read_log());
        }
    }
}

#[derive(Debug)]
pub struct CommandOutput {
    pub is_success: bool,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    pub fn capture(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { is_success: output.status.success(), stdout, stderr }
    }

    /// Returns the standard output.
    #[track_caller]
    pub fn assert_success(self) -> String {
        assert!(self.is_success, "{self:?}");
        self.stdout
    }

    #[track_caller]
    pub fn assert_failure(&self, expected_text: &str) {
        assert!(!self.is_success && self.stderr.contains(expected_text), "expected {expected_text:?} in {self:?}");
    }
}
