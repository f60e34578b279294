//! What `run` and `mutants` say to people.

use std::io::{self, Write};

use mutagrid_campaign::{
    ByCriterion, Counts, Criterion, Estimate, ModelResults, ModelStatus, ModelSummary, Mutant, MutantListing, Overlap,
    Part, Score, Status, Summary,
};

use crate::digest::{FEW_MODELS, by_cause, by_kind};
use crate::exit::Exit;
use crate::table::table;
use crate::terminal::{note, shortened};

const SHOWN_SURVIVORS: usize = 10;
const SHOWN_WARNINGS: usize = 10;
const LONGEST_VALUE: usize = 24;
const LONGEST_NAME: usize = 32;
const LONGEST_LOCATION: usize = 44;

/// Says what was assumed and what went wrong, and gives the exit code that follows from it.
pub(crate) fn remarks(models: &[ModelResults]) -> Exit {
    if models.len() <= FEW_MODELS {
        remark_on_each(models)
    } else {
        remark_on_all(models)
    }
    let all = |status| models.iter().all(|model| model.status == status);
    match (all(ModelStatus::Complete), all(ModelStatus::Unrunnable)) {
        (true, _) => Exit::Finished,
        (_, true) => Exit::BadInput,
        _ => Exit::Partial,
    }
}

fn remark_on_all(models: &[ModelResults]) {
    let (refused, others): (Vec<_>, Vec<_>) = models.iter().partition(|model| model.status == ModelStatus::Unrunnable);
    let sum_up = |label, of: fn(&ModelResults) -> &[String]| {
        let remarks = others.iter().flat_map(|model| of(model).iter().map(|remark| (&*model.name, &**remark)));
        by_kind(remarks).iter().for_each(|line| note(label, line));
    };
    sum_up("assumed", |model| &model.assumptions);
    sum_up("warning", |model| &model.warnings);
    sum_up("error", |model| &model.problems);
    if !refused.is_empty() {
        let counts = format!("{} of {} models", refused.len(), models.len());
        note("error", &format!("{counts} cannot be run; `mutagrid check MODEL` lists all the problems of one"));
        let causes = by_cause(refused.iter().map(|model| (&*model.name, &model.problems[..])));
        let _ = io::stderr().write_all(causes.as_bytes());
    }
}

fn remark_on_each(models: &[ModelResults]) {
    for ModelResults { name, status, assumptions, warnings, problems, .. } in models {
        assumptions.iter().for_each(|assumption| note("assumed", &format!("{name}: {assumption}")));
        warnings.iter().take(SHOWN_WARNINGS).for_each(|warning| note("warning", &format!("{name}: {warning}")));
        if warnings.len() > SHOWN_WARNINGS {
            note("warning", &format!("{name}: and {} more", warnings.len() - SHOWN_WARNINGS));
        }
        // The problems of a model that cannot run begin with their file.
        let prefix = if *status == ModelStatus::Unrunnable { String::new() } else { format!("{name}: ") };
        problems.iter().for_each(|problem| note("error", &format!("{prefix}{problem}")));
    }
}

pub(crate) fn campaign(summary: &Summary, results: &[ModelResults]) -> String {
    let sections = [Some(scores(summary)), estimates(summary), overlap(&summary.overlap), survivors(results)];
    sections.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn scores(summary: &Summary) -> String {
    let header = [
        "model",
        "generator",
        "mutants",
        "killed",
        "survived",
        "equivalent",
        "duplicate",
        "invalid",
        "unjudged",
        "output",
        "fitness",
        "requirement",
    ];
    let title = format!("Mutants by the {} criterion, and the score under each criterion", summary.criterion.name());
    if summary.models.len() <= FEW_MODELS {
        return format!("{title}\n{}", table(header, 2..12, summary.models.iter().flat_map(score_rows)));
    }
    let mut scored: Vec<_> =
        summary.models.iter().filter_map(|m| Some((m.scores[summary.criterion].score?, m))).collect();
    scored.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.counts.survived.cmp(&a.1.counts.survived)));
    let lowest = scored.iter().take(FEW_MODELS).filter_map(|(_, model)| score_rows(model).pop());
    let rows = table(header, 2..12, lowest.chain(total_rows(summary)));
    let shown = format!("the {} lowest of {} scores", scored.len().min(FEW_MODELS), scored.len());
    format!("{title}: {shown}, and all models together\n{rows}")
}

/// What one model adds to a total.
type Share<'a> = (&'a Counts, ByCriterion<Score>);

