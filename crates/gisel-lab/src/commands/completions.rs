//! `gisel-lab completions`: prints the script with which a shell completes commands and flags.

use clap_complete::{Generator, Shell};
use gisel_files::{Result, output};

const EXAMPLES: &str = "\
Examples:
  gisel-lab completions bash > ~/.local/share/bash-completion/completions/gisel-lab
  gisel-lab completions zsh > ~/.zfunc/_gisel-lab
  gisel-lab completions fish > ~/.config/fish/completions/gisel-lab.fish";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub(crate) fn run(args: &Args, mut lab: clap::Command) -> Result<()> {
    lab.set_bin_name(lab.get_name().to_owned());
    lab.build();
    output::write_to("-".as_ref(), |out| args.shell.try_generate(&lab, out))
}
