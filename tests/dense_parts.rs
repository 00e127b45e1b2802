//! Triangles on each edge, cores, trusses, and the files that they are saved in.

use std::collections::{BTreeMap, BTreeSet};

use warpdesk::unstable::triangles::{Cohesion, Decomposition, Graph};
use warpdesk::unstable::{Error, Job};

use crate::support::{Folder, lines, reference, seeds};
use crate::triangles::read_list;

type EdgeSet = BTreeSet<[u32; 2]>;

/// A clique of four, a triangle on one of its edges, and a tail.
pub const KITE: &str = "a b / a c / a d / b c / b d / c d / c e / d e / e f";

fn graph_of(edges: impl IntoIterator<Item = [u32; 2]>) -> Graph {
    let list: String = edges.into_iter().map(|[a, b]| format!("{a} {b}\n")).collect();
    Graph::of(&read_list(&list), &Job::default()).unwrap()
}

fn decompose(graph: &Graph) -> Decomposition {
    let job = &Job::default();
    Decomposition::of(graph, &graph.edge_triangles(job).unwrap(), job).unwrap()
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

fn random_graph(seed: u64) -> Graph {
    let random = &mut fastrand::Rng::with_seed(seed);
    let vertices = random.u32(3..if seed % 10 == 9 { 90 } else { 30 });
    let (len, skew) = (random.u32(3..=vertices * vertices / 2), random.i32(1..4));
    let mut end = || (random.f64().powi(skew) * f64::from(vertices)) as u32;
    graph_of((0..len).map(|_| [end(), end()]))
}

#[test]
fn random_graphs_agree_with_peeling_by_the_definition() {
    let job = &Job::default();
    for seed in seeds(60) {
        let graph = random_graph(seed);
        let all = EdgeSet::from_iter(graph.ends.iter().copied());
        let (around, numbers) = (neighbours(&all), decompose(&graph));
        for (edge, triangles) in graph.edge_triangles(job).unwrap().into_iter().enumerate() {
            let [a, b] = graph.ends[edge];
            let common = Vec::from_iter(around[&a].intersection(&around[&b]).copied());
            assert_eq!(triangles as usize, common.len(), "seed {seed}");
            assert_eq!(graph.common_neighbours(edge as u32), common, "seed {seed}");
        }
        for cohesion in [Cohesion::Core, Cohesion::Truss] {
            let (mut expected, layers) =
                (all.clone(), numbers.layers(&graph, cohesion, job).unwrap());
            for k in 0..=numbers.greatest(cohesion) + 1 {
                expected = by_definition(expected, cohesion, k);
                let kept =
                    (0..all.len()).filter(|&edge| numbers.level(&graph, cohesion, edge) >= k);
                assert_eq!(
                    EdgeSet::from_iter(kept.map(|edge| graph.ends[edge])),
                    expected,
                    "seed {seed}"
                );
                let mut pieces = reference::groups(expected.iter().map(|&[a, b]| (a, b)));
                pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
                let found =
                    layers.iter().find(|layer| layer.k >= k).map_or(&[][..], |it| &it.pieces);
                assert!(
                    found.iter().map(|it| it.vertices as usize).eq(pieces.iter().map(Vec::len)),
                    "seed {seed}"
                );
                for piece in found {
                    let members =
                        pieces.iter().find(|members| members.contains(&piece.hub)).unwrap();
                    let edges = expected.iter().filter(|ends| members.contains(&ends[0])).count();
                    let walked =
                        numbers.edges_of_piece(&graph, (cohesion, k), piece.hub, job).unwrap();
                    assert_eq!([piece.edges as usize, walked.len()], [edges; 2], "seed {seed}");
                }
                let part = Graph::of(&graph.dense_part(cohesion, k, job).unwrap(), job).unwrap();
                assert_eq!(EdgeSet::from_iter(part.ends), expected, "seed {seed}");
            }
        }
    }
}

#[test]
fn shapes_that_take_many_rounds_or_one_are_peeled() {
    let greatest = |graph: Graph| {
        let numbers = decompose(&graph);
        [Cohesion::Core, Cohesion::Truss].map(|cohesion| numbers.greatest(cohesion))
    };
    let grid = |steps: &'static [[u32; 2]]| {
        let cells = (0..100).flat_map(|x| (0..100).map(move |y| [x, y]));
        let edges =
            cells.flat_map(|[x, y]| steps.iter().map(move |[dx, dy]| [x, y, x + dx, y + dy]));
        let inside = edges.filter(|ends| ends.iter().all(|&along| along < 100));
        graph_of(inside.map(|[x, y, to_x, to_y]| [100 * x + y, 100 * to_x + to_y]))
    };
    assert_eq!(greatest(graph_of((0..50_000).map(|at| [at, at + 1]))), [1, 2]);
    assert_eq!(greatest(grid(&[[0, 1], [1, 0]])), [2, 2]);
    assert_eq!(greatest(grid(&[[0, 1], [1, 0], [1, 1]])), [3, 3]);
    assert_eq!(greatest(graph_of((0..200).flat_map(|a| (0..a).map(move |b| [a, b])))), [199, 200]);
    assert_eq!(greatest(graph_of([])), [0, 0]);
}

#[test]
fn a_long_list_has_each_triangle_once_and_in_order() {
    let (graph, mut listed) =
        (graph_of((0..110).flat_map(|a| (0..a).map(move |b| [a, b]))), vec![]);
    graph.write_triangles(&mut listed, &Job::default()).unwrap();
    let mut expected = "a,b,c\n".to_owned();
    for [a, b] in &graph.ends {
        expected.extend((b + 1..110).map(|c| format!("{a},{b},{c}\n")));
    }
    assert!(listed == expected.as_bytes());
}

#[test]
fn every_step_can_be_cancelled() {
    let (graph, job) = (random_graph(9), Job::default());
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
        assert_eq!((figures, summary["device"].as_str()), ([5, 8, 3, 4].map(Some), Some("cpu")));
        assert_eq!(summary["notes"].to_string().contains("ran on the CPU"), rig.is_gpu());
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
    let edges_of = |name| folder.run(&["triangles", name, "--per-edge", "-"]).text().to_owned();
    assert!(
        !folder.run(&["triangles", "odd.csv", "--save", "g.graphml"]).stderr.contains("warning")
    );
    assert_eq!(edges_of("g.graphml"), edges_of("odd.csv"));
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
