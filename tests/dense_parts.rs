//! Triangles on each edge, cores, trusses, and the files that they are saved in.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use warpdesk::unstable::triangles::{self, Cohesion, Edges, Graph, PerEdge, Wanted};
use warpdesk::unstable::{Device, Error, Job, Report};

use crate::support::{Folder, Rig, lines, reference, seeds};
use crate::triangles::{count, read_list};

type EdgeSet = BTreeSet<[u32; 2]>;

/// A clique of four, a triangle on one of its edges, and a tail.
pub const KITE: &str = "a b / a c / a d / b c / b d / c d / c e / d e / e f";

const ALL: Wanted = Wanted { per_vertex: true, decomposition: true };

fn edges_of(entries: impl IntoIterator<Item = [u32; 2]>) -> Arc<Edges> {
    read_list(&String::from_iter(entries.into_iter().map(|[a, b]| format!("{a} {b}\n"))))
}

fn clique(vertices: std::ops::Range<u32>) -> impl Iterator<Item = [u32; 2]> {
    vertices.clone().flat_map(move |a| (vertices.start..a).map(move |b| [a, b]))
}

/// Each vertex is joined to those that are one of the `steps` further on.
fn strip(len: u32, steps: &[u32]) -> impl Iterator<Item = [u32; 2]> {
    (0..len).flat_map(move |at| steps.iter().map(move |step| [at, at + step]))
}

fn decompose(rig: &Rig, edges: &Arc<Edges>) -> PerEdge {
    rig.run(|engine, job| PerEdge::find(engine, edges, ALL, job))
}

fn greatest(found: &PerEdge) -> [u32; 2] {
    let numbers = found.decomposition.as_ref().unwrap();
    [Cohesion::Core, Cohesion::Truss].map(|cohesion| numbers.greatest(cohesion))
}

/// Also gives the job's report.
#[track_caller]
fn assert_cpus_answer(rig: &Rig, edges: &Arc<Edges>) -> Report {
    let find = |engine: &_, job: &Job| Ok((PerEdge::find(engine, edges, ALL, job)?, job.report()));
    let (found, report) = rig.try_run(find).unwrap();
    let expected = decompose(&Rig::new(Device::Cpu, None), edges);
    assert!(found.counts == expected.counts && found.edges.ends == expected.edges.ends);
    assert!(found.triangles == expected.triangles);
    assert!(found.decomposition == expected.decomposition);
    report
}

fn neighbours(edges: &EdgeSet) -> BTreeMap<u32, BTreeSet<u32>> {
    let mut all = BTreeMap::<_, BTreeSet<_>>::new();
    for (from, to) in edges.iter().flat_map(|&[a, b]| [(a, b), (b, a)]) {
        all.entry(from).or_default().insert(to);
    }
    all
}

/// Drops whatever breaks the definition, until nothing does.
fn by_definition(mut edges: EdgeSet, cohesion: Cohesion, k: u32) -> EdgeSet {
    loop {
        let (around, before) = (neighbours(&edges), edges.len());
        edges.retain(|[a, b]| match cohesion {
            Cohesion::Core => around[a].len().min(around[b].len()) >= k as usize,
            Cohesion::Truss => around[a].intersection(&around[b]).count() + 2 >= k as usize,
        });
        if edges.len() == before {
            return edges;
        }
    }
}

fn skewed(random: &mut fastrand::Rng, vertices: u32, len: u32, skew: i32) -> Arc<Edges> {
    let mut end = || (random.f64().powi(skew) * f64::from(vertices)) as u32;
    edges_of((0..len).map(|_| [end(), end()]))
}

fn random_graph(seed: u64) -> Arc<Edges> {
    let random = &mut fastrand::Rng::with_seed(seed);
    let vertices = random.u32(3..if seed % 10 == 9 { 90 } else { 30 });
    let (len, skew) = (random.u32(3..=vertices * vertices / 2), random.i32(1..4));
    skewed(random, vertices, len, skew)
}

