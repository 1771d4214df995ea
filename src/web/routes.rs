//! Which request gets which answer.

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde::Deserialize;

use super::guard::{Hosts, guard};
use super::practice::{self, Practice, Take};
use super::refusal::{Refusal, json_reply};
use super::upload::Uploads;
use super::workers::Workers;
use crate::assessment::{Comparison, Standing};
use crate::error::Fault;
use crate::limits::{MAX_TAKE_SECONDS, SMALL_UPLOAD_BYTES};
use crate::report::{FEEDBACK_SCRIPT, FEEDBACK_STYLE};

const HTML: &str = "text/html; charset=utf-8";
const STYLE: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";
static FILES: [(&str, &str, &str); 10] = [
    ("/", HTML, include_str!("page/index.html")),
    ("/page.css", STYLE, include_str!("page/page.css")),
    ("/page.js", SCRIPT, include_str!("page/page.js")),
    ("/keys.js", SCRIPT, include_str!("page/keys.js")),
    ("/microphone.js", SCRIPT, include_str!("page/microphone.js")),
    ("/capture.worklet.js", SCRIPT, include_str!("page/capture.worklet.js")),
    ("/server.js", SCRIPT, include_str!("page/server.js")),
    ("/view.js", SCRIPT, include_str!("page/view.js")),
    ("/feedback.css", STYLE, FEEDBACK_STYLE),
    ("/feedback.js", SCRIPT, FEEDBACK_SCRIPT),
];

// A take beyond either of these may be seconds of work. They were set by hand, well above a lesson's line.
const SHORT_SECONDS: f64 = 20.0;
const SHORT_PROMPT_BYTES: usize = 600;

struct Server {
    practice: Practice,
    lesson: Bytes,
    uploads: Uploads,
    quick: Workers,
    /// Long takes queue apart, so that they keep nobody else waiting.
    slow: Workers,
}

type Shared = State<Arc<Server>>;
type Reply = Result<Response, Refusal>;

#[derive(Deserialize)]
struct Asked {
    text: String,
    #[serde(default)]
    learner: String,
}

type AskedQuery = Result<Query<Asked>, QueryRejection>;

pub fn router(practice: Practice, hosts: Hosts) -> Router {
    let (quick, slow) = (Workers::new(rayon::current_num_threads()), Workers::new(1));
    let server = Server { lesson: practice.lesson().into(), practice, uploads: Uploads::new(), quick, slow };
    let mut router = Router::new();
    for &(path, kind, content) in &FILES {
        router = router.route(path, get(move || async move { ([(header::CONTENT_TYPE, kind)], content) }));
    }
    let wrong_method = || async {
        Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "this method is not served here")
            .fix("POST a sound file to /assess?text=PROMPT")
    };
    router
        .route("/lesson", get(lesson))
        .route("/line", get(line))
        .route("/model/{line}", get(model))
        .route("/assess", post(|server, asked, body| answer(server, asked, body, Practice::assess)))
        .route("/practise", post(|server, asked, body| answer(server, asked, body, Practice::practise)))
        .route("/compare", post(compare))
        .method_not_allowed_fallback(wrong_method)
        .fallback(|| async { Refusal::new(StatusCode::NOT_FOUND, "there is no such page") })
        .layer(axum::middleware::from_fn_with_state(Arc::new(hosts), guard))
        .with_state(Arc::new(server))
}

async fn lesson(State(server): Shared) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], server.lesson.clone()).into_response()
}

async fn line(State(server): Shared, asked: AskedQuery) -> Reply {
    let (Query(asked), own) = (asked?, server.clone());
    server.quick.run(move || Ok(own.practice.line(&asked.text)?)).await.map(json_reply)
}

async fn model(State(server): Shared, Path(line): Path<String>) -> Reply {
    let (line, own) = (line.parse().unwrap_or(usize::MAX), server.clone());
    let wav = server.quick.run(move || own.practice.model(line)).await?;
    Ok(([(header::CONTENT_TYPE, "audio/wav")], wav).into_response())
}

async fn answer(
    State(server): Shared,
    asked: AskedQuery,
    body: Body,
    reply: fn(&Practice, &Take) -> crate::Result<String>,
) -> Reply {
    let asked = Arc::new(asked?.0);
    let upload = Arc::new(server.uploads.receive(body).await?);
    // Only decoding tells how long a take is. It waits as it came, because its samples may take far more memory.
    let lanes = [(&server.quick, SHORT_SECONDS), (&server.slow, MAX_TAKE_SECONDS)];
    for (workers, seconds) in lanes.into_iter().skip(usize::from(asked.text.len() > SHORT_PROMPT_BYTES)) {
        let (server, asked, upload) = (server.clone(), asked.clone(), upload.clone());
        let job = move || {
            let Some(sound) = practice::decode(&upload.bytes, seconds)? else { return Ok(None) };
            Ok(Some(reply(&server.practice, &Take { sound, prompt: &asked.text, learner: &asked.learner })?))
        };
        if let Some(json) = workers.run(job).await? {
            return Ok(json_reply(json));
        }
    }
    let cause = format!("the recording is longer than {MAX_TAKE_SECONDS} seconds");
    Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, cause).fix("record one line at a time"))
}

/// It is too little work to queue for, and the page waits for it before it shows a take.
async fn compare(State(server): Shared, body: Body) -> Reply {
    let upload = server.uploads.receive(body).await?;
    if upload.bytes.len() > SMALL_UPLOAD_BYTES {
        return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "there are too many takes to compare"));
    }
    let takes: Vec<Standing> = serde_json::from_slice(&upload.bytes).map_err(Fault::new)?;
    Ok(json_reply(serde_json::json!(Comparison::of(&takes)).to_string()))
}
