//! The command line: a thin face on the workloads.

mod common;
mod devices;
mod grep;
mod hamming;
mod hints;
mod histogram;
mod reading;
mod shift;
mod terminal;
mod timings;
mod triangles;

use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Done = 0,
    NothingSelected = 1,
    Failed = 2,
}

/// Ask questions of very large files, on the GPU or on all CPU cores.
///
/// Without a command, opens the window with each FILE in the tab that suits it.
#[derive(Parser)]
#[command(
    name = "warpdesk",
    version,
    args_conflicts_with_subcommands = true,
    after_help = "\
Examples:
  warpdesk server.log
  warpdesk grep -n 'ERROR|timeout' server.log
  warpdesk triangles graph.mtx"
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the lines that match a pattern
    Grep(Box<grep::Arguments>),
    /// Count bytes or characters
    Histogram(histogram::Arguments),
    /// Apply, undo or crack a shift cipher
    Shift(shift::Arguments),
    /// List the pairs of codes at a Hamming distance
    Hamming(hamming::Arguments),
    /// Count the triangles of a graph
    Triangles(triangles::Arguments),
    /// List the GPUs and the CPU, or say why no GPU can be used
    Devices(devices::Arguments),
    /// Print completions for a shell
    #[command(
        after_help = "Example:\n  warpdesk completions bash > ~/.local/share/bash-completion/completions/warpdesk"
    )]
    Completions { shell: clap_complete::Shell },
}

impl Arguments {
    /// Exits with a message if they are wrong.
    pub fn of_process() -> Self {
        let mut words = Vec::from_iter(std::env::args_os());
        if words.get(1).is_some_and(|command| command == "grep") {
            let grep = <grep::Arguments as clap::Args>::augment_args(clap::Command::new("grep"));
            let spelled = grep::spelled_out(words.drain(2..), &grep);
            words.extend(spelled);
        }
        Self::parse_from(words)
    }
}

pub fn run(command: Command) -> Status {
    let outcome = match command {
        Command::Grep(arguments) => grep::run(&arguments),
        Command::Histogram(arguments) => histogram::run(&arguments),
        Command::Shift(arguments) => shift::run(&arguments),
        Command::Hamming(arguments) => hamming::run(&arguments),
        Command::Triangles(arguments) => triangles::run(&arguments),
        Command::Devices(arguments) => devices::run(&arguments),
        Command::Completions { shell } => print_completions(shell),
    };
    outcome.unwrap_or_else(|error| if error.is_closed_pipe() { Status::Done } else { fail(&error) })
}

pub fn fail(error: &Error) -> Status {
    terminal::tell(format_args!("warpdesk: {}", hints::worded_error(error)));
    Status::Failed
}

fn print_completions(shell: clap_complete::Shell) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "warpdesk", &mut script);
    terminal::print(String::from_utf8_lossy(&script).trim_end()).map(|()| Status::Done)
}
