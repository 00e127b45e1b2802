//! A force-directed layout: vertices repel each other, edges pull, and all drift to the middle.

use egui::{Pos2, Rect, Vec2};
use rayon::prelude::*;

use crate::error::Result;
use crate::job::{Job, Stage};

const STEPS: usize = 150;
/// A group acts as one body on a vertex that is this many times its width away.
const FAR: f32 = 1.0;
/// Keeps parts that no edge joins in view.
const GRAVITY: f32 = 0.25;
/// For a vertex with no edge, which would else drift far out and shrink the rest of the picture.
const LONE_GRAVITY: f32 = 2.0;
/// The first step's longest move, as a share of the root of the number of vertices.
const BOLDEST: f32 = 0.3;
/// The same for a layout that starts from an earlier one, and is to stay like it.
const GENTLEST: f32 = 0.03;
const GOLDEN_ANGLE: f32 = 2.399_963;

/// A group of vertices in a tree of halves (Barnes and Hut). Its own groups follow it in the list.
struct Group {
    centre: Pos2,
    mass: f32,
    far_squared: f32,
    /// The place of the first group that is not within it.
    after: usize,
}

fn add_groups(points: &mut [Pos2], groups: &mut Vec<Group>) {
    let (size, place) = (Rect::from_points(points).size(), groups.len());
    let mass = points.len() as f32;
    let centre = points.iter().fold(Pos2::ZERO, |sum, point| sum + point.to_vec2()) / mass;
    groups.push(Group { centre, mass, far_squared: (FAR * size.max_elem()).powi(2), after: 0 });
    if points.len() > 1 {
        let (axis, half) = (usize::from(size.y > size.x), points.len() / 2);
        points.select_nth_unstable_by(half, |a, b| a[axis].total_cmp(&b[axis]));
        let (first, second) = points.split_at_mut(half);
        add_groups(first, groups);
        add_groups(second, groups);
    }
    groups[place].after = groups.len();
}

fn repulsion(point: Pos2, groups: &[Group]) -> Vec2 {
    let (mut force, mut place) = (Vec2::ZERO, 0);
    while let Some(group) = groups.get(place) {
        let away = point - group.centre;
        let squared = away.length_sq();
        if squared >= group.far_squared {
            force += away * (group.mass / (squared + 0.01));
            place = group.after;
        } else {
            place += 1;
        }
    }
    force
}

fn on_spiral(place: usize) -> Vec2 {
    (place as f32).sqrt() * Vec2::angled(place as f32 * GOLDEN_ANGLE)
}

/// Centres the points that are known, and gives them the room that so many need.
fn refitted(earlier: &[Option<Pos2>]) -> Vec<Option<Vec2>> {
    let known = Vec::from_iter(earlier.iter().flatten().map(|point| point.to_vec2()));
    let middle = known.iter().fold(Vec2::ZERO, |sum, &point| sum + point) / known.len() as f32;
    let squares: f32 = known.iter().map(|&point| (point - middle).length_sq()).sum();
    let scale = known.len() as f32 / squares.sqrt().max(1.0);
    earlier.iter().map(|point| point.map(|it| (it.to_vec2() - middle) * scale)).collect()
}

/// A new vertex starts near its known neighbours. With no known vertex, all start on a spiral.
fn first_points(earlier: &[Option<Pos2>], edges: &[[usize; 2]]) -> Vec<Pos2> {
    let known = refitted(earlier);
    let mut neighbours = vec![(Vec2::ZERO, 0.0); known.len()];
    for [from, to] in edges.iter().flat_map(|&[a, b]| [[a, b], [b, a]]) {
        if let Some(point) = known[to] {
            neighbours[from].0 += point;
            neighbours[from].1 += 1.0;
        }
    }
    let new_point = |place: usize| match neighbours[place] {
        (_, 0.0) => on_spiral(place),
        (sum, count) => sum / count + on_spiral(place).normalized(),
    };
    (0..known.len())
        .map(|place| known[place].unwrap_or_else(|| new_point(place)).to_pos2())
        .collect()
}

