//! A file with all that it includes.

use std::sync::Arc;

use mutagrid_formalism::{Code, Companions, Diagnostic, SourceFile};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::parser;
use crate::problem::{Problem, Result, Span, fail, suggest};
use crate::syntax::{Constant, Definition, Kind, Name, Node, Unit};

pub(crate) const LIBRARY_PATH: &str = "mutagrid/temporal.lus";
const LIBRARY: &str = include_str!("temporal.lus");
const MAX_MEBIBYTES: usize = 4;
const MAX_FILES: usize = 256;

pub(crate) fn is_temporal_operator(name: &str) -> bool {
    LIBRARY.lines().any(|line| line.strip_prefix("node ").and_then(|rest| rest.split('(').next()) == Some(name))
}

pub(crate) struct File {
    pub name: String,
    pub text: String,
    pub unit: Unit,
}

impl File {
    pub(crate) fn parse(name: String, text: String, position: usize) -> Result<Arc<File>, Diagnostic> {
        match parser::unit(&text, position) {
            Ok(unit) => Ok(Arc::new(File { name, text, unit })),
            Err(problem) => Err(located(&name, &text, problem)),
        }
    }

    fn read(SourceFile { name, bytes }: &SourceFile, position: usize) -> Result<Arc<File>, Diagnostic> {
        let refuse = |code, message: String| Err(Diagnostic::new(code, message).at(name));
        if bytes.len() > MAX_MEBIBYTES << 20 {
            return refuse(Code::UnsupportedFeature, format!("the file has over {MAX_MEBIBYTES} MiB; split it"));
        }
        let (mut text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if is_malformed {
            text = encoding_rs::WINDOWS_1252.decode(bytes).0;
        }
        if text.contains('\0') {
            return refuse(
                Code::UnreadableFile,
                "this is not text, or is UTF-16 with no mark; save it as UTF-8".into(),
            );
        }
        File::parse(name.clone(), text.into_owned(), position)
    }

    pub(crate) fn is_library(&self) -> bool {
        self.name == LIBRARY_PATH
    }
}

/// With the line and the column in `text`, which is called `name`.
pub(crate) fn located(name: &str, text: &str, Problem { code, span, message }: Problem) -> Diagnostic {
    let before = &text[..span.start];
    let line = 1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
    let column = 1 + before.chars().rev().take_while(|letter| !matches!(letter, '\n' | '\r')).count();
    Diagnostic::new(code, message).at(format!("{name}:{line}:{column}"))
}

/// The path from the model's folder to what a file at `from` includes.
fn resolve(from: &str, included: &str) -> String {
    let mut steps: Vec<&str> = from.split('/').collect();
    steps.pop();
    for step in included.split(['/', '\\']) {
        match step {
            "." | "" => {}
            ".." if steps.last().is_some_and(|last| *last != "..") => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    steps.join("/")
}

/// The model's own file is the first.
#[derive(Clone)]
pub(crate) struct Program {
    pub files: Vec<Arc<File>>,
}

impl Program {
    pub(crate) fn read(model: &SourceFile, companions: &dyn Companions) -> Result<Program, Diagnostic> {
        let mut program = Program { files: vec![File::read(model, 0)?] };
        let mut paths = vec![model.name.rsplit(['/', '\\']).next().unwrap_or_default().to_owned()];
        let mut position = 0;
        while let Some(file) = program.files.get(position).cloned() {
            for Name { text, span } in &file.unit.includes {
                let path = if text == LIBRARY_PATH { text.clone() } else { resolve(&paths[position], text) };
                let refuse = |code, message: String| program.diagnose(Problem { code, span: *span, message });
                if text.starts_with(['/', '\\']) || text.contains(':') {
                    return Err(refuse(
                        Code::BadRequest,
                        "this path is absolute; give it from this file's folder".into(),
                    ));
                } else if paths.contains(&path) {
                    continue;
                } else if paths.len() == MAX_FILES {
                    return Err(refuse(
                        Code::UnsupportedFeature,
                        format!("there are over {MAX_FILES} files; join some"),
                    ));
                }
                let library = || SourceFile { name: path.clone(), bytes: LIBRARY.as_bytes().into() };
                let source = if text == LIBRARY_PATH { Some(library()) } else { companions.open(&path) };
                let missing = format!("`{text}` is not found; correct the path, or add its folder to `search_path`");
                let source = source.ok_or_else(|| refuse(Code::BadRequest, missing))?;
                program.files.push(File::read(&source, paths.len())?);
                paths.push(path);
            }
            position += 1;
        }
        if program.files[0].unit.nodes.is_empty() {
            return Err(
                Diagnostic::new(Code::UnreadableFile, "there is no node in it; give a file with one").at(&model.name)
            );
        }
        Ok(program)
    }

    pub(crate) fn diagnose(&self, problem: Problem) -> Diagnostic {
        let file = &self.files[problem.span.file];
        located(&file.name, &file.text, problem)
    }

    pub(crate) fn text(&self, span: Span) -> &str {
        &self.files[span.file].text[span.start..span.end]
    }

    pub(crate) fn nodes(&self) -> impl DoubleEndedIterator<Item = &Node> {
        self.files.iter().flat_map(|file| &file.unit.nodes)
    }

    pub(crate) fn node(&self, name: &str) -> Result<&Node, Diagnostic> {
        self.nodes().find(|node| node.name.text == name).ok_or_else(|| {
            let remedy = suggest(name, self.nodes().map(|node| &*node.name.text), "name one that the program has");
            Diagnostic::new(Code::BadRequest, format!("there is no node `{name}`; {remedy}"))
        })
    }

    /// The one that is asked for, marked, called `main`, or last.
    pub(crate) fn main_node(&self, asked: Option<&str>) -> Result<&Node, Diagnostic> {
        if let Some(name) = asked {
            return self.node(name);
        }
        let own = &self.files[0].unit.nodes;
        let mut marked = own.iter().filter(|node| !node.marks.is_empty());
        match (marked.next(), marked.next()) {
            (Some(only), None) => Ok(only),
            (_, Some(second)) => {
                let message = "a second node is marked as the main one; choose with `node` or `--node`".into();
                Err(self.diagnose(Problem { code: Code::BadRequest, span: second.marks[0], message }))
            }
            _ => Ok(self.nodes().find(|node| node.name.text == "main").unwrap_or(&own[own.len() - 1])),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Global<'a> {
    Constant(&'a Constant),
    /// With the name of its enumeration and its position in that.
    Enumerated(&'a Name, usize),
}

/// What the files declare, by name.
#[derive(Default)]
pub(crate) struct Names<'a> {
    pub nodes: FxHashMap<&'a str, &'a Node>,
    pub types: FxHashMap<&'a str, &'a Definition>,
    pub values: FxHashMap<&'a str, Global<'a>>,
}

pub(crate) fn declare<'a, T>(known: &mut FxHashMap<&'a str, T>, name: &'a Name, meaning: T) -> Result<()> {
    match known.insert(&name.text, meaning) {
        None => Ok(()),
        Some(_) => fail(Code::InvalidStructure, name.span, format!("`{}` is declared twice; rename one", name.text)),
    }
}

impl<'a> Names<'a> {
    pub(crate) fn of(program: &'a Program) -> Result<Self, Diagnostic> {
        let mut names = Names::default();
        // Included files come first, so that a clash shows in the user's own.
        let added = program.files.iter().rev().try_for_each(|file| names.add(&file.unit));
        added.map(|()| names).map_err(|problem| program.diagnose(problem))
    }

    fn add(&mut self, unit: &'a Unit) -> Result<()> {
        for (name, definition) in &unit.types {
            declare(&mut self.types, name, definition)?;
            let Definition::Enumeration(values) = definition else { continue };
            for (position, value) in values.iter().enumerate() {
                declare(&mut self.values, value, Global::Enumerated(name, position))?;
            }
        }
        unit.constants.iter().try_for_each(|one| declare(&mut self.values, &one.name, Global::Constant(one)))?;
        unit.nodes.iter().try_for_each(|node| declare(&mut self.nodes, &node.name, node))
    }

    /// `first`, and then the nodes that it calls at any depth.
    pub(crate) fn called_from(&self, first: &'a Node) -> Vec<&'a Node> {
        let (mut found, mut seen, mut position) = (vec![first], FxHashSet::from_iter([first.span]), 0);
        while let Some(&node) = found.get(position) {
            for statement in &node.statements {
                statement.value.walk(&mut |expr| {
                    if let Kind::Call(name) = &expr.kind {
                        found.extend(self.nodes.get(&*name.text).filter(|callee| seen.insert(callee.span)));
                    }
                });
            }
            position += 1;
        }
        found
    }
}
