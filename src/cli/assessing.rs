//! The options of the commands that give feedback: whose models judge, and how prompts are read.

use std::path::PathBuf;

use super::{Context, one_of};
use crate::assessment::{Assessor, AssessorOptions};
use crate::detectors::certainty::Strictness;
use crate::error::Fault;
use crate::formats::text::{self, Encoding};
use crate::phonology::{Lexicon, Pack};
use crate::progress::Progress;
use crate::project::Project;
use crate::{Error, Result, corpus};

#[derive(clap::Args)]
#[group(id = "assessing")]
pub struct Args {
    /// mandarin, english, or the file of a language pack
    #[arg(long, value_name = "LANGUAGE", required_unless_present = "project")]
    language: Option<String>,
    /// Use this project's models instead of the pretrained ones
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// How much evidence makes a sound or tone count as wrong
    #[arg(long, value_name = "HOW", value_parser = one_of::<Strictness>(), default_value = "normal")]
    strictness: Strictness,
    /// Words and their readings, one on each line, that override the built-in ones
    #[arg(long, value_name = "FILE")]
    pub lexicon: Option<PathBuf>,
    /// Of text files without a byte order mark, such as gbk or big5
    #[arg(long, value_name = "NAME", default_value = "utf-8")]
    encoding: String,
    /// Folder with Whisper-base's model.safetensors, instead of a download
    #[arg(long, value_name = "DIR")]
    encoder: Option<PathBuf>,
}

/// All that an assessor needs but its models. Those may mean a download, so mistakes in the input are found first.
pub struct Setup {
    pub project: Option<Project>,
    pub pack: Pack,
    pub lexicon: Lexicon,
    pub encoding: &'static Encoding,
    strictness: Strictness,
    encoder: Option<PathBuf>,
}

impl Args {
    pub fn setup(&self, context: &Context) -> Result<Setup> {
        let project = self.project.as_deref().map(|root| context.open(root)).transpose()?;
        let (pack, encoding) = (self.pack(project.as_ref())?, text::encoding(&self.encoding)?);
        let mut lexicon = project.as_ref().map(Project::lexicon).transpose()?.unwrap_or_default();
        if let Some(path) = &self.lexicon {
            let (own, faults) = corpus::read_lexicon(path, &pack, encoding)?;
            faults.iter().for_each(|fault| context.progress.note(&fault.to_string()));
            lexicon.extend(own);
        }
        Ok(Setup { project, pack, lexicon, encoding, strictness: self.strictness, encoder: self.encoder.clone() })
    }

    fn pack(&self, project: Option<&Project>) -> Result<Pack> {
        match (self.language.as_deref().map(Pack::load).transpose()?, project) {
            (Some(asked), Some(project)) if asked.name != project.pack().name => {
                let cause = format!("the project's language is {}, not {}", project.pack().name, asked.name);
                Err(Error::Setting(Fault::new(cause).in_file(project.root())))
            }
            (_, Some(project)) => Ok(project.pack().clone()),
            (asked, None) => asked.ok_or_else(|| Error::Setting(Fault::new("name a --language or a --project"))),
        }
    }
}

impl Setup {
    pub fn assessor(&self, context: &Context) -> Result<Assessor> {
        let options = AssessorOptions::default().lexicon(self.lexicon.clone()).strictness(self.strictness);
        let mut options = options.progress(&context.progress);
        options.encoder.clone_from(&self.encoder);
        match &self.project {
            Some(project) => context.tell_notices(project).and_then(|()| project.assessor(options)),
            None => Assessor::with_pack(self.pack.clone(), options),
        }
    }

    pub fn corpus_options(&self) -> corpus::Options {
        corpus::Options { encoding: self.encoding, lexicon: self.lexicon.clone(), ..corpus::Options::default() }
    }
}
