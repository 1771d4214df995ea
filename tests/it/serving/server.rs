//! A running `articula serve`, and a client for it.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use ureq::Agent;
use ureq::http::{HeaderMap, Response};

/// Only a fault takes this long, however busy the machine is.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// It never goes through a proxy, and takes any status for an answer.
pub fn client() -> Agent {
    Agent::config_builder().proxy(None).http_status_as_error(false).timeout_global(Some(PATIENCE)).build().into()
}

/// It is stopped when it is dropped.
pub struct Server {
    process: Child,
    /// `127.0.0.1:PORT`
    pub authority: String,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl From<Response<ureq::Body>> for Answer {
    fn from(response: Response<ureq::Body>) -> Self {
        let (head, mut body) = response.into_parts();
        Self { status: head.status.as_u16(), headers: head.headers, body: body.read_to_vec().unwrap() }
    }
}

impl Answer {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&self.body)))
    }
}

impl Server {
    pub fn start(folder: &Path, arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_articula"));
        command.current_dir(folder).args(["serve", "--port", "0"]).args(arguments);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut address = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut address).unwrap();
        let server = Self { process, authority: address.trim().trim_start_matches("http://").replace('/', "") };
        assert!(server.authority.starts_with("127.0.0.1:"), "it printed {address:?}, and {}", server.stop());
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.authority)
    }

    pub fn get(&self, path: &str) -> Answer {
        client().get(self.url(path)).call().unwrap().into()
    }

    pub fn post(&self, path: &str, query: &[(&str, &str)], body: &[u8]) -> Answer {
        client().post(self.url(path)).query_pairs(query.iter().copied()).send(body).unwrap().into()
    }

    /// Gives what it wrote to standard error.
    pub fn stop(mut self) -> String {
        let (mut stream, mut told) = (self.process.stderr.take().unwrap(), String::new());
        drop(self);
        stream.read_to_string(&mut told).unwrap();
        told
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
