//! Makes the step program of a main node: its inputs, its assertions and its columns.

use mutagrid_engine::{self as engine, Builder, Clock, Op, Phases, Reg, Role, Solver, Value};
use mutagrid_formalism::{Code, Compiled, Diagnostic, Settings};

use crate::flatten::{Claim, Flat, Signal, flatten};
use crate::graph::{Flaw, Graph, Id};
use crate::lower::{Lowered, lower};
use crate::problem::{Problem, suggest};
use crate::program::{Names, Program};
use crate::syntax::{self, Binary, Expr, Kind, Node, Unary};
use crate::types::{Ends, Type};

const DEFAULT_STEPS: u32 = 100;
const MAX_WARNINGS: usize = 20;

/// One scalar of the trace, or one that a requirement reads.
struct Column {
    name: String,
    role: Role,
    value: Id,
    is_present: Id,
}

pub(crate) fn compile(program: &Program, settings: &Settings) -> Result<Compiled, Vec<Diagnostic>> {
    check(settings).map_err(|problem| vec![problem])?;
    let names = Names::of(program).map_err(|problem| vec![problem])?;
    let main = program.main_node(settings.node.as_deref()).map_err(|problem| vec![problem])?;
    let mut flat = checked(program, &names, main)?;
    let columns = columns(&mut flat, program, main, settings)?;
    let assertions = Vec::from_iter(flat.assertions.iter().map(|claim| (&claim.name, claim.implied(&mut flat.graph))));

    let mut b = Builder::labelling(settings.is_labelled);
    let declared = inputs(&flat.signals, main);
    let supplied = Vec::from_iter(declared.iter().map(|(name, ty)| input(&mut b, name, ty)));
    let mut memories: Vec<Reg> = Vec::new();
    let remember = |b: &mut Builder, initial: f64| {
        memories.push(b.variable(initial));
        b.snapshot(memories[memories.len() - 1])
    };
    let shown = columns.iter().flat_map(|column| [column.value, column.is_present]);
    let lowered = lower(&flat.graph, assertions.iter().map(|(_, id)| *id).chain(shown), &supplied, &mut b, remember);
    for &(name, id) in &assertions {
        b.enter(name);
        give_up_if_too_large(&mut b, &lowered, id, name);
        let is_broken = lowered.is_broken(&mut b, id);
        b.fail_if(is_broken, format!("{name} does not hold; give inputs that obey it"));
    }
    columns.iter().for_each(|column| column.write(&mut b, &lowered));
    let output = b.suspend();
    for (position, (&memory, &next)) in memories.iter().zip(&lowered.next).enumerate() {
        b.enter(("memory", position));
        b.set(memory, next);
    }
    let (update, stop_time) = (b.suspend(), settings.stop_time.unwrap_or((DEFAULT_STEPS - 1).into()));
    b.schedule(Phases { output, update, ..Phases::default() }, Solver::Ode1, Clock::new(1.0, stop_time));
    Ok(Compiled {
        program: b.finish(),
        tolerance: Default::default(),
        subdivision: None,
        input_limits: declared.iter().map(|(_, ty)| limits(ty)).collect(),
        assumptions: assumptions(program, main, settings).chain(flat.choices.iter().map(|&one| one.into())).collect(),
        warnings: warnings(program, &names.called_from(main)),
    })
}

pub(crate) fn checked<'a>(program: &'a Program, names: &'a Names<'a>, main: &'a Node) -> Result<Flat, Vec<Diagnostic>> {
    flatten(program, names, main, &[]).map_err(|all| all.into_iter().map(|problem| program.diagnose(problem)).collect())
}

fn check(settings: &Settings) -> Result<(), Diagnostic> {
    let message = match settings {
        Settings { step: Some(step), .. } if *step != 1.0 => {
            "a step of Lustre is one unit of time; remove `step`".into()
        }
        Settings { solver: Some(_), .. } => "Lustre needs no solver; remove `solver`".into(),
        Settings { parameters, .. } if !parameters.is_empty() => {
            format!(
                "`{}` is no input, and Lustre has no test parameters; remove it, or make it a `const` input",
                parameters[0]
            )
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::new(Code::BadRequest, message))
}

impl Claim {
    /// Whether it holds or does not apply.
    pub(crate) fn implied(&self, graph: &mut Graph) -> Id {
        if graph.constant(self.applies).is_some() {
            return self.holds;
        }
        let is_idle = graph.not(self.applies);
        graph.apply(Op::Or, is_idle, self.holds)
    }
}

/// The scalars of the main node's inputs.
pub(crate) fn inputs<'a>(signals: &'a [Signal], main: &Node) -> Vec<(String, &'a Type)> {
    signals[..main.inputs.len()].iter().flat_map(|signal| signal.stream.ty.scalars(&signal.name)).collect()
}

