//! Turns a model into a step program.
//!
//! Each block is one function that asks for its inputs and writes its code. Types, sizes and rates flow around loops
//! and backwards too, so the whole model is lowered on what the pass before learnt, until a pass learns nothing new.

mod context;
mod elapsed;
mod hidden_transitions;
mod loops;
mod named_types;
mod netlist;
mod newton;
mod observe;
mod open_sizes;
mod parameters;
mod pass;
mod rates;
mod signal;
mod stores;
mod strings;
mod survey;
mod timing;
mod type_override;
mod typing;
mod variables;
mod width;

use mutagrid_engine::Builder;
use mutagrid_formalism::{Code, Compiled, Diagnostic, Settings};

pub(crate) use context::{Contents, Cx, Result, as_vector, refuse};
pub(crate) use netlist::{Netlist, NodeId, Source};
pub(crate) use observe::WireProbe;
pub(crate) use signal::{Form, Shape, Signal};
pub(crate) use stores::Access;
pub(crate) use survey::{Findings, survey};
pub(crate) use type_override::is_all_double;
pub(crate) use typing::{Cast, Declared};
pub(crate) use width::{check_products, check_width};

use crate::model::SimulinkModel;
use pass::{Learnt, Pass};
use timing::Timing;

/// Passes allowed beyond one for each assumption, which is what a chain of them can take.
const SPARE_PASSES: usize = 12;

pub(crate) type Problems = Vec<Diagnostic>;

pub(crate) fn compile(model: &SimulinkModel, settings: &Settings) -> std::result::Result<Compiled, Problems> {
    let lowered = lower(model, settings, |_| ())
        .or_else(|problems| lower(&hidden_transitions::inserted(model, settings).ok_or(problems)?, settings, |_| ()));
    lowered.map(|(compiled, ())| compiled)
}

fn lower<T>(
    model: &SimulinkModel,
    settings: &Settings,
    extend: impl FnOnce(&mut Pass<'_>) -> T,
) -> std::result::Result<(Compiled, T), Problems> {
    let netlist = Netlist::new(&model.root);
    match Timing::read(model, settings) {
        Ok(timing) => settle(model, settings, &netlist, timing, extend),
        // The blocks' own problems are worth listing too, unless they may follow from this one.
        Err(problem) => {
            let others = settle(model, settings, &netlist, Timing::default(), extend).err().into_iter().flatten();
            Err([problem].into_iter().chain(others.filter(|other| other.code != Code::SampleTimeConflict)).collect())
        }
    }
}

fn settle<T>(
    model: &SimulinkModel,
    settings: &Settings,
    netlist: &Netlist<'_>,
    timing: Timing,
    extend: impl FnOnce(&mut Pass<'_>) -> T,
) -> std::result::Result<(Compiled, T), Problems> {
    let mut learnt = Learnt::new(netlist, timing);
    for passes in 0.. {
        let mut pass = Pass::new(model, settings, netlist, &mut learnt, Builder::labelling(settings.is_labelled))?;
        pass.lower_model();
        if pass.is_settled() {
            let extension = extend(&mut pass);
            return Ok((pass.finish()?, extension));
        }
        if passes > SPARE_PASSES + pass.learnt.assumptions().min(1000) {
            break;
        }
    }
    let message = "the types and sizes of the signals in a loop do not settle; specify them on one of its blocks";
    Err(vec![Diagnostic::new(Code::UnsupportedFeature, message)])
}
