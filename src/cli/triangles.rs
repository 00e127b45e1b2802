//! `warpdesk triangles`

use std::path::PathBuf;

use serde_json::json;

use super::Status;
use super::common::{Common, Outcome, loaded};
use super::reading::Reading;
use super::terminal::{print, write_to};
use crate::detect::GraphFormat;
use crate::error::Result;
use crate::input::Text;
use crate::workloads::triangles::{self, ReadOptions};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  warpdesk triangles graph.mtx
  warpdesk triangles --per-vertex clustering.csv edges.txt.gz")]
pub struct Arguments {
    /// The graph, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Leave out entries whose value is 0
    #[arg(long)]
    drop_zeros: bool,
    /// The file's format, if it does not show it
    #[arg(long, value_enum)]
    format: Option<GraphFormat>,
    /// The two columns of an edge list's vertices, by header or counted from 1
    #[arg(long, value_name = "A,B")]
    columns: Option<String>,
    #[command(flatten)]
    reading: Reading,
    /// Print the count alone
    #[arg(short, long)]
    count: bool,
    /// Write vertex,degree,triangles,clustering as CSV
    #[arg(long, value_name = "FILE")]
    per_vertex: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let options = ReadOptions {
        drop_zeros: arguments.drop_zeros,
        format: arguments.format,
        column: arguments.columns.clone(),
        ..arguments.reading.options()
    };
    let mut input = None;
    arguments.common.execute("triangles", |run| {
        let job = run.job;
        let (edges, input_bytes) = loaded(&mut input, || {
            let _kernels = triangles::prepare(run.engine);
            let text = Text::open(&arguments.file, job)?;
            let edges = triangles::read(&text, &options, job)?;
            job.note(format!("{}: {}", edges.name, edges.description));
            Ok((edges, text.range.len()))
        })?;
        let counts = triangles::run(run.engine, edges, arguments.per_vertex.is_some(), job)?;
        let mut result = json!({
            "triangles": counts.triangles,
            "vertices": counts.vertices,
            "edges": counts.edges,
            "transitivity": counts.transitivity(),
        });
        if let Some(per_vertex) = counts.per_vertex.as_ref().filter(|_| run.is_last) {
            write_to(arguments.per_vertex.as_deref(), |out| per_vertex.write_csv(edges, out, job))?;
            result["mean_clustering"] = per_vertex.mean_clustering(1).into();
        }
        let table_is_on_stdout = arguments.per_vertex.as_ref().is_some_and(|path| path == "-");
        if run.is_last && !arguments.common.json && !table_is_on_stdout {
            if arguments.count {
                print(counts.triangles)?;
            } else {
                for (name, value) in result.as_object().into_iter().flatten() {
                    print(format_args!(
                        "{name:<16}{}",
                        if value.is_null() { "undefined".to_owned() } else { value.to_string() }
                    ))?;
                }
            }
        }
        Ok(Outcome { result, input_bytes: *input_bytes })
    })?;
    Ok(Status::Done)
}
