//! `warpdesk triangles`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::Status;
use super::common::{Common, Outcome, Run, loaded, refuse_shared_outputs};
use super::reading::Reading;
use super::terminal::{print, write_to};
use crate::detect::GraphFormat;
use crate::error::Result;
use crate::input::Text;
use crate::job::Job;
use crate::workloads::triangles::{
    self, Cohesion, Counts, Edges, Graph, PerEdge, ReadOptions, SavedAs, Wanted,
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  warpdesk triangles graph.mtx
  warpdesk triangles --per-vertex clustering.csv edges.txt.gz
  warpdesk triangles --decompose --per-edge edges.csv graph.mtx
  warpdesk triangles --truss 10 --save dense.graphml graph.mtx")]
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
    /// Find each vertex's core number and each edge's truss number
    #[arg(long)]
    decompose: bool,
    /// Keep only the K-core, in which each vertex has K neighbours or more
    #[arg(long, value_name = "K", conflicts_with = "truss")]
    core: Option<u32>,
    /// Keep only the K-truss, in which each edge is in K - 2 triangles or more
    #[arg(long, value_name = "K")]
    truss: Option<u32>,
    /// Write vertex,degree,triangles,clustering as CSV
    #[arg(long, value_name = "FILE")]
    per_vertex: Option<PathBuf>,
    /// Write source,target,triangles as CSV
    #[arg(long, value_name = "FILE")]
    per_edge: Option<PathBuf>,
    /// Write the corners a,b,c of every triangle as CSV
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    /// Write the graph as .csv or .graphml
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

impl Arguments {
    fn outputs(&self) -> Vec<&Path> {
        let all = [&self.per_vertex, &self.per_edge, &self.list, &self.save];
        all.into_iter().filter_map(Option::as_deref).collect()
    }

    /// Refuses before the graph is read what would otherwise fail, or lose a table, at the end.
    fn check_outputs(&self) -> Result<()> {
        self.save.as_deref().map(SavedAs::of).transpose()?;
        refuse_shared_outputs(&self.outputs())
    }

    fn dense_part(&self) -> Option<(Cohesion, u32)> {
        self.core.map(|k| (Cohesion::Core, k)).or(self.truss.map(|k| (Cohesion::Truss, k)))
    }
}

/// The counts, and the triangles on each edge if an option needs them.
fn find(arguments: &Arguments, edges: &Arc<Edges>, run: &Run) -> Result<(Counts, Option<PerEdge>)> {
    let per_vertex = arguments.per_vertex.is_some();
    if !arguments.decompose && arguments.per_edge.is_none() {
        return Ok((triangles::run(run.engine, edges, per_vertex, run.job)?, None));
    }
    let wanted = Wanted { per_vertex, decomposition: arguments.decompose };
    let mut found = PerEdge::find(run.engine, edges, wanted, run.job)?;
    edges.note_ignored(found.counts.self_loops, found.counts.edges, run.job);
    Ok((std::mem::take(&mut found.counts), Some(found)))
}

/// Writes `--per-edge`, `--list` and `--save`.
fn write_edges(
    arguments: &Arguments,
    edges: &Arc<Edges>,
    found: Option<PerEdge>,
    job: &Job,
) -> Result<()> {
    if let Some((path, found)) = arguments.per_edge.as_ref().zip(found.as_ref()) {
        let mut columns = vec![("triangles", &found.triangles[..])];
        columns.extend(found.decomposition.iter().map(|it| ("truss", &it.trusses[..])));
        write_to(Some(path), |out| found.edges.write_edges(&columns, out, job))?;
    }
    if arguments.list.is_none() && arguments.save.is_none() {
        return Ok(());
    }
    let graph = found.map_or_else(|| Graph::of(edges, job), |it| Graph::linking(it.edges, job))?;
    if let Some(path) = &arguments.list {
        if job.report().gpu.is_some() {
            job.note("the triangles were counted on the GPU, and listed on the CPU");
        }
        write_to(Some(path), |out| graph.write_triangles(out, job))?;
    }
    if let Some(path) = &arguments.save {
        write_to(Some(path), |out| graph.save(SavedAs::of(path)?, &[], out, job))?;
    }
    Ok(())
}

/// Writes the files that are asked for, and returns the summary's `result`.
fn answer(arguments: &Arguments, whole: &Arc<Edges>, run: &Run) -> Result<Value> {
    let (job, part) = (run.job, arguments.dense_part());
    let edges = match part {
        Some(part) => triangles::dense_part(run.engine, whole, part, job)?,
        None => whole.clone(),
    };
    let is_on_gpu = || job.report().gpu.is_some();
    let part_of_cpu = part.filter(|_| !is_on_gpu());
    let (counts, found) = find(arguments, &edges, run)?;
    if let Some((cohesion, k)) = part_of_cpu.filter(|_| is_on_gpu()) {
        job.note(format!(
            "the {} was found on the CPU, and counted on the GPU",
            cohesion.name_at(k)
        ));
    }
    let mut result = json!({
        "triangles": counts.triangles,
        "vertices": counts.vertices,
        "edges": counts.edges,
        "transitivity": counts.transitivity(),
    });
    let decomposition = found.as_ref().and_then(|found| found.decomposition.as_ref());
    if let Some(decomposition) = decomposition {
        result["max_core"] = decomposition.greatest(Cohesion::Core).into();
        result["max_truss"] = decomposition.greatest(Cohesion::Truss).into();
    }
    if let Some(per_vertex) = counts.per_vertex.as_ref().filter(|_| run.is_last) {
        let cores = decomposition.map(|it| &it.cores[..]);
        write_to(arguments.per_vertex.as_deref(), |out| {
            per_vertex.write_csv(&edges, cores, out, job)
        })?;
        result["mean_clustering"] = per_vertex.mean_clustering(1).into();
    }
    if run.is_last {
        write_edges(arguments, &edges, found, job)?;
    }
    Ok(result)
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    arguments.check_outputs()?;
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
        let result = answer(arguments, edges, run)?;
        let table_is_on_stdout = arguments.outputs().contains(&Path::new("-"));
        if run.is_last && !arguments.common.json && !table_is_on_stdout {
            if arguments.count {
                print(&result["triangles"])?;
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
