use super::Context;
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<()> {
    Err(Error::message("`demo` is not built yet"))
}