fn limits(ty: &Type) -> (Option<f64>, Option<f64>) {
    match ty {
        Type::Int(Ends(low, high)) => (*low, *high),
        _ => ty.choices().map_or((None, None), |all| (Some(0.0), Some(all.len() as f64 - 1.0))),
    }
}

/// A table may hold any number, and no verdict may rest on one that is not of the input's type.
fn input(b: &mut Builder, name: &str, ty: &Type) -> Value {
    b.enter(("input", name));
    let wide = engine::Type::WIDE_LIMIT;
    let (stored, low, high, wanted) = match (ty, limits(ty).1) {
        (Type::Bool, _) => (engine::Type::Boolean, 0.0, 1.0, "0 or 1".into()),
        (Type::Enumeration(_), Some(last)) => {
            (engine::Type::INT32, 0.0, last, format!("a whole number from 0 to {last}"))
        }
        (Type::Real, _) => (engine::Type::Double, f64::MIN, f64::MAX, "a finite number".into()),
        _ => (engine::Type::INT64, -wide, wide, "a whole number within 2^52".into()),
    };
    let value = b.input(name.into(), stored);
    let nearest = if *ty == Type::Real { value } else { b.unary(Op::Floor, value) };
    let nearest = b.max(nearest, low);
    let nearest = b.min(nearest, high);
    let is_foreign = b.ne(value, nearest);
    b.give_up_if(is_foreign, format!("the input `{name}` has a value that is no `{ty}`; give it {wanted}"));
    value
}

/// The variables that are observed unless others are named.
pub(crate) fn usually_observed(main: &Node) -> &[syntax::Variable] {
    if main.outputs.is_empty() { &main.locals } else { &main.outputs }
}

/// The variable that a signal's name starts with.
pub(crate) fn variable_of(signal: &str) -> &str {
    signal.split(['.', '[']).next().unwrap_or_default().trim()
}

fn columns(
    flat: &mut Flat,
    program: &Program,
    main: &Node,
    settings: &Settings,
) -> Result<Vec<Column>, Vec<Diagnostic>> {
    let usual = Vec::from_iter(usually_observed(main).iter().map(|variable| variable.name.text.clone()));
    let observed = if settings.observe.is_empty() { &usual } else { &settings.observe };
    let asked = observed
        .iter()
        .map(|name| (name, Role::Observed))
        .chain(settings.probes.iter().map(|name| (name, Role::Probe)));
    let signals = rustc_hash::FxHashMap::from_iter(flat.signals.iter().map(|signal| (&*signal.name, signal)));
    let (mut columns, mut problems, mut seen) = (Vec::new(), Vec::new(), rustc_hash::FxHashSet::default());
    for (name, role) in asked {
        let mut found = Vec::new();
        if let Some(Signal { name: variable, stream, is_present }) = signals.get(variable_of(name)) {
            let is_part = |own: &str| own.strip_prefix(name.trim()).is_some_and(|rest| variable_of(rest).is_empty());
            let parts =
                stream.ty.scalars(variable).into_iter().zip(&stream.scalars).filter(|((own, _), _)| is_part(own));
            found.extend(parts.map(|((name, _), &value)| Column { name, role, value, is_present: *is_present }));
        } else if is_property(program, name) {
            let claims = flat.properties.iter().filter(|claim| claim.name == *name);
            let instances = claims.map(|claim| claim.implied(&mut flat.graph)).collect();
            let (value, is_present) = (flat.graph.fold(Op::And, instances, 1.0), flat.graph.number(1.0));
            found.push(Column { name: name.clone(), role, value, is_present });
        }
        if found.is_empty() {
            let remedy = suggest(name, signals.keys().copied(), "name one of its variables");
            let message = format!("the node `{}` has no signal `{name}`; {remedy}", main.name.text);
            problems.push(Diagnostic::new(Code::BadRequest, message));
        }
        // A trace has a column of that name already.
        let clashing = found.iter_mut().filter(|column| column.name == "time" && role == Role::Observed);
        clashing.for_each(|column| column.name += "~2");
        columns.extend(found.into_iter().filter(|column| seen.insert(column.name.clone())));
    }
    if problems.is_empty() { Ok(columns) } else { Err(problems) }
}

