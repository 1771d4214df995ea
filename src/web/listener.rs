//! The socket and its connections.
//!
//! `axum::serve` would wait for ever for a request's head, and take any number of connections.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;

use super::{Hosts, Practice, routes};
use crate::error::Fault;
use crate::limits::{MAX_CONNECTIONS, MAX_STALL};
use crate::{Error, Result};

/// It holds the longest address that hyper takes, with the other headers.
const BUFFER_BYTES: usize = 128 << 10;
const LINGER: Duration = Duration::from_secs(5);

pub struct Listener {
    socket: std::net::TcpListener,
    address: SocketAddr,
}

impl Listener {
    pub fn bind(host: &str, port: u16) -> Result<Self> {
        let refused = |cause: std::io::Error| {
            Error::Setting(match cause.kind() {
                ErrorKind::AddrInUse => Fault::new(format!("port {port} is in use"))
                    .fix("stop the other program, which may be articula, or give --port 0 for a free port"),
                _ => Fault::new(format!("cannot listen on {host}, port {port}: {cause}"))
                    .fix("give --host an address of this machine, and --port a number from 1024 up"),
            })
        };
        let socket = std::net::TcpListener::bind((host.trim_matches(['[', ']']), port)).map_err(refused)?;
        socket.set_nonblocking(true).map_err(refused)?;
        Ok(Self { address: socket.local_addr().map_err(refused)?, socket })
    }

    pub fn is_loopback(&self) -> bool {
        self.address.ip().is_loopback()
    }

    /// For a browser on this machine.
    pub fn page_address(&self) -> String {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
        }
        format!("http://{address}/")
    }

    /// Serves until the process ends. This thread only moves bytes: the work is done on others.
    pub fn serve(self, practice: Practice, hosts: Hosts) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::internal)?;
        let router = routes::router(practice, hosts);
        runtime.block_on(async {
            let mut socket = TcpListener::from_std(self.socket).map_err(Error::internal)?;
            let mut open = VecDeque::<JoinHandle<()>>::new();
            loop {
                let (stream, _) = axum::serve::Listener::accept(&mut socket).await;
                open.retain(|connection| !connection.is_finished());
                // The oldest is the likeliest to be idle. Refusing the newest would let idle ones shut everybody out.
                if open.len() >= MAX_CONNECTIONS {
                    open.pop_front().inspect(|oldest| oldest.abort());
                }
                open.push_back(tokio::spawn(converse(stream, router.clone())));
            }
        })
    }
}

/// A failure here concerns one client, who has gone.
async fn converse(mut stream: TcpStream, router: Router) {
    let _ = stream.set_nodelay(true);
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(MAX_STALL).max_buf_size(BUFFER_BYTES);
    if http.serve_connection(TokioIo::new(&mut stream), TowerToHyperService::new(router)).await.is_ok() {
        let _ = tokio::time::timeout(LINGER, discard(&stream)).await;
    }
}

/// Closing with bytes unread resets the connection, and a client that is still sending would never read its refusal.
async fn discard(stream: &TcpStream) {
    let mut buffer = vec![0; BUFFER_BYTES];
    while stream.readable().await.is_ok() {
        match stream.try_read(&mut buffer) {
            Ok(1..) => tokio::task::yield_now().await,
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => {}
            _ => return,
        }
    }
}