/// `earlier` has an entry for each vertex: where the user saw it last, if anywhere. The same
/// arguments always settle the same way.
pub fn settle(earlier: &[Option<Pos2>], edges: &[[usize; 2]], job: &Job) -> Result<Vec<Pos2>> {
    let vertices = earlier.len();
    let _phase = job.phase(Stage::Compute, "drawing");
    job.expect(STEPS);
    let mut degrees = vec![0.0f32; vertices];
    edges.as_flattened().iter().for_each(|&end| degrees[end] += 1.0);
    // The edges of a dense group share their pull, or it would shrink to a dot.
    let strengths =
        Vec::from_iter(edges.iter().map(|&[a, b]| 1.0 / (degrees[a] * degrees[b]).sqrt()));
    let new_share = earlier.iter().filter(|it| it.is_none()).count() as f32 / vertices as f32;
    let boldness = GENTLEST + (BOLDEST - GENTLEST) * new_share.powi(4);
    let mut points = first_points(earlier, edges);
    for step in 0..STEPS {
        job.advance(1)?;
        let mut groups = Vec::with_capacity(2 * vertices);
        add_groups(&mut points.clone(), &mut groups);
        let unjoined = |(&point, &degree): (&Pos2, &f32)| {
            let gravity = if degree == 0.0 { LONE_GRAVITY } else { GRAVITY };
            repulsion(point, &groups) - gravity * point.to_vec2()
        };
        let mut forces: Vec<Vec2> =
            points.par_iter().zip(&degrees).with_min_len(64).map(unjoined).collect();
        for (&[a, b], strength) in edges.iter().zip(&strengths) {
            let along = points[b] - points[a];
            let pull = along * (along.length() * strength);
            forces[a] += pull;
            forces[b] -= pull;
        }
        let heat = 1.0 - step as f32 / STEPS as f32;
        let longest_move = boldness * (vertices as f32).sqrt() * heat.powi(3) + 0.01;
        for (point, force) in points.iter_mut().zip(forces) {
            *point += force.normalized() * (0.3 * force.length()).min(longest_move);
        }
    }
    Ok(points)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_cliques_on_a_bridge_settle_apart_and_no_vertices_meet() {
        let pairs = Vec::from_iter((0..20).flat_map(|a| (0..a).map(move |b| [a, b])));
        let cliques = pairs.iter().copied().filter(|[a, b]| a % 2 == b % 2);
        let points =
            settle(&[None; 20], &Vec::from_iter(cliques.chain([[0, 1]])), &Job::default()).unwrap();
        let mean_distance = |is_within: bool| {
            let chosen =
                Vec::from_iter(pairs.iter().filter(|[a, b]| (a % 2 == b % 2) == is_within));
            chosen.iter().map(|&&[a, b]| points[a].distance(points[b])).sum::<f32>()
                / chosen.len() as f32
        };
        assert!(mean_distance(false) > 2.0 * mean_distance(true));
        assert!(pairs.iter().all(|&[a, b]| points[a].distance(points[b]) > 0.3));
    }

    #[test]
    fn vertices_keep_their_side_when_others_come_or_go() {
        // Six cliques in a ring. A vertex's clique is its number modulo 6.
        let ring_of = |len: usize| {
            let pairs = (0..len).flat_map(|a| (0..a).map(move |b| [a, b]));
            let bridges = (0..6).map(|a| [a, (a + 1) % 6]);
            Vec::from_iter(pairs.filter(|[a, b]| a % 6 == b % 6).chain(bridges))
        };
        let job = Job::default();
        let mut before = settle(&[None; 60], &ring_of(60), &job).unwrap();
        for len in [90, 150, 36] {
            let earlier = Vec::from_iter((0..len).map(|place| before.get(place).copied()));
            let after = settle(&earlier, &ring_of(len), &job).unwrap();
            let side = |points: &[Pos2], clique: usize| {
                let members = points.iter().skip(clique).step_by(6);
                members.fold(Vec2::ZERO, |sum, point| sum + point.to_vec2()).normalized()
            };
            assert!((0..6).all(|it| side(&before, it).dot(side(&after, it)) > 0.9), "{len}");
            before = after;
        }
    }
}
