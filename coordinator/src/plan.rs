//! The plan of a campaign: which task follows which, for each of its models.

use std::collections::{HashMap, HashSet};
use std::io;

use mutagrid_campaign::{Campaign, Criterion, GeneratorKind, IgnoreRule, LmOptions};
use mutagrid_formalism::{PropertyText, Sequence};
use mutagrid_proto::payload::{Effort, Predicted, Preparation, Prepared};
use mutagrid_proto::task::Kind;
use mutagrid_proto::task_result::Outcome;
use mutagrid_proto::{BUILT_IN, Blob, Predict, Prepare, Shard, Subject, Task, TaskResult, required};

use crate::model::{ModelRun, Question};
use crate::{Baseline, Context, Error, Plan};

/// Enough to fill batches of forward passes, and about a minute of work for a large language model.
const PROPERTIES_PER_TASK: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Stop once the mutants are compiled.
    Mutants,
    Verdicts,
    /// Also resolve the survivors.
    Improvement(Effort),
}

impl Goal {
    pub const MOST_BUDGET: u32 = 1_000_000;

    /// That of a campaign, with the budget of `improve` if there is one.
    pub fn of(campaign: &Campaign, budget: Option<u32>) -> Goal {
        budget.map_or(Goal::Verdicts, |budget| Goal::Improvement(Effort { criterion: campaign.criterion, budget }))
    }
}

/// What a task made, or the message of its crash.
pub(crate) type Output<T> = Result<T, String>;

pub struct CampaignPlan<'a> {
    context: Context<'a>,
    criterion: Criterion,
    checkpoints: HashMap<LmOptions, String>,
    models: Vec<ModelRun>,
    /// Positions in `models`, by the hash of the entry.
    positions: HashMap<String, usize>,
    /// By task id. Models with the same text share a task.
    answers: HashMap<String, Output<Predicted>>,
    /// By task id, the models that wait for it.
    waiting: HashMap<String, Vec<usize>>,
}

impl<'a> CampaignPlan<'a> {
    /// `inputs` has, for each model of the campaign, its first task or why it has none. `checkpoints` names the
    /// language model of each generator of the former.
    pub fn new(
        campaign: &Campaign,
        inputs: Vec<Result<Prepare, Vec<String>>>,
        checkpoints: HashMap<LmOptions, String>,
        context: Context<'a>,
    ) -> Self {
        let entry_hash = |task: &Prepare| Some(task.subject.as_ref()?.entry.as_ref()?.hash.clone());
        let positions = inputs.iter().zip(0..).filter_map(|(task, at)| Some((entry_hash(task.as_ref().ok()?)?, at)));
        let positions = positions.collect();
        let models = campaign
            .models
            .iter()
            .zip(inputs)
            .map(|(entry, task)| ModelRun::new(entry.clone(), task, campaign.models.len()));
        let (answers, waiting) = Default::default();
        let criterion = campaign.criterion;
        CampaignPlan { context, criterion, checkpoints, models: models.collect(), positions, answers, waiting }
    }

    /// Has the mutants of an earlier run judged again too.
    pub fn retry(&mut self, Baseline(mut earlier): Baseline) {
        for model in &mut self.models {
            model.earlier = Some(earlier.remove(&model.entry.name).unwrap_or_default());
            model.retried = Some(Vec::new());
        }
    }

    /// In the order of the campaign.
    pub fn into_models(mut self) -> Vec<ModelRun> {
        // Models may share a rule. It is idle only if it is so in all of them, and is then reported once.
        let prepared = self.models.iter().filter(|model| model.prepared.is_some());
        let busy = prepared.flat_map(|model| model.entry.ignore.iter().filter(|rule| !model.idle_rules.contains(rule)));
        let mut settled: HashSet<IgnoreRule> = busy.cloned().collect();
        for model in &mut self.models {
            model.idle_rules.retain(|rule| settled.insert(rule.clone()));
            model.finish(self.criterion);
        }
        self.models
    }

