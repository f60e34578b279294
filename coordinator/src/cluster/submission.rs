//! What a client's request means. Its paths are only ever looked up among its own files.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use mutagrid_campaign::{Campaign, GeneratorKind, LmOptions, Overrides};
use mutagrid_proto::api::{self, Engine, SubmitCampaignRequest};
use mutagrid_proto::payload::CheckpointSource;
use mutagrid_proto::{Blob, Blobs, Executor, File};

use crate::intake::tidy;
use crate::{Baseline, CampaignPlan, Context, Error, Goal, Intake, Memory, Reuse};

const DEFAULT_PATH: &str = "campaign.toml";

/// The error is for the client.
pub(super) fn campaign(request: &SubmitCampaignRequest) -> Result<Campaign, String> {
    Engine::try_from(request.engine).map_err(|_| "the engine is unknown here; update the coordinator")?;
    if request.improve_budget > Goal::MOST_BUDGET {
        return Err(format!("the budget is too large; give at most {}", Goal::MOST_BUDGET));
    }
    let mut files = BTreeMap::new();
    for api::File { path, sha256 } in &request.files {
        if files.insert(tidy(Path::new(path)), sha256).is_some_and(|other| other != sha256) {
            return Err(format!("{path}: two different files have this path; submit one"));
        }
    }
    let overrides = Overrides { generators: request.generators.clone(), seed: request.seed };
    let campaign = match (request.campaign_text.as_str(), request.models.as_slice()) {
        ("", models) => Campaign::of_models(&models.iter().map(PathBuf::from).collect::<Vec<_>>(), &overrides),
        (text, []) => {
            let path = if request.campaign_path.is_empty() { DEFAULT_PATH } else { &request.campaign_path };
            Campaign::among(&files.into_keys().collect(), Path::new(path), text, &overrides)
        }
        _ => return Err("a campaign file comes alone; list the other models in it".into()),
    };
    let mut campaign = campaign.map_err(|error| error.to_string())?;
    for entry in campaign.models.iter_mut().filter(|entry| entry.seeks_workspace) {
        if let Some(found) = request.found_workspaces.get(&entry.name) {
            entry.workspace = found.paths.iter().map(PathBuf::from).collect();
            entry.assumptions.clone_from(&found.assumptions);
        }
    }
    Ok(campaign)
}

/// The distinct hashes of its files.
pub(super) fn uploads(request: &SubmitCampaignRequest) -> Vec<String> {
    let files = request.files.iter().chain(request.companions.values().flat_map(|some| &some.files));
    let baseline = Some(&request.baseline_sha256).filter(|hash| !hash.is_empty());
    files.map(|file| &file.sha256).chain(baseline).cloned().collect::<BTreeSet<_>>().into_iter().collect()
}

pub(super) fn plan<'a>(
    request: &SubmitCampaignRequest,
    campaign: &Campaign,
    blobs: &'a dyn Blobs,
    memory: &'a dyn Memory,
) -> Result<CampaignPlan<'a>, Error> {
    let executor = if request.engine() == Engine::Reference { Executor::Reference } else { Executor::Fast };
    let mut intake = Intake::new(campaign, executor, blobs);
    let content = |file: &api::File| Blob { hash: file.sha256.clone() };
    request.files.iter().for_each(|file| intake.add(Path::new(&file.path), content(file)));
    let (mut inputs, mut checkpoints) = (Vec::new(), HashMap::new());
    for entry in &campaign.models {
        let named = |file: &api::File| File { name: file.path.clone(), content: Some(content(file)) };
        let companions = request.companions.get(&entry.name).map(|some| some.files.iter().map(named).collect());
        inputs.push(intake.first_task(entry, companions)?);
        for generator in &entry.generators {
            if let GeneratorKind::Lm(options) = &generator.kind {
                checkpoints.insert(
                    options.clone(),
                    serde_json::to_string(&checkpoint(options, &mut intake)?).map_err(io::Error::from)?,
                );
            }
        }
    }
    let reuse = if request.no_cache { Reuse::Nothing } else { Reuse::Earlier };
    let goal = Goal::of(campaign, Some(request.improve_budget).filter(|&budget| budget > 0));
    let mut plan = CampaignPlan::new(campaign, inputs, checkpoints, Context { blobs, memory, reuse, goal });
    if !request.baseline_sha256.is_empty() {
        let baseline = Baseline::read(&blobs.get(&Blob { hash: request.baseline_sha256.clone() })?[..]);
        plan.retry(
            baseline
                .map_err(|error| Error::Setting(format!("for its baseline, which is no `mutants.jsonl`: {error}")))?,
        );
    }
    Ok(plan)
}

fn checkpoint(options: &LmOptions, intake: &mut Intake) -> io::Result<CheckpointSource> {
    let LmOptions { model, revision, .. } = options.clone();
    let folder = model.as_deref().and_then(|model| model.strip_prefix('/'));
    Ok(match folder.map(|folder| intake.listing(Path::new(folder))).transpose()?.flatten() {
        Some(listing) if revision.is_none() => CheckpointSource::Uploaded(listing),
        _ => CheckpointSource::Named { model, revision },
    })
}
