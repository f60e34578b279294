//! Which statements are mutated. Those that only properties read are the specification, and are left alone.

use mutagrid_formalism::{Code, Diagnostic, LustreOptions, Settings};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::compile::{usually_observed, variable_of};
use crate::program::{Names, Program};
use crate::syntax::{Kind, Node, Role, Statement};

/// Each node with its statements, in the order of the text.
pub(super) fn chosen<'a>(
    program: &'a Program,
    names: &Names<'a>,
    main: &'a Node,
    settings: &Settings,
    options: &LustreOptions,
) -> Result<Vec<(&'a Node, Vec<&'a Statement>)>, Diagnostic> {
    let statements = |node: &'a Node| {
        let mut results: Vec<&str> = node.outputs.iter().map(|output| &*output.name.text).collect();
        if node.span == main.span {
            results.extend(usually_observed(main).iter().map(|variable| &*variable.name.text));
            results.extend(settings.observe.iter().map(|signal| variable_of(signal)));
        }
        let gives_result = |statement: &Statement| match &statement.role {
            Role::Equation(targets) => {
                targets.is_empty() || statement.defined().iter().any(|name| results.contains(name))
            }
            _ => false,
        };
        let computes = with_sources(node, gives_result);
        let asserts = with_sources(node, |statement| matches!(statement.role, Role::Assertion));
        let is_chosen = |at: usize| {
            if options.assertions_only { asserts[at] && !computes[at] } else { asserts[at] || computes[at] }
        };
        Vec::from_iter(
            node.statements.iter().enumerate().filter(|(at, _)| is_chosen(*at)).map(|(_, statement)| statement),
        )
    };
    let mut running = names.called_from(main);
    running.retain(|node| !program.files[node.span.file].is_library());
    for name in &options.nodes {
        let node = program.node(name)?;
        if running.iter().all(|other| other.span != node.span) {
            let message =
                format!("`{name}` is of the library, or `{}` never calls it; remove it from `nodes`", main.name.text);
            return Err(Diagnostic::new(Code::BadRequest, message));
        }
    }
    if !options.nodes.is_empty() {
        running.retain(|node| options.nodes.contains(&node.name.text));
    } else if !options.assertions_only {
        let (mut used, mut pending) = (FxHashSet::from_iter([&*main.name.text]), vec![main]);
        while let Some(node) = pending.pop() {
            for statement in statements(node) {
                statement.value.walk(&mut |expr| match &expr.kind {
                    Kind::Call(name) if used.insert(&name.text) => pending.extend(names.nodes.get(&*name.text)),
                    _ => {}
                });
            }
        }
        running.retain(|node| used.contains(&*node.name.text));
    }
    running.sort_by_key(|node| node.span);
    Ok(running.into_iter().map(|node| (node, statements(node))).collect())
}

/// By statement: whether it is a root, or a root reads it at any remove.
fn with_sources(node: &Node, is_root: impl Fn(&Statement) -> bool) -> Vec<bool> {
    let mut definers: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (position, statement) in node.statements.iter().enumerate() {
        statement.defined().into_iter().for_each(|name| definers.entry(name).or_default().push(position));
    }
    let clocks = node.variables().filter_map(|one| Some((&*one.name.text, &*one.sampler.as_ref()?.variable.text)));
    let clocks = FxHashMap::from_iter(clocks);
    let mut is_read = vec![false; node.statements.len()];
    let mut pending = Vec::from_iter((0..is_read.len()).filter(|&position| is_root(&node.statements[position])));
    while let Some(position) = pending.pop() {
        if std::mem::replace(&mut is_read[position], true) {
            continue;
        }
        let statement = &node.statements[position];
        let mut read = Vec::from_iter(statement.defined().iter().filter_map(|name| clocks.get(name).copied()));
        statement.value.walk(&mut |expr| match &expr.kind {
            Kind::Name(name) => read.push(name),
            Kind::When(sampler) => read.push(&sampler.variable.text),
            Kind::Merge(variable, _) => read.push(&variable.text),
            _ => {}
        });
        pending.extend(read.into_iter().filter_map(|name| definers.remove(name)).flatten());
    }
    is_read
}
