//! Keeps other sites' pages out.
//!
//! A browser says where a request comes from, in `Origin` and `Sec-Fetch-Site`. A site that points its own name at
//! this machine (DNS rebinding) passes both, but has that name in `Host`. Programs such as curl send neither header,
//! and are let in.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::refusal::Refusal;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
                      media-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", POLICY),
    ("x-frame-options", "DENY"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
];

/// The names that the page goes by, beside `localhost` and addresses in numbers.
pub struct Hosts(Vec<Authority>);

fn authority_of(url: &str) -> Option<Authority> {
    url.split_once("://").map_or(url, |(_, rest)| rest).split('/').next()?.parse().ok()
}

/// No other site can have such a name.
fn is_own(host: &Authority) -> bool {
    host.host().eq_ignore_ascii_case("localhost") || host.host().trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
}

impl Hosts {
    /// A name may be written as the page's whole address.
    pub fn new<'a>(names: impl Iterator<Item = &'a String>) -> Self {
        let is_name = |it: &Authority| !is_own(it) || it.port().is_some();
        Self(names.filter_map(|name| authority_of(name)).filter(is_name).collect())
    }

    fn check(&self, request: &Request) -> Result<(), Refusal> {
        let header = |name: &str| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        let host = header("host").map(|it| it.parse::<Authority>().ok());
        let is_known =
            |it: &Authority| is_own(it) || self.0.iter().any(|own| own.host().eq_ignore_ascii_case(it.host()));
        if host.as_ref().is_some_and(|host| !host.as_ref().is_some_and(is_known)) {
            let refusal = Refusal::new(StatusCode::FORBIDDEN, "the page is not served under this name");
            return Err(refusal.fix("use the address that articula printed, or start it with --allow-host NAME"));
        }
        // A proxy may put its target in Host, and leave the public name in Origin.
        let is_page = |origin: Authority| self.0.contains(&origin) || host.flatten() == Some(origin);
        let is_own_origin = header("origin").is_none_or(|it| authority_of(it).is_some_and(is_page));
        let is_own_site = matches!(header("sec-fetch-site"), None | Some("same-origin" | "none"));
        // A course's site may link to the page.
        let is_link = request.method() == Method::GET
            && request.uri().path() == "/"
            && header("sec-fetch-dest") == Some("document");
        if is_own_origin && (is_own_site || is_link) {
            return Ok(());
        }
        let refusal = Refusal::new(StatusCode::FORBIDDEN, "the request comes from another site's page");
        Err(refusal.fix("behind a proxy, start articula with --allow-host NAME"))
    }
}

pub async fn guard(State(hosts): State<Arc<Hosts>>, request: Request, next: Next) -> Response {
    let checked = hosts.check(&request);
    let mut response = match checked {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
