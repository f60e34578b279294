//! The reasons that results give for what became of a survivor.

use mutagrid_campaign::{Finding, Resolution};
use mutagrid_engine::{Fate, Proof};

pub(super) const SEARCHED: &str = "a search found a test that kills it";

fn extent(needs_domains: bool) -> &'static str {
    if needs_domains { "this holds only for the declared domains" } else { "this holds for all inputs" }
}

pub(super) fn exhausted(states: usize, needs_domains: bool, needs_premises: bool) -> String {
    let premises = if needs_premises { ", where they obey the assertions and assumptions" } else { "" };
    format!("exhaustive search of {} finds no difference; {}{premises}", joint_states(states), extent(needs_domains))
}

pub(super) fn proved(proof: Proof, needs_domains: bool) -> String {
    let method = match proof {
        Proof::Simplification => "it simplifies to the original's program".into(),
        Proof::Exploration { states } => format!("symbolic search of {} finds no difference", joint_states(states)),
    };
    format!("{method}; {}", extent(needs_domains))
}

fn joint_states(count: usize) -> String {
    if count == 1 { "1 joint state".into() } else { format!("{count} joint states") }
}

pub(super) fn shortest(steps: usize) -> String {
    format!("exhaustive search found a test that tells it from the original in step {steps}, and none does so sooner")
}

/// `is_hopeless` if no test can kill it, though it is not equivalent.
pub(super) fn explain(fate: Option<Fate>, is_hopeless: bool) -> (Resolution, String) {
    let at = |finding: Finding, block: Option<std::sync::Arc<str>>| Resolution {
        block: block.as_deref().map(Into::into),
        ..finding.into()
    };
    let (resolution, text) = match fate {
        None => (Finding::Unexplained.into(), "it has other sample times or signals than the original".into()),
        Some(Fate::NeverExecuted(block)) => {
            let place = block.as_ref().map_or(String::new(), |block| format!(", in `{block}`"));
            (at(Finding::NeverExecuted, block), format!("the tests never execute the code that it changes{place}"))
        }
        Some(Fate::ChangesNoValue) => {
            (Finding::NoChange.into(), "the tests execute it, and it changes no value".into())
        }
        Some(Fate::Masked(block)) => {
            let place = block.as_ref().map_or("before any output".into(), |block| format!("at `{block}`"));
            (at(Finding::Masked, block), format!("it changes a value, which is masked {place}"))
        }
        Some(Fate::ReachesColumn(name, true)) => (
            Finding::Unnoticed.into(),
            format!("it changes `{name}`, in a way that the criterion and the tolerance let pass"),
        ),
        Some(Fate::ReachesColumn(name, false)) => {
            (Finding::Unnoticed.into(), format!("it changes no output, but `{name}`, which a requirement reads"))
        }
    };
    let rest = if is_hopeless { "; exhaustive search finds no test that kills it while the original runs" } else { "" };
    (resolution, format!("{text}{rest}"))
}
