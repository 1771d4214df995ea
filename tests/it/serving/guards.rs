//! Other sites, large uploads and clients that stall.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Command;

use super::server::{PATIENCE, Server};
use super::{MA, bytes_of};
use crate::support::{Scratch, skip};

const MIB: usize = 1 << 20;

fn start(scratch: &Scratch) -> Server {
    Server::start(&scratch.path(""), &["--language", "mandarin", "--allow-host", "speak.school.test"])
}

/// Connects to the server, whatever the headers say, and sends the head of a request.
fn begin(server: &Server, request: &str, headers: &[&str]) -> TcpStream {
    let mut stream = TcpStream::connect(&server.authority).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let host = (!headers.iter().any(|it| it.starts_with("Host"))).then(|| format!("Host: {}", server.authority));
    let lines: String = headers.iter().copied().chain(host.as_deref()).map(|line| format!("{line}\r\n")).collect();
    stream.write_all(format!("{request} HTTP/1.1\r\n{lines}\r\n").as_bytes()).unwrap();
    stream
}

fn status(stream: &TcpStream) -> u16 {
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line).unwrap();
    line.split(' ').nth(1).unwrap().parse().unwrap()
}

#[test]
fn other_sites_are_kept_out() {
    let scratch = Scratch::new();
    let server = start(&scratch);
    let own = format!("Origin: http://{}", server.authority);
    let cases: [(&str, &[&str], u16); 15] = [
        ("GET /lesson", &[&own, "Sec-Fetch-Site: same-origin"], 200),
        ("GET /lesson", &["Host: localhost:9000", "Origin: http://localhost:9000"], 200),
        ("GET /lesson", &["Host: Speak.School.test", "Origin: https://speak.school.test"], 200),
        ("GET /lesson", &["Origin: https://speak.school.test"], 200),
        ("GET /", &["Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"], 200),
        ("GET /", &["Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: iframe"], 403),
        ("GET /model/0", &["Sec-Fetch-Site: same-site", "Sec-Fetch-Dest: audio"], 403),
        ("POST /assess?text=ma1", &["Origin: https://other.test"], 403),
        ("POST /assess?text=ma1", &["Origin: null"], 403),
        ("POST /assess?text=ma1", &["Origin: http://127.0.0.1"], 403),
        ("POST /assess?text=ma1", &["Origin: https://speak.school.test.other.test"], 403),
        ("OPTIONS /assess", &["Origin: https://other.test", "Access-Control-Request-Method: POST"], 403),
        ("GET /lesson", &["Host: other.test", "Origin: http://other.test", "Sec-Fetch-Site: same-origin"], 403),
        ("GET /", &["Host: localhost.other.test"], 403),
        ("GET /assess", &[], 405),
    ];
    for (request, headers, expected) in cases {
        assert_eq!(status(&begin(&server, request, headers)), expected, "{request} {headers:?}");
    }
    for path in ["/", "/nowhere"] {
        let headers = server.get(path).headers;
        let policy = headers["content-security-policy"].to_str().unwrap();
        assert!(policy.contains("frame-ancestors 'none'") && !policy.contains("unsafe"), "{policy}");
        assert!(headers["x-content-type-options"] == "nosniff" && headers["cache-control"] == "no-store");
        assert!(!headers.contains_key("access-control-allow-origin"));
    }
}

#[test]
fn what_is_too_large_or_too_long_is_refused() {
    let scratch = Scratch::new();
    let server = start(&scratch);
    let promised = begin(&server, "POST /assess?text=ma1", &[&format!("Content-Length: {}", 32 * MIB + 1)]);
    assert_eq!(status(&promised), 413, "before any of the body is sent");

    let mut streamed = begin(&server, "POST /assess?text=ma1", &["Transfer-Encoding: chunked"]);
    let chunk = [format!("{MIB:x}\r\n").as_bytes(), &vec![0; MIB], b"\r\n"].concat();
    (0..33).for_each(|_| streamed.write_all(&chunk).unwrap());
    assert_eq!(status(&streamed), 413, "before the body ends");

    for (seconds, expected) in [("21", 200), ("3600", 413)] {
        let path = scratch.path(&format!("{seconds}.flac"));
        let mut ffmpeg = Command::new("ffmpeg");
        ffmpeg.args(["-f", "lavfi", "-i", "anullsrc=r=8000:cl=mono:n=8000", "-t", seconds]).arg(&path);
        if ffmpeg.output().is_err() {
            return skip("ffmpeg is not installed");
        }
        let silence = std::fs::read(path).unwrap();
        assert!(silence.len() < MIB);
        assert_eq!(server.post("/assess", &[("text", "ma1")], &silence).status, expected, "{seconds} s");
    }
}

#[test]
fn stalled_clients_keep_nobody_out() {
    let scratch = Scratch::new();
    let server = start(&scratch);
    let upload = || begin(&server, "POST /assess?text=ma1", &[&format!("Content-Length: {}", 32 * MIB)]);
    let mut stalled: Vec<TcpStream> = (0..240).map(|_| upload()).collect();
    // Together these ask for more than the memory that uploads share.
    let most = vec![0; 31 * MIB];
    for _ in 0..10 {
        stalled.push(upload());
        let _ = stalled.last().unwrap().write_all(&most);
    }
    assert_eq!(server.post("/assess", &[("text", "ma1")], &bytes_of(MA)).json()["accepted"], true);
    assert_eq!(status(stalled.last().unwrap()), 503);
    assert!(matches!(stalled[0].read(&mut [0]), Ok(0) | Err(_)), "the oldest connection made room");
}
