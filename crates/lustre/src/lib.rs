//! Lustre as a formalism. A program is parsed, its main node is flattened into a graph of scalar flows while types
//! and clocks are checked, and that graph is lowered to a step program. A mutant is an edit of the text.

mod clocks;
mod compile;
mod dialect;
mod environment;
mod flatten;
mod graph;
mod lexer;
mod lower;
mod model;
mod mutate;
mod parser;
mod problem;
mod program;
mod syntax;
mod types;
mod write;

pub use model::read;
