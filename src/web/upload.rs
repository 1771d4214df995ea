//! Takes in a request's body, within limits on its size, its time and the memory of all bodies together.

use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::refusal::Refusal;
use crate::limits::{MAX_SHARED_UPLOAD_BYTES, MAX_STALL, MAX_UPLOAD_BYTES, MAX_UPLOAD_TIME, SMALL_UPLOAD_BYTES};

/// The memory that large uploads share. A usual take needs none of it, so large ones cannot keep it out.
pub struct Uploads(Arc<Semaphore>);

/// Its share of the memory is given back when it is dropped.
pub struct Upload {
    pub bytes: Arc<[u8]>,
    _shares: Vec<OwnedSemaphorePermit>,
}

impl Uploads {
    pub fn new() -> Self {
        Self(Arc::new(Semaphore::new(MAX_SHARED_UPLOAD_BYTES / SMALL_UPLOAD_BYTES)))
    }

    pub async fn receive(&self, mut body: Body) -> Result<Upload, Refusal> {
        check_size(body.size_hint().lower())?;
        let deadline = Instant::now() + MAX_UPLOAD_TIME;
        let stalled = |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the upload took too long").fix("try again");
        let broken = |_| Refusal::new(StatusCode::BAD_REQUEST, "the upload broke off").fix("try again");
        let busy = |_| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the server is busy").fix("try again in a moment");
        let (mut bytes, mut shares) = (Vec::new(), Vec::new());
        while let Some(frame) =
            timeout_at(deadline.min(Instant::now() + MAX_STALL), body.frame()).await.map_err(stalled)?
        {
            let Ok(piece) = frame.map_err(broken)?.into_data() else { continue };
            let length = bytes.len() + piece.len();
            check_size(length as u64)?;
            // Memory is claimed as the bytes come, so that a mere promise of many costs nothing.
            while length > (1 + shares.len()) * SMALL_UPLOAD_BYTES {
                shares.push(self.0.clone().try_acquire_owned().map_err(busy)?);
            }
            bytes.extend_from_slice(&piece);
        }
        Ok(Upload { bytes: bytes.into(), _shares: shares })
    }
}

fn check_size(bytes: u64) -> Result<(), Refusal> {
    if bytes > MAX_UPLOAD_BYTES as u64 {
        let cause = format!("the recording is larger than {} MiB", MAX_UPLOAD_BYTES >> 20);
        return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, cause).fix("record one line at a time"));
    }
    Ok(())
}