fn check_by_definition(rig: &Rig, seed: u64) {
    let (source, job) = (random_graph(seed), &Job::default());
    let found = decompose(rig, &source);
    assert_eq!(found.counts, count(rig, &source), "seed {seed}");
    let (graph, numbers) =
        (Graph::linking(found.edges, job).unwrap(), found.decomposition.unwrap());
    assert_eq!(graph.ends, Graph::of(&source, job).unwrap().ends, "seed {seed}");
    let all = EdgeSet::from_iter(graph.ends.iter().copied());
    let around = neighbours(&all);
    for (edge, triangles) in found.triangles.into_iter().enumerate() {
        let [a, b] = graph.ends[edge];
        let common = Vec::from_iter(around[&a].intersection(&around[&b]).copied());
        assert_eq!(triangles as usize, common.len(), "seed {seed}");
        assert_eq!(graph.common_neighbours(edge as u32), common, "seed {seed}");
    }
    for cohesion in [Cohesion::Core, Cohesion::Truss] {
        let (mut expected, layers) = (all.clone(), numbers.layers(&graph, cohesion, job).unwrap());
        for k in 0..=numbers.greatest(cohesion) + 1 {
            expected = by_definition(expected, cohesion, k);
            let kept = (0..all.len()).filter(|&edge| numbers.level(&graph, cohesion, edge) >= k);
            assert_eq!(
                EdgeSet::from_iter(kept.map(|edge| graph.ends[edge])),
                expected,
                "seed {seed}"
            );
            let mut pieces = reference::groups(expected.iter().map(|&[a, b]| (a, b)));
            pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
            let found = layers.iter().find(|layer| layer.k >= k).map_or(&[][..], |it| &it.pieces);
            assert!(
                found.iter().map(|it| it.vertices as usize).eq(pieces.iter().map(Vec::len)),
                "seed {seed}"
            );
            for piece in found {
                let members = pieces.iter().find(|members| members.contains(&piece.hub)).unwrap();
                let edges = expected.iter().filter(|ends| members.contains(&ends[0])).count();
                let walked = numbers.edges_of_piece(&graph, (cohesion, k), piece.hub, job).unwrap();
                assert_eq!([piece.edges as usize, walked.len()], [edges; 2], "seed {seed}");
            }
            let part =
                rig.run(|engine, job| triangles::dense_part(engine, &source, (cohesion, k), job));
            let part = Graph::of(&part, job).unwrap().edges;
            assert_eq!(EdgeSet::from_iter(part.ends), expected, "seed {seed}");
        }
    }
}

