//! The flags that ask for a synthetic stream of queries.

use clap::ValueEnum;
use gisel_files::{Error, Result};
use gisel_synth::queries::Knobs;

use super::input::Input;

#[derive(clap::Args)]
#[command(next_help_heading = "Options for a synthetic stream")]
pub(super) struct StreamFlags {
    /// Replay a stream shaped like CTMark at this level; the options below change the shape
    #[arg(long, value_enum, value_name = "PROFILE")]
    synth: Option<Profile>,

    /// Translation units
    #[arg(long, value_name = "N", requires = "synth")]
    units: Option<u32>,

    /// Functions in each unit
    #[arg(long, value_name = "N", requires = "synth")]
    functions: Option<u32>,

    /// Distinct attribute sets in each unit
    #[arg(long, value_name = "N", requires = "synth")]
    sets: Option<u16>,

    /// Distinct subtargets in each unit
    #[arg(long, value_name = "N", requires = "synth")]
    subtargets: Option<u16>,

    /// The mean number of queries in a row with the same set
    #[arg(long, value_name = "N", requires = "synth")]
    run_length: Option<f64>,

    /// Chooses among the streams of one shape [default: 0]
    #[arg(long, value_name = "N", requires = "synth")]
    seed: Option<u64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Profile {
    O0,
    O3,
}

impl StreamFlags {
    /// The stream, if one was asked for.
    pub(super) fn generate(&self, queries_per_function: Option<u32>) -> Result<Option<Input>> {
        let (name, mut knobs) = match self.synth {
            Some(Profile::O0) => ("synth-o0", Knobs::O0),
            Some(Profile::O3) => ("synth-o3", Knobs::O3),
            None => return Ok(None),
        };
        knobs.units = self.units.unwrap_or(knobs.units);
        knobs.functions = self.functions.unwrap_or(knobs.functions);
        knobs.queries_per_function = queries_per_function.unwrap_or(knobs.queries_per_function);
        knobs.sets = self.sets.unwrap_or(knobs.sets);
        knobs.subtargets = self.subtargets.unwrap_or(knobs.subtargets);
        knobs.run_length = self.run_length.unwrap_or(knobs.run_length);
        let units = knobs.generate(self.seed.unwrap_or(0));
        let units = units.map_err(|error| Error::Usage(format!("{error}: {knobs:?}")))?;
        Ok(Some(Input { name: name.into(), units, is_modelled: true, warnings: Vec::new() }))
    }
}
