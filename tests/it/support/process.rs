//! Measures, limits and signals the processes that a test has started. Requires Linux.

use std::{fmt::Display, fs, path::Path, process::Command};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use super::{
    database::TestDatabase,
    environment::{CommandOutput, ServerProcess},
};

fn read_status_field(pid: impl Display, field: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')?.split_whitespace().next()?.parse().ok())
}

impl ServerProcess<'_> {
    pub fn send_signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id().cast_signed()), signal).unwrap();
    }

    fn read_memory_mb(&self, field: &str) -> u64 {
        read_status_field(self.child.id(), field).unwrap() >> 10
    }

    pub fn read_resident_mb(&self) -> u64 {
        self.read_memory_mb("VmRSS")
    }

    /// Returns the peak resident set size since the previous call, and resets it.
    pub fn take_peak_mb(&self) -> u64 {
        let peak_mb = self.read_memory_mb("VmHWM");
        fs::write(format!("/proc/{}/clear_refs", self.child.id()), "5").unwrap();
        peak_mb
    }

    /// `resource` is the name of a `prlimit` option.
    pub fn set_soft_limit(&self, resource: &str, value: impl Display) {
        let args = [format!("--pid={}", self.child.id()), format!("--{resource}={value}:")];
        CommandOutput::capture(Command::new("prlimit").args(args)).assert_success();
    }

    /// Makes allocations fail, which usually aborts the process, once it has grown by `max_growth_mb`.
    pub fn limit_memory_growth(&self, max_growth_mb: u64) {
        self.set_soft_limit("core", 0);
        self.set_soft_limit("data", (self.read_memory_mb("VmData") + max_growth_mb) << 20);
    }
}

/// Sends `signal` to the local Postgres of `data_dir` and to all its children.
pub fn signal_postgres(data_dir: &Path, signal: Signal) {
    let postmaster_pid = TestDatabase::get_postmaster_pid(data_dir);
    // A stopped postmaster neither forks nor reaps, so no child's pid is reused before the signal is sent.
    kill(postmaster_pid, Signal::SIGSTOP).unwrap();
    let pids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse::<i32>().ok());
    for child_pid in pids.filter(|&pid| read_status_field(pid, "PPid") == Some(postmaster_pid.as_raw() as u64)) {
        let _ = kill(Pid::from_raw(child_pid), signal);
    }
    kill(postmaster_pid, signal).unwrap();
}
