//! The extend task: run the original on the tests that have joined its suite.

use std::io;

use mutagrid_campaign::{Reading, Suite};
use mutagrid_engine::{Tolerance, compare};
use mutagrid_proto::payload::Extension;
use mutagrid_proto::{Blobs, Shard, required};

use crate::prepare::{traces, violations};
use crate::reuse::test_key;
use crate::subject::Bench;

pub(crate) fn run(bench: &Bench, shard: &Shard, blobs: &dyn Blobs) -> io::Result<Extension> {
    let (Bench { original, program, .. }, tests) = (bench, bench.tests_of(shard)?);
    let all = blobs.get_json::<Suite>(required(&shard.suite)?)?.names();
    let names = Vec::from_iter(shard.tests.iter().map(|&test| all[test as usize].clone()));
    let outcomes = compare(program, &[], &tests, Tolerance::default(), original.engine).original;
    let readings = Vec::from_iter(outcomes.iter().map(Reading::all));
    let violated = violations(original, &names, &readings).into_iter();
    let mut warnings = violated.map(|violation| format!("among the new tests, {violation}")).collect();
    let traces = traces(tests.iter().map(|test| (program, test)), original.engine, &names, &mut warnings, blobs)?;
    Ok(Extension { readings, traces, keys: tests.iter().map(test_key).collect(), warnings })
}
