//! Finds a model's weights in the model hub's cache, or downloads them into it.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use crate::error::{AtPath, Fault};
use crate::progress::Progress;
use crate::{Error, Result, storage};

pub const WEIGHTS: &str = "model.safetensors";

/// One file of one revision, known by its checksum.
pub struct Release {
    /// The model's name, for messages.
    pub name: &'static str,
    pub repository: &'static str,
    pub revision: &'static str,
    pub bytes: u64,
    pub sha256: &'static str,
}

pub struct Hub {
    endpoint: String,
    cache: PathBuf,
    token: Option<String>,
    offline: bool,
    timeout: Duration,
}

impl Hub {
    /// Reads the variables that the hub's own clients read.
    pub fn from_environment() -> Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let cache = (variable("HF_HUB_CACHE").map(PathBuf::from))
            .or_else(|| variable("HF_HOME").map(|home| Path::new(&home).join("hub")))
            .or_else(|| variable("XDG_CACHE_HOME").map(|cache| Path::new(&cache).join("huggingface/hub")))
            .or_else(|| dirs::home_dir().map(|home| home.join(".cache/huggingface/hub")))
            .ok_or_else(|| {
                Error::Download(Fault::new("there is no home folder to keep the encoder in").fix("set HF_HOME"))
            })?;
        let is_yes = |value: String| matches!(value.to_lowercase().as_str(), "1" | "true" | "yes" | "on");
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse::<u16>().ok());
        Ok(Self {
            endpoint: variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
            cache,
            token: variable("HF_TOKEN"),
            offline: variable("HF_HUB_OFFLINE").is_some_and(is_yes),
            timeout: Duration::from_secs(seconds.unwrap_or(30).into()),
        })
    }

    /// The path of a copy whose checksum has just been checked.
    pub fn fetch(&self, release: &Release, progress: &dyn Progress) -> Result<PathBuf> {
        let model = self.cache.join(format!("models--{}", release.repository.replace('/', "--")));
        let path = model.join("snapshots").join(release.revision).join(WEIGHTS);
        if let Ok(file) = std::fs::File::open(&path) {
            progress.start(&format!("Checking {}", release.name), release.bytes);
            if copy_checked(release, file, &mut std::io::sink(), &path, progress)?.is_ok() {
                return Ok(path);
            }
            progress.note(&format!("{} is damaged and is not used", path.display()));
        }
        let Release { name, repository, revision, .. } = release;
        let url = format!("{}/{repository}/resolve/{revision}/{WEIGHTS}", self.endpoint.trim_end_matches('/'));
        let failed = |cause: &dyn std::fmt::Display| -> Error {
            let remedy = format!(
                "try again with a connection (HF_ENDPOINT names a mirror), or copy that file to {}; \
                 `--front-end mfcc` needs no download",
                path.display()
            );
            Error::Download(Fault::new(format!("cannot download {url}: {cause}")).fix(remedy))
        };
        if self.offline {
            return Err(failed(&"HF_HUB_OFFLINE is set"));
        }
        progress.start(&format!("Downloading {name}, once ({} MB)", release.bytes / 1_000_000), release.bytes);
        let body = self.get(&url).map_err(|cause| failed(&cause))?;
        storage::replace_with(&path, |draft| {
            copy_checked(release, body, draft, &path, progress)?.map_err(|cause| failed(&cause))
        })?;
        Ok(path)
    }

    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds without CMake; the file is public")]
    fn get(&self, url: &str) -> Result<impl Read + use<>, ureq::Error> {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        // The defaults take proxies from the environment, and drop the token on a redirect.
        let agent = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("articula/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(self.timeout))
            .timeout_per_read(Some(self.timeout))
            .build()
            .new_agent();
        let mut request = agent.get(url);
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        Ok(request.call()?.into_body().into_reader())
    }
}

/// The inner error says how `from` fell short of the release; the outer one is ours, such as a full disk.
fn copy_checked(
    release: &Release,
    from: impl Read,
    to: &mut impl Write,
    path: &Path,
    progress: &dyn Progress,
) -> Result<Result<(), String>> {
    let mut from = from.take(release.bytes + 1);
    let (mut buffer, mut checksum) = (vec![0; 1 << 18], Sha256::new());
    loop {
        let piece = match from.read(&mut buffer) {
            Ok(0) => break,
            Ok(count) => &buffer[..count],
            Err(cause) if cause.kind() == std::io::ErrorKind::Interrupted => continue,
            Err(cause) => return Ok(Err(format!("the transfer broke off ({cause})"))),
        };
        checksum.update(piece);
        to.write_all(piece).at(path)?;
        progress.advance(piece.len() as u64)?;
    }
    let found: String = checksum.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    Ok(if found == release.sha256 { Ok(()) } else { Err("what arrived has the wrong checksum".into()) })
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;
    use std::thread::JoinHandle;

    use super::*;
    use crate::progress::Silent;

    /// The checksum is the one that FIPS 180 gives for "abc".
    const ABC: Release = Release {
        name: "a model",
        repository: "owner/model",
        revision: "1234",
        bytes: 3,
        sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    };
    const WHOLE: &str = "200 OK\r\nContent-Length: 3\r\n\r\nabc";

    /// A hub that answers one request, and the request's text.
    fn hub(cache: &Path, answer: &'static str) -> (Hub, JoinHandle<String>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}/", listener.local_addr().unwrap());
        let server = std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            let request: Vec<_> =
                BufReader::new(&stream).lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
            write!(stream, "HTTP/1.1 {answer}").unwrap();
            request.join("\n")
        });
        let (token, timeout) = (Some("word".into()), Duration::from_secs(30));
        (Hub { endpoint, cache: cache.into(), token, offline: false, timeout }, server)
    }

    #[test]
    fn a_download_is_kept_where_the_hubs_clients_look_and_mended_when_damaged() {
        let cache = tempfile::tempdir().unwrap();
        let (online, server) = hub(cache.path(), WHOLE);
        let path = online.fetch(&ABC, &Silent).unwrap();
        assert_eq!(path, cache.path().join("models--owner--model/snapshots/1234/model.safetensors"));
        let request = server.join().unwrap();
        assert!(
            request.starts_with("GET /owner/model/resolve/1234/model.safetensors ") && request.contains("Bearer word")
        );

        let offline = Hub { offline: true, ..online };
        assert_eq!(offline.fetch(&ABC, &Silent).unwrap(), path);
        std::fs::write(&path, "abd").unwrap();
        assert!(offline.fetch(&ABC, &Silent).unwrap_err().to_string().contains("HF_HUB_OFFLINE"));
        hub(cache.path(), WHOLE).0.fetch(&ABC, &Silent).unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"abc");
    }

    #[test]
    fn a_broken_download_leaves_no_file() {
        let answers = [
            ("200 OK\r\nContent-Length: 3\r\n\r\nab", "broke off"),
            ("200 OK\r\nContent-Length: 13\r\n\r\n<h1>Log in</h", "checksum"),
            ("404 Not Found\r\nContent-Length: 0\r\n\r\n", "404"),
        ];
        for (answer, cause) in answers {
            let cache = tempfile::tempdir().unwrap();
            let error = hub(cache.path(), answer).0.fetch(&ABC, &Silent).unwrap_err();
            assert!(matches!(error, Error::Download(_)), "{error:?}");
            let message = error.to_string();
            assert!(message.contains(cause) && message.contains("--front-end mfcc"), "{message}");
            assert!(walkdir::WalkDir::new(cache.path()).into_iter().all(|entry| entry.unwrap().file_type().is_dir()));
        }
    }
}
