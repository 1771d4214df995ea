//! Progress in words.

use itertools::Itertools;
use minijinja::{Value, context};

use super::{Portfolio, title};
use crate::assessment::ClassWork;
use crate::assessment::progress::{Progress, SoundChange};

/// Of these learners together. `whose` begins a sentence, as `Your` does.
pub fn values(class: &ClassWork, portfolios: &[&Portfolio], whose: &str) -> Value {
    let progress = Progress::of(&portfolios.iter().map(|it| it.samples.as_slice()).collect_vec());
    let week = |week: usize| title(class, portfolios[0].marks[week].assignment);
    let rating = progress.rating.map(|change| {
        let moved = if change > 0.0 { "risen" } else { "fallen" };
        let text = format!("{whose} rating has {moved} by about {:.0} points.", change.abs());
        context! { text, is_better => change > 0.0 }
    });
    let sound = |SoundChange { target, is_better, first, last }: &SoundChange| {
        let moved = if *is_better { "improved" } else { "slipped" };
        let [first, last] =
            [first, last].map(|(at, count)| format!("{} of {} times in {}", count.right, count.all, week(*at)));
        let text = format!("{whose} {} has {moved}: it was right {first}, and {last}.", target.label());
        context! { text, is_better => *is_better }
    };
    context! {
        claims => rating.into_iter().chain(progress.sounds.iter().map(sound)).collect::<Value>(),
        is_comparable => progress.is_comparable,
        texts_differ => progress.texts_differ,
    }
}
