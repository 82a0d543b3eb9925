//! A real S3-compatible store: SeaweedFS, bound to the loopback interface.

use std::{
    env,
    fs::{self, File},
    net::TcpListener,
    process::{Child, Command},
};

use cutline_test_support::photos::get_models_directory;
use tempfile::TempDir;

use super::{
    client::Client,
    runtime::{block_on, wait_until},
};

pub const BUCKET: &str = "newsroom";
const CREDENTIALS: [(&str, &str); 2] = [("AWS_ACCESS_KEY_ID", "test-id"), ("AWS_SECRET_ACCESS_KEY", "test-secret")];

pub struct SeaweedServer {
    child: Child,
    endpoint: String,
    directory: TempDir,
    /// SeaweedFS creates these outside `directory`.
    socket_paths: Vec<String>,
}

impl SeaweedServer {
    /// Starts a store with the empty bucket [`BUCKET`], which accepts only signed requests.
    pub fn start() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let cached_binary = std::path::absolute(get_models_directory()).unwrap().join("test-seaweedfs/bin/weed");
        let mut command = Command::new(if cached_binary.exists() { cached_binary } else { "weed".into() });
        command.args(["server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]);
        command.args(["-master.peers=none", "-master.volumeSizeLimitMB=64"]);
        command.args(["-volume.max=32", "-volume.minFreeSpace=0"]);
        command.args(["-s3", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]);
        let mut socket_paths = Vec::new();
        // All listeners stay open until every port is chosen, so that the ports are distinct.
        let listeners = ["master", "volume", "filer", "s3"].map(|component| {
            let [http, grpc] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
            command.arg(format!("-{component}.port={}", http.local_addr().unwrap().port()));
            let grpc_port = grpc.local_addr().unwrap().port();
            command.arg(format!("-{component}.port.grpc={grpc_port}"));
            socket_paths.push(format!("/tmp/seaweedfs-{component}-grpc-{grpc_port}.sock"));
            (http, grpc)
        });
        let [.., filer_url, endpoint] = listeners.map(|(http, _)| format!("http://{}", http.local_addr().unwrap()));

        let log = File::create(directory.path().join("log")).unwrap();
        command.envs(CREDENTIALS).current_dir(directory.path()).stdout(log.try_clone().unwrap()).stderr(log);
        let child = command
            .spawn()
            .expect("cannot start SeaweedFS; run scripts/test-setup with micromamba, or put `weed` on the PATH");
        let mut server = Self { child, endpoint, directory, socket_paths };

        let http = Client::new("", "").http;
        // A bucket is a directory of the filer.
        let create_bucket = http.post(format!("{filer_url}/buckets/{BUCKET}/"));
        for request in [create_bucket, http.get(format!("{}/status", server.endpoint))] {
            wait_until("SeaweedFS is ready", || {
                let log = fs::read_to_string(server.directory.path().join("log")).unwrap();
                assert!(server.child.try_wait().unwrap().is_none(), "{log}");
                let result = block_on(async { request.try_clone().unwrap().send().await });
                result.is_ok_and(|response| response.status().is_success())
            });
        }
        server
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Replaces the `AWS_*` variables of `command` with those of this store.
    pub fn configure_command<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"AWS_")) {
            command.env_remove(name);
        }
        command.envs(CREDENTIALS).env("AWS_ENDPOINT_URL", &self.endpoint).env("NO_PROXY", "127.0.0.1")
    }
}

impl Drop for SeaweedServer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        self.socket_paths.iter().for_each(|path| drop(fs::remove_file(path)));
    }
}
