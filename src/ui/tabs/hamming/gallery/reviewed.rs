//! The groups on screen, the chosen photo, and what a click may ask of them.

use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;

use crate::workloads::hamming::photos::{Marks, Member, Review, Skipped};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub group: usize,
    pub member: usize,
}

#[derive(Clone, Copy)]
pub enum Change {
    Toggle,
    KeepOnly,
    KeepAll,
}

pub enum Wish {
    Choose(Place),
    Mark(Place, Change),
    /// What is not kept of these groups.
    Move(Range<usize>),
}

pub struct Reviewed {
    pub review: Review,
    /// Meaningless while there are no groups.
    pub chosen: Place,
    /// The number and the bytes of the photos that are not kept.
    pub surplus: (usize, usize),
    /// Of each album.
    pub photo_counts: Vec<usize>,
    pub left_out: Vec<Skipped>,
    /// The featureless photos that are or were in a group.
    grouped: HashSet<PathBuf>,
}

fn surplus(review: &Review) -> (usize, usize) {
    review.surplus().fold((0, 0), |(count, len), photo| (count + 1, len + photo.stamp.len as usize))
}

impl Reviewed {
    /// The photo that was chosen `before` stays so if it is still in a group.
    pub fn new(review: Review, before: Option<&Self>) -> Self {
        let grouped = review.grouped_featureless(before.map(|before| &before.grouped));
        let before = before.filter(|before| !before.review.groups.is_empty());
        let path = before.map(|before| &before.review.photo(before.member(before.chosen)).1.path);
        let same = review.groups.iter().enumerate().find_map(|(group, all)| {
            let is_it = |member| Some(&review.photo(member).1.path) == path;
            Some(Place { group, member: all.members.iter().position(is_it)? })
        });
        // After a move, the group that followed has come into its place.
        let group =
            before.map_or(0, |it| it.chosen.group).min(review.groups.len().saturating_sub(1));
        Self {
            chosen: same.unwrap_or(Place { group, member: 1 }),
            surplus: surplus(&review),
            photo_counts: review.photo_counts(&grouped),
            left_out: review.left_out(&grouped),
            grouped,
            review,
        }
    }

    pub fn member(&self, place: Place) -> &Member {
        &self.review.groups[place.group].members[place.member]
    }

    /// The chosen photo and its keeper, in the order of their group.
    pub fn compared(&self) -> [Place; 2] {
        let Place { group, member } = self.chosen;
        let keeper = self.review.groups[group].keeper;
        let other = if member == keeper { usize::from(keeper == 0) } else { member };
        [keeper.min(other), keeper.max(other)].map(|member| Place { group, member })
    }

    /// Returns `false` if that would leave the group with no photo.
    pub fn mark(&mut self, place: Place, change: Change, marks: &mut Marks) -> bool {
        let members = &self.review.groups[place.group].members;
        let path = |member| self.review.photo(member).1.path.clone();
        let (own, was_kept) = (path(self.member(place)), self.member(place).is_kept);
        match change {
            Change::Toggle => {
                let is_spare = |path| path != own && marks.get(&path) != Some(&false);
                if was_kept && !members.iter().map(path).any(is_spare) {
                    return false;
                }
                marks.insert(own, !was_kept);
            }
            Change::KeepOnly => marks.extend(members.iter().map(|it| (path(it), path(it) == own))),
            Change::KeepAll => marks.extend(members.iter().map(|it| (path(it), true))),
        }
        self.review.judge(place.group, marks);
        (self.chosen, self.surplus) = (place, surplus(&self.review));
        true
    }
}
