//! mutagrid's half of `checks/speed/judging.py`. Writes a campaign's programs as C with their tests, and prints what
//! `checks/speed/baseline.c` has to print for them: the kills, and the CPU nanoseconds that judging took.

mod workload;

use std::fs;
use std::path::Path;

use mutagrid_campaign::{Criterion, Kills};
use mutagrid_engine::{AsC, Engine, Program, Stimulus, Tolerance, compare};
use workload::{Result, Workload};

/// The kernel counts a thread's time in ticks, so a short judgement is repeated for this long.
const LEAST_NANOSECONDS: u64 = 300_000_000;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<()> {
    let [campaign, folder] = &workload::arguments()[..] else {
        eprintln!("run checks/speed/judging.py");
        return Ok(());
    };
    let workload = workload::load(campaign)?;
    let Workload { original, mutants, tests } = &workload;
    let (mutants, start, mut runs) = (Vec::from_iter(mutants), cpu_nanoseconds()?, 0);
    let (comparison, spent) = loop {
        let comparison = compare(original, &mutants, tests, Tolerance::default(), Engine::Fast);
        runs += 1;
        match cpu_nanoseconds()? - start {
            spent @ LEAST_NANOSECONDS.. => break (comparison, spent),
            _ => continue,
        }
    };
    for verdicts in &comparison.mutants {
        let Kills { killed_by, errored } = Kills::of(&comparison.original, verdicts, Tolerance::default());
        let mut letters = vec![b'a'; tests.len()];
        for (bit, killers) in Criterion::ALL.iter().map(|&one| &killed_by[one]).chain([&errored]).enumerate() {
            killers.iter().for_each(|&test| letters[test] += 1 << bit);
        }
        println!("{}", String::from_utf8(letters)?);
    }
    println!("{} {}", spent / runs, (original.clock().last + 1) * tests.len() as u64);
    let results = comparison.original.iter().flatten().map(Vec::len).max().unwrap_or(0);
    write(&workload, results, Path::new(folder))
}

fn cpu_nanoseconds() -> Result<u64> {
    Ok(fs::read_to_string("/proc/thread-self/schedstat")?.split(' ').next().unwrap_or_default().parse()?)
}

fn write(Workload { original, mutants, tests }: &Workload, results: usize, folder: &Path) -> Result<()> {
    let all = Vec::<&Program>::from_iter([original].into_iter().chain(mutants));
    let names = Vec::from_iter((0..all.len()).map(|number| format!("program{number}")));
    for (number, (program, name)) in all.into_iter().zip(&names).enumerate() {
        let text = AsC { name, program, original: (number > 0).then_some(original) };
        fs::write(folder.join(name).with_extension("c"), text.to_string())?;
    }
    let (count, names) = (names.len(), names.join(", "));
    let table =
        format!("program {names};\nprogram *const programs[] = {{{names}}};\nconst long program_count = {count};\n");
    fs::write(folder.join("table.c"), format!("struct run;\ntypedef void program(struct run *);\n{table}"))?;

    let trace = original.clock().samples() as usize * original.observed().count();
    let mut numbers = vec![tests.len() as f64, trace as f64, results as f64];
    for part in tests.iter().flat_map(|Stimulus { times, rows, parameters }| [times, rows, parameters]) {
        numbers.extend([part.len() as f64].iter().chain(part));
    }
    Ok(fs::write(folder.join("tests"), Vec::from_iter(numbers.into_iter().flat_map(f64::to_ne_bytes)))?)
}
