//! `warpdesk devices`

use serde_json::json;

use super::Status;
use super::terminal::print;
use crate::engine::{Engine, EngineOptions};
use crate::error::Result;
use crate::job::Job;
use crate::{format, gpu};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  warpdesk devices --measure")]
pub struct Arguments {
    /// Also measure the GPU's read, copy and upload rates
    #[arg(long)]
    measure: bool,
    /// Print one object in place of the list
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let (engine, job) = (Engine::new(EngineOptions::default())?, Job::default());
    let (cards, gpu) = (gpu::cards().unwrap_or_default(), engine.gpu(&job));
    let measured = gpu.ok().filter(|_| arguments.measure);
    let limits = measured.map(|gpu| gpu.run(&job, |queue| queue.measure_limits())).transpose()?;
    if arguments.json {
        let describe = |card: &gpu::Card| {
            json!({
                "name": card.name,
                "memory": card.memory,
                "unusable": card.obstacle(),
            })
        };
        let gpus: Vec<_> = cards.iter().map(describe).collect();
        print(json!({
            "gpus": gpus,
            "no_gpu": gpu.err(),
            "limits": limits,
            "cpu_threads": engine.threads(),
        }))?;
        return Ok(Status::Done);
    }
    for card in &cards {
        let ((major, minor), memory) = (card.capability, format::bytes(card.memory));
        print(format_args!(
            "GPU {}: {}, {memory}, compute capability {major}.{minor}",
            card.ordinal, card.name
        ))?;
    }
    if let Err(reason) = gpu {
        print(format_args!("No GPU can be used: {reason}"))?;
    }
    if let Some(limits) = limits {
        print(format_args!(
            "Reads {:.0} GB/s, copies {:.0} GB/s, uploads {:.1} GB/s",
            limits.read, limits.copy, limits.link
        ))?;
    }
    print(format_args!("CPU: {}", format::counted(engine.threads(), "thread")))
        .map(|()| Status::Done)
}
