//! The mutants of an earlier run, judged again beside a model's own. They count in no score.

use std::collections::HashMap;
use std::io::{self, Read};

use mutagrid_campaign::{Change, IgnoreRule, Mutant, MutantListing, MutantResult, Status};
use mutagrid_formalism::Edit;
use mutagrid_proto::payload::Candidate;

use crate::roster::Roster;

/// The killed and surviving mutants of a `mutants.jsonl`, by model.
pub struct Baseline(pub(crate) HashMap<String, Vec<MutantListing>>);

impl Baseline {
    pub fn read(lines: impl Read) -> io::Result<Self> {
        let mut models: HashMap<String, Vec<MutantListing>> = HashMap::new();
        for line in serde_json::Deserializer::from_reader(lines).into_iter::<MutantListing>() {
            let line = line?;
            if matches!(line.status, Some(Status::Killed | Status::Survived)) {
                models.entry(line.mutant.model.clone()).or_default().push(line);
            }
        }
        Ok(Baseline(models))
    }
}

/// Each with the line of the roster that stands for it.
pub(crate) struct Retrial(Vec<(Mutant, usize)>);

impl Retrial {
    /// Adds a guest to the roster for each edit that is not in it already.
    pub(crate) fn join(earlier: Vec<MutantListing>, roster: &mut Roster) -> io::Result<Self> {
        let (mut by_change, mut by_id) = (HashMap::new(), HashMap::new());
        for (index, line) in roster.lines.iter().enumerate() {
            let Candidate { mutant, change, .. } = &line.candidate;
            by_change.entry(serde_json::to_string(change)?).or_insert(index);
            by_id.insert((mutant.generator.clone(), mutant.id.clone()), index);
        }
        let mut retried = Vec::new();
        for MutantListing { mutant, edit, file, .. } in earlier {
            let line = match edit.map(Change::Edit).or(file.map(Change::File)) {
                // Results that have no edits.
                None => by_id.get(&(mutant.generator.clone(), mutant.id.clone())).copied(),
                Some(change @ Change::File(_)) => by_change.get(&serde_json::to_string(&change)?).copied(),
                Some(change) => {
                    let known = by_change.entry(serde_json::to_string(&change)?);
                    Some(*known.or_insert_with(|| roster.add_guest(&mutant.location, change)))
                }
            };
            retried.extend(line.map(|line| (mutant, line)));
        }
        Ok(Retrial(retried))
    }

    /// Of those that still apply, under their earlier names. `results` has one for each line of the roster.
    pub(crate) fn results(self, roster: &Roster, results: &[MutantResult], ignore: &[IgnoreRule]) -> Vec<MutantResult> {
        let rules = Vec::from_iter(ignore.iter().map(|rule| (rule.matcher(), &rule.reason)));
        let result = |(mutant, line): (Mutant, usize)| {
            let now = &roster.lines[line].candidate;
            // Such an edit gives a whole label, and would also undo what has been changed in it since.
            let is_stale = matches!(now.change, Change::Edit(Edit::Label { .. })) && now.mutant.old != mutant.old;
            if is_stale || results[line].status == Status::Invalid {
                return None;
            }
            Some(match rules.iter().find(|(matches, _)| matches(&mutant)) {
                Some((_, reason)) => MutantResult::set_aside(mutant, Status::Ignored, reason.to_string()),
                None => MutantResult {
                    mutant,
                    duplicate_of: None,
                    probability: None,
                    improve: None,
                    ..results[line].clone()
                },
            })
        };
        self.0.into_iter().filter_map(result).collect()
    }
}
