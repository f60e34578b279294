//! A program as text: for a file of its own, and for the report.

use mutagrid_formalism::drawing::{Drawing, Outline, Place, Shape, Sheet};

use crate::problem::Span;
use crate::program::Program;
use crate::syntax::Role;

/// One file that needs no other. What it includes comes first, so the last node stays the last.
pub(crate) fn whole(program: &Program) -> String {
    let mut text = String::new();
    for (position, file) in program.files.iter().enumerate().rev() {
        let marks = file.unit.nodes.iter().flat_map(|node| &node.marks).filter(|_| position > 0);
        let mut dropped: Vec<Span> =
            file.unit.includes.iter().map(|include| &include.span).chain(marks).copied().collect();
        dropped.sort();
        let mut from = 0;
        for span in dropped {
            text += &file.text[from..span.start];
            from = span.end;
        }
        text += &file.text[from..];
        text.extend((position > 0).then_some('\n'));
    }
    text
}

pub(crate) fn drawing(program: &Program) -> Drawing {
    let mut shapes = Vec::new();
    let mut add = |text: &str, location: Option<String>| {
        let (name, text) = (location.clone().unwrap_or_default(), text.replace("\r\n", "\n").replace('\r', "\n"));
        let place = location.map(|location| Place { location, part: String::new() });
        shapes.push(Shape { name, place, text, outline: Outline::Passage, ..Shape::default() });
    };
    for (position, file) in program.files.iter().enumerate().filter(|(_, file)| !file.is_library()) {
        if position > 0 {
            add(&format!("\n-- {}\n\n", file.name), None);
        }
        let mut from = 0;
        for node in &file.unit.nodes {
            for statement in node.statements.iter().filter(|statement| !matches!(statement.role, Role::Property(_))) {
                add(&file.text[from..statement.span.start], None);
                add(program.text(statement.span), Some(node.location(statement)));
                from = statement.span.end;
            }
        }
        add(&file.text[from..], None);
    }
    Drawing { sheets: vec![Sheet { shapes, ..Sheet::default() }] }
}
