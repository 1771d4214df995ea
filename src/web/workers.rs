//! Runs a few jobs at a time, in the order in which they came, away from the thread that serves the connections.

use std::sync::Arc;

use axum::http::StatusCode;
use tokio::sync::Semaphore;

use super::refusal::Refusal;

pub struct Workers(Arc<Semaphore>);

impl Workers {
    pub fn new(count: usize) -> Self {
        Self(Arc::new(Semaphore::new(count)))
    }

    /// A job whose client leaves before its turn is never begun. A panic fails that job alone.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let turn = self.0.clone().acquire_owned().await;
        // The job keeps its turn even if the client leaves meanwhile.
        let done = tokio::task::spawn_blocking(move || (job(), turn).0).await;
        done.map_err(|_| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "articula failed on this request"))?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_fails_one_job_and_frees_its_worker() {
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
            let workers = Workers::new(1);
            let failed = workers.run::<u8>(|| panic!("as a decoder might")).await;
            assert_eq!(failed.unwrap_err().status, StatusCode::INTERNAL_SERVER_ERROR);
            assert_eq!(workers.run(|| Ok(7)).await.unwrap(), 7);
        });
    }
}
