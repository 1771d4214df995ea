//! Scoring in shares, for more than one machine.
//!
//! A shard only adds part files, which the scoring step merges after scoring whatever they lack. So a shard that fails
//! or runs twice changes nothing in the result.

pub mod slurm;

use std::fmt;
use std::str::FromStr;

use super::score;
use crate::Result;
use crate::progress::Progress;
use crate::project::Project;

/// Every `count`-th utterance, so that shares are alike in length whatever the corpus's order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// Shard 0 is the same as shard N, since some schedulers count from 0 and some from 1.
    fn has(self, utterance: usize) -> bool {
        (utterance + 1) % self.count == self.index % self.count
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((index, count)) if count > 0 && index <= count => Ok(Self { index, count }),
            _ => Err("write I/N with I from 1 to N, such as 3/8"),
        }
    }
}

#[derive(Debug)]
pub struct Summary {
    shard: Shard,
    pub scored: usize,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { shard: Shard { index, count }, scored } = self;
        match scored {
            0 => write!(f, "Shard {index}/{count} has nothing left to score.")?,
            _ => write!(f, "Shard {index}/{count} scored {scored} utterances.")?,
        }
        write!(f, " When all shards have ended, `articula score` merges them.")
    }
}

/// Scores one share. If the project has no acoustic model yet, the first shard fits it while the others wait.
pub fn score(project: &Project, shard: Shard, progress: &dyn Progress) -> Result<Summary> {
    Ok(Summary { shard, scored: score::score_share(project, |utterance| shard.has(utterance), progress)? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_counted_from_0_or_from_1_hold_each_utterance_once() {
        for (count, first) in [(1, 0), (1, 1), (3, 0), (3, 1), (50, 1)] {
            let shards: Vec<Shard> =
                (first..first + count).map(|it| format!("{it}/{count}").parse().unwrap()).collect();
            assert!((0..40).all(|utterance| shards.iter().filter(|shard| shard.has(utterance)).count() == 1));
        }
        assert!(["4/3", "0/0", "-1/2", "2", "a/b", "1/2/3"].iter().all(|text| text.parse::<Shard>().is_err()));
    }
}