fn is_property(program: &Program, location: &str) -> bool {
    let Some((Ok(node), key)) = location.split_once('/').map(|(node, key)| (program.node(node), key)) else {
        return false;
    };
    node.statements.iter().any(|statement| matches!(statement.role, syntax::Role::Property(_)) && statement.key == key)
}

fn give_up_if_too_large(b: &mut Builder, lowered: &Lowered, id: Id, what: &str) {
    let is_lost = lowered.has(b, id, Flaw::TooLarge);
    b.give_up_if(
        is_lost,
        format!("{what} depends on an integer beyond 2^52, which mutagrid cannot hold; keep it smaller"),
    );
}

impl Column {
    /// Messages are part of a program's fingerprint, so they name no line, which an edit could move.
    fn write(&self, b: &mut Builder, lowered: &Lowered) {
        let Column { name, role, .. } = self;
        b.enter(("column", name));
        let (sample, presence) = (lowered.sample(self.value), lowered.sample(self.is_present));
        self.require_value(b, lowered, self.is_present);
        b.begin_if(presence.value);
        self.require_value(b, lowered, self.value);
        b.end();
        // Adding 0 turns -0 into 0.
        let mut value = b.add(sample.value, 0.0);
        value = b.select(presence.value, value, f64::NAN);
        if *role == Role::Probe {
            value = [sample.flaw, presence.flaw].into_iter().fold(value, |value, flaw| b.select(flaw, f64::NAN, value));
        }
        b.column(name.clone(), *role, value);
    }

    /// A requirement reads a flaw as NaN, which violates it.
    fn require_value(&self, b: &mut Builder, lowered: &Lowered, id: Id) {
        give_up_if_too_large(b, lowered, id, &format!("`{}`", self.name));
        let errors = [
            (Flaw::Nil, "is nil, from a `pre` or a `current` with no value yet; give that a first one with `->`"),
            (Flaw::DivisionByZero, "comes from a division by zero; guard that with an `if` or an assertion"),
            (Flaw::BadIndex, "comes from an index outside its array; guard that with an `if` or an assertion"),
        ];
        for (flaw, message) in errors.into_iter().filter(|_| self.role == Role::Observed) {
            let is_flawed = lowered.has(b, id, flaw);
            b.fail_if(is_flawed, format!("`{}` {message}", self.name));
        }
    }
}

fn assumptions(program: &Program, main: &Node, settings: &Settings) -> impl Iterator<Item = String> {
    let name = &main.name.text;
    let is_guess = settings.node.is_none() && main.marks.is_empty() && program.files[0].unit.nodes.len() > 1;
    let shows_locals = settings.observe.is_empty() && main.outputs.is_empty() && !main.locals.is_empty();
    let all = [
        is_guess.then(|| format!("`{name}` is the main node; `node` or `--node` chooses another.")),
        shows_locals.then(|| format!("`{name}` has no outputs, so its local variables are observed.")),
        settings
            .stop_time
            .is_none()
            .then(|| format!("The program never ends; a run has {DEFAULT_STEPS} steps, unless a stop time is given.")),
    ];
    all.into_iter().flatten()
}

fn warnings(program: &Program, nodes: &[&Node]) -> Vec<Diagnostic> {
    fn visit(expr: &Expr, is_guarded: bool, found: &mut Vec<Problem>) {
        if matches!(expr.kind, Kind::Unary(Unary::Pre)) && !is_guarded {
            let message =
                "this `pre` has no `->` before it, so it is nil at first, which is an error if it is observed";
            found.push(Problem {
                code: Code::InvalidStructure,
                span: expr.span,
                message: format!("{message}; add one"),
            });
        }
        for (position, operand) in expr.operands.iter().enumerate() {
            let is_guarded = match expr.kind {
                Kind::Binary(Binary::Arrow, _) => position == 1,
                Kind::Unary(Unary::Pre) | Kind::Binary(Binary::Fby, _) => false,
                _ => is_guarded,
            };
            visit(operand, is_guarded, found);
        }
    }
    let mut found = Vec::new();
    nodes.iter().flat_map(|node| &node.statements).for_each(|statement| visit(&statement.value, false, &mut found));
    found.sort_by_key(|problem| problem.span);
    found.into_iter().take(MAX_WARNINGS).map(|problem| program.diagnose(problem)).collect()
}
