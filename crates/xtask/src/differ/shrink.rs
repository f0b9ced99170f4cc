//! Makes a small file of a disagreement, with the lab's reducer. LLVM judges each candidate.

use anyhow::Result;
use gisel_experiment::llc::target_of;
use gisel_lab::{MirFile, reduce};
use gisel_llvm::stub;

use super::judge::{Finding, Judge};
use super::source::Sample;

/// A small file that shows `finding`, and the evidence.
pub fn shrink(judge: &Judge, sample: &Sample, finding: &Finding) -> Result<(String, String)> {
    // The triple must outlive the IR module.
    let mut job = sample.job.clone();
    if !job.flags.iter().any(|flag| flag.contains("-mtriple")) {
        job.flags.push(format!("-mtriple={}", sample.triple()));
    }
    let evidence = |mir: &str| judge.evidence(&job, mir, finding.kind);
    let alone = stub(&sample.mir, |name| name != finding.function);
    let alone: String = alone.split_inclusive('\n').filter(|it| !it.starts_with('#')).collect();
    if evidence(&alone)?.is_none() {
        let excuse = "It does not recur alone: it depends on addresses or on metadata numbers.";
        return Ok((alone, excuse.to_owned()));
    }
    let mut failure = None;
    let small = reduced(&alone, &job.flags, &finding.function, |mir| {
        evidence(mir).map_err(|error| failure = Some(error)).is_ok_and(|it| it.is_some())
    });
    failure.map_or(Ok(()), Err)?;
    // A fault in reading or printing does not survive the lab's own reading and printing.
    let mir = small.unwrap_or(alone);
    let shown = evidence(&mir)?.unwrap_or_else(|| "It comes and goes.".to_owned());
    Ok((mir, shown))
}

fn reduced(
    mir: &str,
    llc_flags: &[String],
    name: &str,
    holds: impl FnMut(&str) -> bool,
) -> Option<String> {
    let file = MirFile::read(mir, &target_of(llc_flags).ok()?).ok()?;
    let entry = file.functions().iter().find(|entry| entry.name() == name)?;
    reduce::text(&file, entry, &file.parse(entry).ok()?, holds)
}

#[cfg(test)]
mod tests {
    use gisel_llvm::functions;
    use gisel_synth::functions::{FunctionStream, Profile};

    use super::*;

    #[test]
    fn only_what_the_fault_needs_is_left() {
        let mut stream = FunctionStream::new(Profile::O2, 1);
        (stream.size, stream.debug_percent) = (Some(200), 100);
        let holds = |mir: &str| {
            functions(mir).iter().any(|it| it.name == "f1" && it.body.contains("G_PTR_ADD"))
        };
        let small = reduced(&stream.module(0..3), &[], "f1", holds).unwrap();
        let [function] = &functions(&small)[..] else { panic!("{small}") };
        assert!(function.body.matches(" = ").count() <= 3, "{small}");
        assert!(holds(&small) && !small.contains("debug-location"), "{small}");
    }
}