/// For each generator and for all of them, over the models that ran.
fn total_rows(summary: &Summary) -> Vec<[String; 12]> {
    let mut parts: Vec<(&str, Vec<Share>)> = Vec::new();
    for generator in summary.models.iter().flat_map(|model| &model.generators) {
        let part = (&generator.counts, ByCriterion::from_fn(|criterion| generator.scores[criterion].score));
        match parts.iter_mut().find(|(name, _)| *name == generator.name) {
            Some((_, same)) => same.push(part),
            None => parts.push((&generator.name, vec![part])),
        }
    }
    if parts.len() > 1 {
        parts.push(("(all)", summary.models.iter().map(|model| (&model.counts, model.scores.clone())).collect()));
    }
    let row = |(generator, parts): (&str, Vec<Share>)| {
        let counts = std::array::from_fn(|column| parts.iter().map(|(counts, _)| columns(counts)[column]).sum());
        let scores = ByCriterion::from_fn(|criterion| {
            let scores = parts.iter().map(|(_, scores)| scores[criterion]).filter(|one| one.score.is_some());
            let (killed, all) =
                scores.fold((0, 0), |sums, one| (sums.0 + one.killed, sums.1 + one.killed + one.survived));
            (all > 0).then(|| killed as f64 / all as f64)
        });
        score_row("(all)", generator, counts, scores)
    };
    parts.into_iter().map(row).collect()
}

fn columns(counts: &Counts) -> [usize; 7] {
    let Counts { mutants, killed, survived, equivalent, duplicates, invalid, unjudged, .. } = *counts;
    [mutants, killed, survived, equivalent, duplicates, invalid, unjudged]
}

fn score_row(model: &str, generator: &str, counts: [usize; 7], scores: ByCriterion<Option<f64>>) -> [String; 12] {
    let scores = Criterion::ALL.map(|criterion| scores[criterion].map_or("-".into(), percent));
    let names = [shortened(model, LONGEST_NAME), generator.into()];
    let mut cells = names.into_iter().chain(counts.map(|count| count.to_string())).chain(scores);
    std::array::from_fn(|_| cells.next().unwrap_or_default())
}

fn score_rows(model: &ModelSummary) -> Vec<[String; 12]> {
    let row = |generator: &str, counts: &Counts, scores| score_row(&model.name, generator, columns(counts), scores);
    let of_generators = model.generators.iter().map(|generator| {
        row(
            &generator.name,
            &generator.counts,
            ByCriterion::from_fn(|criterion| generator.scores[criterion].score.score),
        )
    });
    let label = match model.status {
        ModelStatus::Complete => (model.generators.len() > 1).then_some("(all)"),
        ModelStatus::Incomplete => Some("(incomplete)"),
        ModelStatus::Unrunnable => Some("(cannot run)"),
    };
    let total = label.map(|label| row(label, &model.counts, ByCriterion::from_fn(|c| model.scores[c].score)));
    of_generators.chain(total).collect()
}

fn estimates(summary: &Summary) -> Option<String> {
    let cell = |Estimate { mean, interval: [low, high] }| {
        format!("{} ({}-{})", percent(mean), (100.0 * low).floor(), (100.0 * high).ceil())
    };
    let mut rows = Vec::new();
    let sampled = Vec::from_iter(summary.models.iter().filter(|model| !model.strata.is_empty()));
    if sampled.len() > FEW_MODELS {
        let count = sampled.len();
        return Some(format!("The mutants of {count} models are samples; summary.json estimates the scores of all.\n"));
    }
    for model in sampled {
        let own = model.generators.iter().map(|one| (Some(&*one.name), ByCriterion::from_fn(|c| one.scores[c].score)));
        let all = (model.generators.len() > 1).then(|| (None, ByCriterion::from_fn(|c| model.scores[c])));
        for (generator, scores) in own.chain(all) {
            let strata = model.strata.iter().filter(|stratum| generator.is_none_or(|name| stratum.generator == name));
            let (sampled, mutants) = strata.fold((0, 0), |sums, one| (sums.0 + one.sampled, sums.1 + one.mutants));
            let [output, fitness, requirement] = Criterion::ALL.map(|c| scores[c].estimate.map_or("-".into(), cell));
            let (generator, sample) = (generator.unwrap_or("(all)").into(), format!("{sampled} of {mutants}"));
            rows.push([shortened(&model.name, LONGEST_NAME), generator, sample, output, fitness, requirement]);
        }
    }
    let header = ["model", "generator", "sample", "output", "fitness", "requirement"];
    let title = "Estimated scores of all mutants, counting each duplicate: mean (95% interval)";
    (!rows.is_empty()).then(|| format!("{title}\n{}", table(header, 2..6, rows)))
}

