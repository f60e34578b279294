//! Traces as CSV.

use std::io::{self, Write};
use std::iter;
use std::ops::ControlFlow;

use mutagrid_campaign::append_number;
use mutagrid_engine::Program;

/// Writes `time` and the observed columns. After an error it writes nothing more, and `finish` gives that error.
pub struct TraceWriter<W> {
    out: W,
    line: String,
    state: io::Result<()>,
}

impl<W: Write> TraceWriter<W> {
    pub fn new(mut out: W, program: &Program) -> Self {
        let state = write_header(&mut out, program.observed().map(|column| column.name.as_str()));
        TraceWriter { out, line: String::new(), state }
    }

    /// Breaks once there is no use in going on.
    pub fn row(&mut self, time: f64, values: &[f64]) -> ControlFlow<()> {
        if self.state.is_ok() {
            self.line.clear();
            append_row(&mut self.line, time, values);
            self.state = self.out.write_all(self.line.as_bytes());
        }
        if self.state.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.state.and_then(|()| self.out.flush())
    }
}

fn write_header<'a>(out: &mut impl Write, names: impl Iterator<Item = &'a str>) -> io::Result<()> {
    // Scripts find a column by its block's name, so only a name that a spreadsheet could execute is changed.
    let is_call = |name: &str| name.starts_with(['=', '+', '-', '@']) && name.contains(['(', '|']);
    let cells =
        iter::once("time").chain(names).map(|name| if is_call(name) { format!("'{name}") } else { name.into() });
    let mut header = csv::Writer::from_writer(Vec::new());
    header.write_record(cells)?;
    out.write_all(&header.into_inner().map_err(|error| error.into_error())?)
}

fn append_row(text: &mut String, time: f64, values: &[f64]) {
    append_number(text, time);
    for &value in values {
        text.push(',');
        append_number(text, value);
    }
    text.push('\n');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let mut header = Vec::new();
        write_header(&mut header, ["-x", "a,b", "=SUM(A1)"].into_iter()).unwrap();
        assert_eq!(String::from_utf8(header).unwrap(), "time,-x,\"a,b\",'=SUM(A1)\n");
    }

    #[test]
    fn numbers_are_short_and_exact() {
        let mut row = String::new();
        append_row(&mut row, 0.0, &[1.0, -0.0, 0.1 + 0.2, 1e300, 5e-324, f64::NEG_INFINITY, f64::NAN]);
        assert_eq!(row, "0,1,-0,0.30000000000000004,1e300,5e-324,-inf,NaN\n");
    }
}
