use super::Context;
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<()> {
    Err(Error::message("`score` is not built yet"))
}