fn overlap(overlaps: &[Overlap]) -> Option<String> {
    let draws = overlaps.first()?.draws;
    let part = |Part { share, interval: [low, high], .. }| {
        format!("{} ({:.0}-{:.0})", percent(share), 100.0 * low, 100.0 * high)
    };
    let row = |Overlap { criterion, a, b, tests, self_overlap, .. }: &Overlap| {
        let [only_a, only_b, both] = [tests.only_a, tests.only_b, tests.both].map(part);
        let [control_a, control_b] = [&self_overlap.a, &self_overlap.b].map(|split| percent(split.both.share));
        [criterion.name().into(), a.clone(), b.clone(), only_a, only_b, both, control_a, control_b]
    };
    let header = ["criterion", "a", "b", "only a", "only b", "both", "a with a", "b with b"];
    let rows = table(header, 3..8, overlaps.iter().map(row));
    Some(format!("Overlap of the tests that two generators ask for: mean (95% interval) of {draws} draws\n{rows}"))
}

fn survivors(results: &[ModelResults]) -> Option<String> {
    // Each model gets its turn, so that the first does not fill the list.
    let ranked = results.iter().enumerate().flat_map(|(position, model)| {
        let survivors = model.mutants.iter().filter(|one| one.status == Status::Survived && one.duplicate_of.is_none());
        survivors.enumerate().map(move |(rank, survivor)| (rank, position, &survivor.mutant))
    });
    let mut shown: Vec<_> = ranked.collect();
    let total = shown.len();
    shown.sort_by_key(|&(rank, ..)| rank);
    shown.truncate(SHOWN_SURVIVORS);
    shown.sort_by_key(|&(_, position, _)| position);
    let narrow = |[model, name, block, change]: [String; 4]| {
        let block = block.split_whitespace().collect::<Vec<_>>().join(" ");
        [shortened(&model, LONGEST_NAME), shortened(&name, LONGEST_NAME), shortened(&block, LONGEST_LOCATION), change]
    };
    let rows = shown.iter().map(|(.., mutant)| narrow(cells(mutant)));
    let rows = table(["model", "mutant", "block", "change"], 0..0, rows);
    (total > 0).then(|| format!("Survivors ({} of {total})\n{rows}", shown.len()))
}

fn cells(Mutant { model, name, operator, location, old, new, .. }: &Mutant) -> [String; 4] {
    let change = match around_difference(old, new) {
        // A fault on a wire is told in a sentence that names it.
        [old, _] if new.starts_with(operator) => format!("{old} -> {}", shortened(new, LONGEST_LOCATION)),
        [old, new] if old.is_empty() => format!("{operator}: {new}"),
        [old, new] => format!("{operator}: {old} -> {new}"),
    };
    [model.clone(), name.clone(), location.clone(), change]
}

/// Long values are cut to the part in which they begin to differ.
fn around_difference(old: &str, new: &str) -> [String; 2] {
    let values = [old, new].map(|value| Vec::from_iter(value.split_whitespace().collect::<Vec<_>>().join(" ").chars()));
    let alike = values[0].iter().zip(&values[1]).take_while(|(a, b)| a == b).count();
    let longest = values[0].len().max(values[1].len());
    let start = alike.saturating_sub(LONGEST_VALUE / 2).min(longest.saturating_sub(LONGEST_VALUE));
    values.map(|value| {
        let end = value.len().min(start + LONGEST_VALUE);
        let dots = |is_cut| if is_cut { "..." } else { "" };
        format!("{}{}{}", dots(start > 0), String::from_iter(&value[start..end]), dots(end < value.len()))
    })
}

pub(crate) fn listing(mutants: impl Iterator<Item = MutantListing>) -> String {
    let row = |MutantListing { mutant, status, duplicate_of, .. }| {
        let state = match (status, duplicate_of) {
            (Some(status), _) => format!("{status:?}").to_lowercase(),
            (None, Some(id)) => format!("same as {id}"),
            (None, None) => "runs".into(),
        };
        let [model, name, block, change] = cells(&mutant);
        [model, name, mutant.id, state, block, change]
    };
    table(["model", "mutant", "id", "state", "block", "change"], 0..0, mutants.map(row))
}

#[test]
fn long_values_are_shown_where_they_differ() {
    assert_eq!(around_difference("2", "a +\n  b"), ["2", "a + b"]);
    let [old, new] =
        [">", "<"].map(|sign| format!("[temperature > limit && pressure {sign} 5 && count == most_trials]"));
    assert_eq!(around_difference(&old, &new), ["...&& pressure > 5 && count...", "...&& pressure < 5 && count..."]);
}
