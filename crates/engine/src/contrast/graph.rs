//! What can affect what in a program.

use std::collections::VecDeque;

use crate::Program;
use crate::program::{Action, Stmt};

/// Its nodes are the statements, then the registers, the arrays and the functions.
pub(super) struct Graph<'a> {
    pub statements: Vec<&'a Stmt>,
    forward: Vec<Vec<usize>>,
    backward: Vec<Vec<usize>>,
    /// The first node of the registers, of the arrays and of the functions.
    starts: [usize; 3],
}

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Forward,
    Backward,
}

impl<'a> Graph<'a> {
    pub(super) fn of(program: &'a Program) -> Self {
        let registers = program.size();
        let arrays = registers + program.registers.len();
        let functions = arrays + program.arrays.len();
        let none = vec![Vec::new(); functions + program.functions.len()];
        let mut graph = Graph {
            statements: Vec::new(),
            forward: none.clone(),
            backward: none,
            starts: [registers, arrays, functions],
        };
        [&program.init, &program.output, &program.update]
            .into_iter()
            .for_each(|body| graph.add(body, None, &mut Vec::new()));
        for (index, function) in program.functions.iter().enumerate() {
            graph.add(&function.body, Some(functions + index), &mut Vec::new());
        }
        graph
    }

    pub(super) fn register(&self, reg: crate::Reg) -> usize {
        self.starts[0] + reg.index()
    }

    fn link(&mut self, from: usize, to: usize) {
        self.forward[from].push(to);
        self.backward[to].push(from);
    }

    fn add(&mut self, body: &'a [Stmt], parent: Option<usize>, scopes: &mut Vec<usize>) {
        for stmt in body {
            let (node, action) = (self.statements.len(), &stmt.action);
            self.statements.push(stmt);
            parent.into_iter().for_each(|parent| self.link(parent, node));
            action
                .operands()
                .iter()
                .filter_map(|value| value.reg())
                .for_each(|reg| self.link(self.register(reg), node));
            action.target().into_iter().for_each(|reg| self.link(node, self.register(reg)));
            match action {
                Action::Load { array, .. } => self.link(self.starts[1] + array.0 as usize, node),
                Action::Store { array, .. } => self.link(node, self.starts[1] + array.0 as usize),
                Action::Call(function) => self.link(node, self.starts[2] + function.0 as usize),
                Action::Exit(depth) => self.link(node, scopes[scopes.len() - 1 - *depth as usize]),
                _ => {}
            }
            let depth = scopes.len();
            scopes.extend(matches!(action, Action::Scope(_) | Action::Loop(_)).then_some(node));
            action.bodies().iter().for_each(|inner| self.add(inner, Some(node), scopes));
            scopes.truncate(depth);
        }
    }

    /// The statements that can be reached from these nodes, the nearest first.
    pub(super) fn reach(&self, from: impl IntoIterator<Item = usize>, direction: Direction) -> Vec<usize> {
        let edges = match direction {
            Direction::Forward => &self.forward,
            Direction::Backward => &self.backward,
        };
        let (mut waiting, mut is_seen, mut reached) = (VecDeque::from_iter(from), vec![false; edges.len()], Vec::new());
        while let Some(node) = waiting.pop_front() {
            if !std::mem::replace(&mut is_seen[node], true) {
                reached.extend((node < self.statements.len()).then_some(node));
                waiting.extend(&edges[node]);
            }
        }
        reached
    }
}
