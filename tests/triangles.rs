//! Counts in all and at each vertex.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use warpdesk::unstable::Job;
use warpdesk::unstable::triangles::{self, Counts, Edges, Neighbourhood, ReadOptions};

use crate::support::{Rig, reference, seeds, text};

fn read(edges: impl IntoIterator<Item = (u64, u64)>) -> Arc<Edges> {
    let mut list = String::new();
    edges.into_iter().for_each(|(a, b)| writeln!(list, "{a} {b}").unwrap());
    read_list(&list)
}

pub fn read_list(list: &str) -> Arc<Edges> {
    triangles::read(&text(list), &ReadOptions::default(), &Job::default()).unwrap()
}

/// Counts with and without the vertices' own counts, which must not change the totals.
pub fn count(rig: &Rig, edges: &Edges) -> Counts {
    let [total, detailed] = [false, true]
        .map(|per_vertex| rig.run(|engine, job| triangles::run(engine, edges, per_vertex, job)));
    assert_eq!(total, Counts { per_vertex: None, ..detailed });
    detailed
}

fn clique(ids: &[u64]) -> Vec<(u64, u64)> {
    ids.iter().enumerate().flat_map(|(at, &a)| ids[..at].iter().map(move |&b| (a, b))).collect()
}

on_both_devices! {
    fn loops_repeats_and_direction_are_ignored(rig) {
        let counts = count(rig, &read([(1, 2), (2, 3), (1, 3), (3, 3)]));
        assert_eq!((counts.triangles, counts.self_loops), (1, 1));
        let counts = count(rig, &read([(1, 2), (2, 1), (1, 2), (2, 3), (1, 3)]));
        assert_eq!((counts.triangles, counts.edges, counts.vertices), (1, 3, 3));
        assert_eq!(count(rig, &read([(1, 2), (2, 3), (3, 1), (4, 5), (4, 6), (5, 6)])).triangles, 2);
        assert_eq!(count(rig, &read([])).transitivity(), None);
    }

    fn clustering_follows_its_definitions(rig) {
        let edges = read([(1, 2), (2, 3), (1, 3), (3, 4)]);
        let counts = count(rig, &edges);
        let means = [1, 2].map(|least| format!("{:.4}", counts.per_vertex.as_ref().unwrap().mean_clustering(least).unwrap()));
        assert_eq!((counts.transitivity(), means), (Some(0.6), ["0.5833", "0.7778"].map(String::from)));
        let around = Neighbourhood::of(&edges, 3, &Job::default()).unwrap();
        assert_eq!((around.neighbours, around.closing_edges), (vec![1, 2, 4], vec![[1, 2]]));
    }

    fn a_hub_has_no_limit_on_its_degree(rig) {
        let counts = count(rig, &read((1..=70_000).map(|leaf| (0, leaf)).chain([(5, 60_000)])));
        assert_eq!((counts.triangles, counts.per_vertex.unwrap().clustering(0)), (1, 1.0 / 2_449_965_000.0));
    }

    fn a_relabelled_clique_is_counted_by_every_kernel(rig) {
        let random = &mut fastrand::Rng::with_seed(6);
        let ids: Vec<u64> = (0..300).map(|_| random.u64(..)).collect();
        assert_eq!(count(rig, &read(clique(&ids))).triangles, 4_455_100);
    }

    fn totals_need_more_than_32_bits(rig) {
        let edges = read(clique(&Vec::from_iter(0..3000)));
        assert_eq!(rig.run(|engine, job| triangles::run(engine, &edges, false, job)).triangles, 4_495_501_000);
    }

    fn dense_parts_are_counted_below_the_top_ranks_too(rig) {
        // Each vertex is joined to the next 34 on a ring, so none stands out by degree.
        let len = 135_000;
        let counts = count(rig, &read((0..len).flat_map(|a| (1..=34).map(move |step| (a, (a + step) % len)))));
        assert_eq!(counts.triangles, len * 34 * 33 / 2);
        assert!(counts.per_vertex.unwrap().triangles.iter().all(|&own| own == 3 * 34 * 33 / 2));
    }

    fn random_graphs_agree_with_set_intersection(rig) {
        for seed in seeds(700) {
            let random = &mut fastrand::Rng::with_seed(seed);
            let (vertices, spread) = (random.usize(1..if seed % 10 == 9 { 250 } else { 50 }), random.choice([8, 22, 33, 64]).unwrap());
            let ids: Vec<u64> = (0..vertices).map(|_| random.u64(..) >> (64 - spread)).collect();
            let (len, skew) = (random.usize(..=vertices * vertices / 2), random.i32(1..4));
            let mut end = || ids[(random.f64().powi(skew) * vertices as f64) as usize];
            let list: Vec<(u64, u64)> = (0..len).map(|_| (end(), end())).collect();
            let (edges, expected) = (read(list.iter().copied()), reference::triangles(&list));
            let counts = count(rig, &edges);
            let per_vertex = counts.per_vertex.unwrap();
            let entry = |vertex: u32| {
                let name: u64 = str::from_utf8(&edges.vertex_name(vertex)).unwrap().parse().unwrap();
                (name, (per_vertex.degrees[vertex as usize], per_vertex.triangles[vertex as usize]))
            };
            assert_eq!(per_vertex.vertices().map(entry).collect::<BTreeMap<_, _>>(), expected, "seed {seed}");
            assert_eq!(3 * counts.triangles, expected.values().map(|own| own.1).sum::<u64>(), "seed {seed}");
        }
    }
}
