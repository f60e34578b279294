//! The figures of one model entry.

use super::DRAWS;
use super::matrix::{Matrix, Selection};
use super::pool::{self, Class};
use super::sampling;
use crate::random::Random;
use crate::{
    ByCriterion, Counts, Criterion, Estimate, Figures, GeneratorSummary, ModelResults, ModelSummary, Score, Status,
};

pub(super) fn summarise(model: &ModelResults, scoring: Criterion, seed: u64) -> ModelSummary {
    let classes = pool::classes(&[model]);
    let matrices = ByCriterion::from_fn(|criterion| Matrix::new(&[model], &classes, criterion));
    let generators = model.generators.iter().map(|(name, seconds)| GeneratorSummary {
        name: name.clone(),
        generation_seconds: *seconds,
        counts: count(&classes, Some(name), scoring),
        scores: ByCriterion::from_fn(|criterion| figures(model, &classes, &matrices[criterion], name, criterion, seed)),
    });
    ModelSummary {
        name: model.name.clone(),
        subject: model.subject.clone(),
        status: model.status,
        problems: model.problems.clone(),
        assumptions: model.assumptions.clone(),
        warnings: model.warnings.clone(),
        tests: model.tests.len(),
        requirements: model.requirements,
        counts: count(&classes, None, scoring),
        scores: ByCriterion::from_fn(|criterion| score(model, &classes, None, criterion)),
        strata: model.strata.clone(),
        generators: generators.collect(),
        work: model.work,
        improvement: model.improvement,
    }
}

/// The mutants of one generator, or of all.
fn count(classes: &[Class], generator: Option<&str>, criterion: Criterion) -> Counts {
    let mut counts = Counts::default();
    for class in classes {
        let lines = class.lines().filter(|line| generator.is_none_or(|name| line.mutant.generator == name)).count();
        let Some(status) = class.status(criterion).filter(|_| lines > 0) else { continue };
        counts.mutants += lines;
        counts.duplicates += lines - 1;
        *match status {
            Status::Killed => &mut counts.killed,
            Status::Survived => &mut counts.survived,
            Status::Equivalent => &mut counts.equivalent,
            Status::Invalid => &mut counts.invalid,
            Status::Ignored => &mut counts.ignored,
            Status::Unjudged => &mut counts.unjudged,
        } += 1;
    }
    Counts { compiled: counts.killed + counts.survived + counts.equivalent, ..counts }
}

fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

fn score(model: &ModelResults, classes: &[Class], generator: Option<&str>, criterion: Criterion) -> Score {
    let Counts { killed, survived, .. } = count(classes, generator, criterion);
    let score = share(killed, killed + survived).filter(|_| model.can_judge(criterion));
    Score { killed, survived, score, estimate: score.and_then(|_| sampling::estimate(model, generator, criterion)) }
}

fn figures(
    model: &ModelResults,
    classes: &[Class],
    matrix: &Matrix,
    generator: &str,
    criterion: Criterion,
    seed: u64,
) -> Figures {
    let counts = count(classes, Some(generator), criterion);
    let mutants = matrix.mutants_of(generator);
    let mut random = Random::new(seed, &["selection", &model.name, criterion.name(), generator]);
    let selections: Vec<Selection> = (0..DRAWS).map(|_| matrix.select(&mutants, &mut random)).collect();
    let others = model.generators.iter().filter(|(other, _)| other != generator);
    let score_on = others.filter_map(|(other, _)| {
        let Score { killed, survived, score, .. } = score(model, classes, Some(other), criterion);
        let theirs = score.map(|_| matrix.mutants_of(other))?;
        let kills = selections.iter().map(|tests| matrix.killed_by(tests).intersection_count(&theirs));
        Some((other.clone(), Estimate::of(kills.filter_map(|kills| share(kills, killed + survived)))))
    });
    Figures {
        score: score(model, classes, Some(generator), criterion),
        observation_effort: share(counts.compiled - counts.killed, counts.compiled)
            .filter(|_| model.can_judge(criterion)),
        selected_tests: Estimate::of(selections.iter().map(|tests| tests.len() as f64)),
        score_on: score_on.collect(),
    }
}
