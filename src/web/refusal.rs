//! Why a request was not served, as a status and a message in JSON.

use axum::extract::rejection::QueryRejection;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::Error;
use crate::error::Fault;

#[derive(Debug)]
pub struct Refusal {
    pub status: StatusCode,
    cause: String,
    remedy: Option<String>,
}

impl Refusal {
    pub fn new(status: StatusCode, cause: impl Into<String>) -> Self {
        Self { status, cause: cause.into(), remedy: None }
    }

    pub fn fix(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}

/// The fault's file is left out: the server's paths are no client's business.
impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self { status: StatusCode::BAD_REQUEST, cause: fault.cause, remedy: fault.remedy }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(fault) => fault.into(),
            Error::File { source, .. } => Self::new(StatusCode::INTERNAL_SERVER_ERROR, source.to_string()),
            other => Self::new(StatusCode::INTERNAL_SERVER_ERROR, other.to_string()),
        }
    }
}

impl From<QueryRejection> for Refusal {
    fn from(_: QueryRejection) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "the request must have one prompt").fix("end its address with ?text=PROMPT")
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, json_reply(json!({ "error": self.cause, "fix": self.remedy }).to_string())).into_response()
    }
}

pub fn json_reply(json: String) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], json + "\n").into_response()
}
