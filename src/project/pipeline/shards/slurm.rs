//! Submits scoring to Slurm: a job that fits the acoustic model if needed, an array of shards, and a job that merges.

use std::fmt;
use std::path::PathBuf;
use std::process::Command;

use crate::error::{AtPath, Fault};
use crate::progress::Progress;
use crate::project::pipeline::score;
use crate::project::{Project, Step, files};
use crate::storage::Guard;
use crate::{Error, Result};

pub struct Request {
    pub shards: u16,
    /// For each job; without it, the cluster's default.
    pub cores: Option<u16>,
    /// Passed to every `sbatch`, such as `--partition=short`.
    pub options: Vec<String>,
    /// The `articula` that the nodes run.
    pub program: PathBuf,
}

/// The ids of the jobs.
#[derive(Debug)]
pub struct Submitted {
    pub fit: Option<String>,
    pub shards: String,
    pub merge: String,
    pub logs: PathBuf,
}

impl fmt::Display for Submitted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(fit) = &self.fit {
            writeln!(f, "Job {fit} fits the acoustic model.")?;
        }
        writeln!(f, "Job array {} scores the shards.", self.shards)?;
        write!(f, "Job {} then merges them. Logs go to {}.", self.merge, self.logs.display())
    }
}

/// Returns as soon as the jobs are queued; `None` if the scores are up to date.
pub fn submit(project: &Project, request: &Request, progress: &dyn Progress) -> Result<Option<Submitted>> {
    if project.is_current(Step::Score)? {
        return Ok(None);
    }
    // Compute nodes often cannot reach the internet.
    score::fetch_encoder(project, progress)?;
    let root = project.root().canonicalize().at(project.root())?;
    let queue = Queue { request, logs: root.join(files::SLURM), root };
    let fit = (!score::is_fitted(project)?).then(|| queue.submit("fit", "--fit-only", &[])).transpose()?;
    let fitted = fit.as_ref().map(|fit| format!("afterok:{fit}"));

    let mut flags = vec![format!("--array=1-{}", request.shards)];
    flags.extend(fitted.as_ref().map(|fitted| format!("--dependency={fitted}")));
    let shards = queue.submit("shard", &format!("--shard \"$SLURM_ARRAY_TASK_ID/{}\"", request.shards), &flags)?;

    // However the shards end: merging scores what they left.
    let after = itertools::join(fitted.into_iter().chain([format!("afterany:{shards}")]), ",");
    let merge = queue.submit("merge", "", &[format!("--dependency={after}")])?;
    Ok(Some(Submitted { fit, shards, merge, logs: queue.logs }))
}

struct Queue<'a> {
    request: &'a Request,
    root: PathBuf,
    logs: PathBuf,
}

impl Queue<'_> {
    /// Queues `articula score` with `arguments`, and returns the job's id.
    fn submit(&self, name: &str, arguments: &str, flags: &[String]) -> Result<String> {
        // Paths reach the script as arguments, so no shell ever reads them.
        let file = format!("{name}.sh");
        let script = self.logs.join(&file);
        let text = format!("#!/bin/sh\nexec \"$@\" {arguments}\n");
        Guard::new(&self.logs).write_all(&[(file, text.into())])?;
        let logs = self.logs.to_str().filter(|path| !path.contains('\\')).ok_or_else(|| {
            Fault::new("Slurm cannot write logs to a folder of this name").in_file(&self.root).fix("rename the folder")
        })?;
        let mut sbatch = Command::new("sbatch");
        sbatch.args(["--parsable", "--kill-on-invalid-dep=yes", &format!("--job-name=articula-{name}")]);
        sbatch.arg(format!("--output={}/{name}-%j.log", logs.replace('%', "%%")));
        sbatch.args(self.request.cores.map(|cores| format!("--cpus-per-task={cores}")));
        sbatch.args(&self.request.options).args(flags);
        sbatch.arg(script).arg(&self.request.program).args(["score", "--project"]).arg(&self.root);
        sbatch.args(self.request.cores.map(|cores| format!("--threads={cores}")));
        let output = sbatch.output().map_err(|cause| {
            Fault::new(format!("cannot run sbatch ({cause})"))
                .fix("run this on a Slurm cluster's login node, or start each `articula score --shard I/N` yourself")
        })?;
        // Where there are several clusters, the cluster's name follows the id.
        let printed = String::from_utf8_lossy(&output.stdout);
        let id = printed.lines().last().and_then(|line| line.split(';').next()).map(str::trim);
        match id.filter(|id| output.status.success() && id.parse::<u64>().is_ok()) {
            Some(id) => Ok(id.to_owned()),
            None => {
                let complaint = String::from_utf8_lossy(&output.stderr);
                Err(Error::Setting(Fault::new(format!(
                    "Slurm refused the {name} job: {}",
                    [complaint.trim(), printed.trim()].concat()
                ))))
            }
        }
    }
}
