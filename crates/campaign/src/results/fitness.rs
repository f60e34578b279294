//! `fitness.csv`: a row for each run and requirement.

use std::io::{self, Write};

use crate::spreadsheet::protect;
use crate::{Mutant, Reading, Requirements, number};

pub struct FitnessWriter<W>(W);

impl<W: Write> FitnessWriter<W> {
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all(b"model,generator,id,mutant,test,requirement,fitness,holds\n").map(|()| FitnessWriter(out))
    }

    /// Writes the runs of mutants, or with `None` of the original, by test. A failed run has no readings.
    pub fn write<'a>(
        &mut self,
        model: &str,
        tests: &[String],
        requirements: &Requirements,
        runs: impl Iterator<Item = (Option<&'a Mutant>, &'a Vec<Vec<Reading>>)>,
    ) -> io::Result<()> {
        // Quoting takes most of the time, unless it is done once for each text.
        let tests = tests.iter().map(|test| cells(&[test])).collect::<io::Result<Vec<_>>>()?;
        let requirements = requirements.names().map(|name| cells(&[name])).collect::<io::Result<Vec<_>>>()?;
        let mut rows = String::new();
        for (mutant, by_test) in runs.filter(|_| !requirements.is_empty()) {
            let [generator, id, name] = mutant.map_or(["", "", "original"], |m| [&m.generator, &m.id, &m.name]);
            let mutant = cells(&[model, generator, id, name])?;
            for (test, readings) in tests.iter().zip(by_test) {
                rows.clear();
                for (requirement, reading) in requirements.iter().zip(readings) {
                    rows.extend([&mutant, test, requirement].map(String::as_str));
                    // Adding 0 turns -0 into 0.
                    number::append(&mut rows, reading.fitness + 0.0);
                    rows.push_str(if reading.holds { ",1\n" } else { ",0\n" });
                }
                self.0.write_all(rows.as_bytes())?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Each with the comma after it.
fn cells(texts: &[&str]) -> io::Result<String> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    for text in texts.iter().chain(&[""]) {
        writer.write_field(protect(text).as_bytes())?;
    }
    String::from_utf8(writer.into_inner().map_err(|error| error.into_error())?).map_err(io::Error::other)
}