    fn position(&self, subject: &Option<Subject>) -> io::Result<usize> {
        let position = self.positions.get(&required(&required(subject)?.entry)?.hash);
        position.copied().ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "a task is of no model here"))
    }

    fn model(&mut self, shard: &Shard) -> io::Result<&mut ModelRun> {
        self.position(&shard.subject).map(|position| &mut self.models[position])
    }

    fn prepared(&mut self, position: usize, output: Output<Preparation>) -> io::Result<Vec<Task>> {
        self.models[position].prepared(output).map_or(Ok(Vec::new()), |texts| self.ask(position, &texts))
    }

    /// The predict tasks of a prepared model, or if it waits for none, its assemble tasks.
    fn ask(&mut self, position: usize, texts: &[PropertyText]) -> io::Result<Vec<Task>> {
        let model = &mut self.models[position];
        let mut tasks = Vec::new();
        for (generator, kind) in model.entry.generators.iter().map(|generator| &generator.kind).enumerate() {
            let GeneratorKind::Lm(options) = kind else { continue };
            let checkpoint = self.checkpoints.get(options).cloned().unwrap_or_default();
            for PropertyText { text, properties } in texts {
                for some in properties.chunks(PROPERTIES_PER_TASK) {
                    let slots = some.iter().map(|property| property.slot.clone()).collect();
                    let text = self.context.blobs.put_json(&Sequence { text: text.clone(), slots })?;
                    let predict =
                        Predict { text: Some(text), checkpoint: checkpoint.clone(), top_k: options.top_k as u32 };
                    let task = Task { kind: Some(Kind::Predict(predict)) };
                    let id = task.id();
                    if !self.answers.contains_key(&id)
                        && !self.waiting.contains_key(&id)
                        && let Some(answer) = self.context.whole(&id)?
                    {
                        self.answers.insert(id.clone(), Ok(answer));
                    }
                    if !self.answers.contains_key(&id) {
                        model.work.predicted += some.len();
                        self.waiting.entry(id.clone()).or_default().push(position);
                        tasks.push(task);
                    }
                    model.questions.push(Question {
                        generator,
                        top_k: options.top_k,
                        task: id,
                        properties: some.into(),
                    });
                }
            }
        }
        model.awaited = tasks.len();
        if tasks.is_empty() { model.assemble(&self.answers, self.context) } else { Ok(tasks) }
    }

    fn answered(&mut self, id: String, answer: Output<Predicted>) -> io::Result<Vec<Task>> {
        let waiting = self.waiting.remove(&id).unwrap_or_default();
        self.answers.insert(id, answer);
        let mut tasks = Vec::new();
        for position in waiting {
            let model = &mut self.models[position];
            model.awaited -= 1;
            if model.awaited == 0 {
                tasks.extend(model.assemble(&self.answers, self.context)?);
            }
        }
        Ok(tasks)
    }

    fn read<T: serde::de::DeserializeOwned>(&self, output: &Output<&Blob>) -> io::Result<Output<T>> {
        output.clone().map_or_else(|crash| Ok(Err(crash)), |blob| self.context.blobs.get_json(blob).map(Ok))
    }
}

/// An outside simulator can change unseen, so nothing that it says outlasts the campaign.
fn is_lasting(task: &Task) -> bool {
    task.pool().backend == BUILT_IN
}

impl Plan for CampaignPlan<'_> {
    fn start(&mut self) -> Result<Vec<Task>, Error> {
        let mut tasks = Vec::new();
        for position in 0..self.models.len() {
            let Some(prepare) = self.models[position].inputs.clone() else { continue };
            let task = Task { kind: Some(Kind::Prepare(prepare)) };
            match self.context.whole(&task.id())? {
                Some(preparation) => tasks.extend(self.prepared(position, Ok(preparation))?),
                None => {
                    self.models[position].work.prepared = true;
                    tasks.push(task);
                }
            }
        }
        Ok(tasks)
    }

    fn advance(&mut self, task: &Task, result: &TaskResult) -> Result<Vec<Task>, Error> {
        let (context, output) = match required(&result.outcome)? {
            Outcome::Output(blob) => (self.context, Ok(blob)),
            Outcome::Crash(message) => (self.context, Err(message.clone())),
        };
        Ok(match required(&task.kind)? {
            Kind::Prepare(prepare) => {
                let preparation = self.read::<Preparation>(&output)?;
                if let (Ok(blob), Ok(made), true) = (output, &preparation, is_lasting(task)) {
                    context.keep_whole(&task.id(), blob, made.iter().flat_map(Prepared::blobs).collect())?;
                }
                self.prepared(self.position(&prepare.subject)?, preparation)?
            }
            Kind::Predict(_) => {
                output.iter().try_for_each(|blob| context.keep_whole(&task.id(), blob, Vec::new()))?;
                self.answered(task.id(), self.read(&output)?)?
            }
            Kind::Describe(shard) => self.model(shard)?.described(shard, output, context)?,
            Kind::Assemble(shard) => self.model(shard)?.assembled(shard, output, context)?,
            Kind::Judge(shard) => self.model(shard)?.judged(shard, output, context)?,
            Kind::Resolve(shard) => {
                output.iter().try_for_each(|blob| context.keep_whole(&task.id(), blob, Vec::new()))?;
                let resolved = self.read(&output)?;
                self.model(shard)?.resolved(shard, resolved, context)?
            }
            Kind::Extend(shard) => {
                let extension = self.read(&output)?;
                self.model(shard)?.extended(shard, extension, context)?
            }
        })
    }
}