on_both_devices! {
    fn random_graphs_agree_with_peeling_by_the_definition(rig) {
        seeds(60).for_each(|seed| check_by_definition(rig, seed));
    }

    fn shapes_that_take_many_rounds_or_one_are_peeled(rig) {
        let greatest = |edges| greatest(&decompose(rig, &edges));
        let grid = |steps: &'static [[u32; 2]]| {
            let cells = (0..100).flat_map(|x| (0..100).map(move |y| [x, y]));
            let edges = cells.flat_map(|[x, y]| steps.iter().map(move |[dx, dy]| [x, y, x + dx, y + dy]));
            let inside = edges.filter(|ends| ends.iter().all(|&along| along < 100));
            edges_of(inside.map(|[x, y, to_x, to_y]| [100 * x + y, 100 * to_x + to_y]))
        };
        assert_eq!(greatest(edges_of(strip(20_000, &[1]))), [1, 2]);
        assert_eq!(greatest(edges_of(strip(5000, &[1, 2]))), [2, 3]);
        assert_eq!(greatest(grid(&[[0, 1], [1, 0]])), [2, 2]);
        assert_eq!(greatest(grid(&[[0, 1], [1, 0], [1, 1]])), [3, 3]);
        assert_eq!(greatest(edges_of(clique(0..200))), [199, 200]);
        assert_eq!([greatest(edges_of([])), greatest(edges_of([[7, 7]]))], [[0, 0]; 2]);
    }

    fn peeling_shows_its_progress_and_can_be_cancelled(rig) {
        let (edges, job) = (edges_of(strip(1_000_000, &[1])), Job::default());
        let engine = &rig.engine;
        std::thread::scope(|scope| {
            let peeling = scope.spawn(|| engine.install(|| triangles::dense_part(engine, &edges, (Cohesion::Core, 2), &job)));
            let is_midway = || job.current_phase() == Some("cores") && job.fraction_done().is_some_and(|done| done > 0.0);
            while !peeling.is_finished() && !is_midway() {
                std::thread::yield_now();
            }
            job.cancel();
            assert!(matches!(peeling.join().unwrap(), Err(Error::Cancelled)));
        });
    }
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_graphs_with_hubs_are_thinned_and_peeled_as_on_the_cpu() {
    let rig = Rig::new(Device::Gpu, None);
    for seed in seeds(12) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (vertices, len) = (random.u32(1000..5000), random.u32(40_000..80_000));
        let report = assert_cpus_answer(&rig, &skewed(random, vertices, len, 3));
        assert!(report.kernels.iter().any(|kernel| kernel.name == "thin_links"), "seed {seed}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_huge_vertices_and_rounds_are_peeled_in_parts() {
    let rig = Rig::new(Device::Gpu, None);
    let found = decompose(&rig, &edges_of(clique(0..700).chain(clique(700..2800))));
    assert!(found.triangles.iter().all(|&own| own == 698 || own == 2098));
    let numbers = found.decomposition.unwrap();
    assert!(numbers.trusses.into_iter().eq(found.triangles.iter().map(|own| own + 2)));

    // The last leaf leads to a clique, and is in the 2-core unless all of the hub's row is seen.
    let last = 2_200_000;
    let star = (1..=last).map(|leaf| [0, leaf]).chain([[last, last + 1]]);
    let found = decompose(&rig, &edges_of(star.chain(clique(last + 1..last + 6))));
    assert_eq!(found.decomposition.unwrap().cores[last as usize..], [1, 4, 4, 4, 4, 4]);

    // Hubs that are not all among the top ranks.
    let random = &mut fastrand::Rng::with_seed(1);
    let chords = std::iter::repeat_with(|| random.u32(..140_000)).map(|at| [at, at + 35 + at % 9]);
    let steps = Vec::from_iter(1..=34);
    assert_cpus_answer(&rig, &edges_of(strip(140_000, &steps).chain(chords.take(50_000))));
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_the_cpu_takes_over_a_long_path_and_a_graph_that_does_not_fit() {
    let (rig, edges) =
        (Rig::new(Device::Gpu, None), edges_of(strip(30_000, &[1]).chain(clique(0..9))));
    let assert_noted = |report: Report, reason: &str| {
        assert!(report.gpu.is_none() && report.notes.concat().contains(reason), "{report:?}");
    };
    assert_noted(
        assert_cpus_answer(&rig.with_gpu_memory(1 << 20), &edges),
        "not enough GPU memory",
    );
    rig.engine.set_device(Device::Auto);
    assert_noted(assert_cpus_answer(&rig, &edges), "small rounds");
    let part = |engine: &_, job: &Job| {
        Ok((triangles::dense_part(engine, &edges, (Cohesion::Core, 2), job)?.len(), job.report()))
    };
    let (len, report) = rig.try_run(part).unwrap();
    assert_eq!(len, 36);
    assert_noted(report, "small rounds");
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_the_numbered_graph_stays_and_all_fits_in_64_bytes_an_edge() {
    let edges = skewed(&mut fastrand::Rng::with_seed(1), 60_000, 2_000_000, 2);
    let rig = Rig::new(Device::Gpu, Some(64 * edges.len()));
    count(&rig, &edges);
    let is_numbering = || {
        let report = assert_cpus_answer(&rig, &edges);
        assert!(report.gpu.is_some(), "{report:?}");
        report.phases.iter().any(|phase| phase.name == "number edges")
    };
    assert_eq!([is_numbering(), is_numbering()], [true, false]);
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_a_vertex_for_each_edge_still_fits_in_64_bytes_an_edge() {
    const EDGES: u32 = 1_000_000;
    // Triangles that share nothing are peeled in one round.
    let sides = |first: u32| [[first, first + 1], [first + 1, first + 2], [first, first + 2]];
    let edges = edges_of((0..EDGES).step_by(3).flat_map(sides));
    let report = assert_cpus_answer(&Rig::new(Device::Gpu, Some(64 * EDGES as usize)), &edges);
    assert!(report.gpu.is_some(), "{report:?}");
}

#[test]
fn a_long_list_has_each_triangle_once_and_in_order() {
    let (graph, mut listed) =
        (Graph::of(&edges_of(clique(0..110)), &Job::default()).unwrap(), vec![]);
    graph.write_triangles(&mut listed, &Job::default()).unwrap();
    let mut expected = "a,b,c\n".to_owned();
    for [a, b] in &graph.ends {
        expected.extend((b + 1..110).map(|c| format!("{a},{b},{c}\n")));
    }
    assert!(listed == expected.as_bytes());
}

#[test]
fn every_step_can_be_cancelled() {
    let (graph, job) = (Graph::of(&random_graph(9), &Job::default()).unwrap(), Job::default());
    let triangles = graph.edge_triangles(&job).unwrap();
    job.cancel();
    for outcome in [
        Graph::of(&graph.source, &job).map(drop),
        graph.edge_triangles(&job).map(drop),
        graph.cores(&job).map(drop),
        graph.trusses(&triangles, &job).map(drop),
        graph.write_triangles(&mut Vec::new(), &job),
    ] {
        assert!(matches!(outcome, Err(Error::Cancelled)));
    }
}

on_both_devices! {
    fn a_dense_part_restricts_every_figure_and_file(rig) {
        let folder = Folder::new();
        folder.write("kite", lines(KITE));
        let run = |options: &str| {
            let start = ["triangles", "kite", "--json", rig.device_flag()];
            folder.run(&Vec::from_iter(start.into_iter().chain(options.split(' ')))).json()
        };
        let expect = |name: &str, rows: &str| assert_eq!(String::from_utf8(folder.read(name)).unwrap(), lines(rows));

        let summary = run("--core 2 --decompose --per-edge e --per-vertex v --list t");
        let figures = ["triangles", "edges", "max_core", "max_truss"].map(|name| summary["result"][name].as_u64());
        assert_eq!((figures, summary["device"] == "gpu"), ([5, 8, 3, 4].map(Some), rig.is_gpu()));
        assert_eq!(summary["notes"].to_string().contains("listed on the CPU"), rig.is_gpu());
        expect("e", "source,target,triangles,truss / a,b,2,4 / a,c,2,4 / a,d,2,4 / b,c,2,4 / b,d,2,4 / c,d,3,4 / c,e,1,3 / d,e,1,3");
        expect("t", "a,b,c / a,b,c / a,b,d / a,c,d / b,c,d / c,d,e");
        assert!(folder.read("v").ends_with(b"\ne,2,1,1,2\n"));

        run("--truss 4 --save part.csv");
        expect("part.csv", "source,target / a,b / a,c / a,d / b,c / b,d / c,d");
        let summary = run("--truss 4");
        assert_eq!((summary["result"]["triangles"].as_u64(), summary["device"] == "gpu"), (Some(4), rig.is_gpu()));
        assert_eq!(run("--truss 5")["result"]["edges"], 0);
    }
}

#[test]
fn graphml_keeps_names_that_csv_must_guard() {
    let folder = Folder::new();
    let table = "source,target\n\"a,\"\"b\",<c&d>\n<c&d>,=é\n=é,\"x\ty\"\n";
    folder.write("odd.csv", table);
    let edges_in = |name| folder.run(&["triangles", name, "--per-edge", "-"]).text().to_owned();
    assert!(
        !folder.run(&["triangles", "odd.csv", "--save", "g.graphml"]).stderr.contains("warning")
    );
    assert_eq!(edges_in("g.graphml"), edges_in("odd.csv"));
    assert!(folder.run(&["triangles", "odd.csv", "--save", "g.csv"]).stderr.contains("leading '"));
}

#[test]
fn outputs_that_cannot_be_written_are_refused() {
    let folder = Folder::new();
    folder.write("g.csv", "source,target\na,b\nb,c\u{1}d\n");
    let run = |options: &[&str]| folder.run(&[&["triangles", "g.csv"], options].concat());
    run(&["--save", "g.png"]).assert_fails_with(".csv or .graphml");
    run(&["--list", "t", "--per-edge", "./t"]).assert_fails_with("two outputs");
    run(&["--save", "g.graphml"]).assert_fails_with("GraphML cannot hold");
    assert_eq!(folder.names(), ["g.csv"]);
}
