//! Li's Table 2 and Xu's Table 2, beside the papers' own figures.

use super::advice::Diagnoses;
use crate::Result;
use crate::evaluation::mean;
use crate::phonology::PhoneClass;
use crate::report::columns::{self, DETECTOR, FAR, FRR};
use crate::report::document::{Block, Section};
use crate::report::figures::Published;
use crate::report::metrics::{Evaluation, Metrics};
use crate::report::table::{Cell, Column, Format, Row, Table};

/// FAR, FRR and DA on iCALL.
const LI: [(&str, [f64; 3]); 2] = [("kg-tree", [0.1772, 0.0782, 0.968]), ("dd-tree", [0.1724, 0.0832, 0.962])];

/// Errors missed with 5%, 4% and 3% of correct phones flagged.
const XU: [(&str, [f64; 3]); 3] =
    [("lpp", [0.494, 0.566, 0.657]), ("rlpp", [0.228, 0.266, 0.313]), ("rps-svm", [0.175, 0.216, 0.264])];

pub const PUBLISHED: [Published; 2] =
    [Published { name: "Li", frr: LI[0].1[1], far: LI[0].1[0] }, Published { name: "Xu", frr: 0.05, far: XU[2].1[0] }];

const CORPUS: Column = columns::text("corpus", "Corpus");
const HERE: &str = "this project";

pub fn section(evaluation: &Evaluation) -> Result<Option<Section>> {
    let blocks = || {
        [
            Block::text(
                "The papers' figures come from other corpora, which are not public: European learners of Mandarin in \
                 iCALL for Li et al. (2016), and Putonghua test words for Xu et al. (2009). They give a sense of scale \
                 and rank nothing. This report uses Li's names: Xu's FA is FRR here, and Xu's FR is FAR.",
            ),
            Block::Table(li(evaluation)),
            Block::Table(xu(evaluation)),
        ]
    };
    Ok(evaluation.can_compare().then(|| Section::new("papers", "Beside the papers", blocks())))
}

fn li(evaluation: &Evaluation) -> Table {
    let pack = evaluation.experiment.pack;
    let classes = [(PhoneClass::Initial, "initials"), (PhoneClass::Consonant, "consonants")];
    let class = classes.into_iter().find(|(class, _)| pack.phones.iter().any(|phone| phone.class == *class));
    let row = |name: &str, corpus: &str, average: &str, [far, frr, da]: [Cell; 3]| -> Row {
        let da = Column::new("da", "DA", "diagnostic accuracy", Format::Percent).of(da);
        vec![
            DETECTOR.of(name),
            CORPUS.of(corpus),
            columns::text("average", "Average").of(average),
            FAR.of(far),
            FRR.of(frr),
            da,
        ]
    };
    let mut rows = Vec::new();
    for (index, metrics) in evaluation.overall.iter().enumerate() {
        let name = metrics.detector.name;
        if evaluation.experiment.trained.forest(name).is_none() {
            continue;
        }
        let diagnoses = Diagnoses::new(evaluation, metrics.detector);
        rows.push(row(
            name,
            HERE,
            "all segments pooled",
            [&metrics.far, &metrics.frr, &diagnoses.accuracy()].map(Cell::from),
        ));
        if let Some((class, plural)) = class {
            let phones = || evaluation.phones.0.iter().filter(|(phone, _)| pack.phone(*phone).class == class);
            let rate = |of: fn(&Metrics) -> Option<f64>| mean(phones().map(|(_, metrics)| of(&metrics[index])));
            let da = mean(phones().map(|(phone, _)| diagnoses.accuracy_for(*phone)));
            let means = [rate(|it| it.far.value), rate(|it| it.frr.value), da];
            rows.push(row(name, HERE, &format!("mean over {} {plural}", phones().count()), means.map(Cell::from)));
        }
        if let Some((_, figures)) = LI.iter().find(|(published, _)| *published == name) {
            rows.push(row(name, "Li et al., iCALL", "mean over 21 initials", figures.map(|it| Some(it).into())));
        }
    }
    let caption = "Li's Table 2, at the trees' own thresholds. A mean leaves out the phones for which a rate is \
                   undefined. DA is looser here than in Li, and undefined without heard phones.";
    Table::new("li_table_2", evaluation.caption(caption), rows)
}

fn xu(evaluation: &Evaluation) -> Table {
    let row = |name: &str, corpus: &str, missed: [Cell; 3]| -> Row {
        let keys = [("missed_at_5", "5% FRR"), ("missed_at_4", "4% FRR"), ("missed_at_3", "3% FRR")];
        let column = |(key, heading)| Column::new(key, heading, "errors missed", Format::Percent);
        let cells = keys.into_iter().map(column).zip(missed);
        [DETECTOR.of(name), CORPUS.of(corpus)].into_iter().chain(cells).collect()
    };
    let here = evaluation.overall.iter().map(|it| row(it.detector.name, HERE, it.missed_xu.each_ref().map(Cell::from)));
    let there = XU.map(|(name, missed)| row(name, "Xu et al., Putonghua test", missed.map(|it| Some(it).into())));
    let caption = "Xu's Table 2: errors missed with 5%, 4% and 3% of correct phones flagged.";
    Table::new("xu_table_2", evaluation.caption(caption), here.chain(there))
}
