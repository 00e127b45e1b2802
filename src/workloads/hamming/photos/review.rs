//! Which photos of each group stay, from a suggestion and the user's marks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::moving::Removal;
use super::{Album, Hash, Photo, Skipped};
use crate::error::Result;
use crate::output::{Csv, Out};
use crate::workloads::hamming::Pairs;

/// Whether the user wants a file kept. By path, so that a mark outlasts a change of distance.
pub type Marks = HashMap<PathBuf, bool>;

#[derive(Clone, Copy)]
pub struct Member {
    /// Numbers the photos of each album, and then the featureless ones of each.
    node: u32,
    pub is_kept: bool,
    /// From its group's keeper.
    pub distance: u32,
}

#[derive(Clone)]
pub struct Group {
    /// The one that is suggested first.
    pub members: Vec<Member>,
    /// The member that the others are compared with. It is always kept.
    pub keeper: usize,
}

#[derive(Clone)]
pub struct Review {
    pub albums: Arc<Vec<Album>>,
    pub groups: Vec<Group>,
    hash: Hash,
    distance: u32,
}

fn photo_at(albums: &[Album], node: u32) -> (&Album, &Photo) {
    let mut index = node as usize;
    for album in albums {
        match album.photos.get(index) {
            Some(photo) => return (album, photo),
            None => index -= album.photos.len(),
        }
    }
    match index.checked_sub(albums[0].featureless.len()) {
        None => (&albums[0], &albums[0].featureless[index].photo),
        Some(index) => (&albums[1], &albums[1].featureless[index].photo),
    }
}

/// The nodes of each set of featureless pictures with the same bytes. Of two albums, it has both.
fn featureless_copies(albums: &[Album]) -> Vec<Vec<u32>> {
    let first: usize = albums.iter().map(|album| album.photos.len()).sum();
    let mut by_contents = BTreeMap::<_, Vec<u32>>::new();
    for (node, picture) in (first as u32..).zip(albums.iter().flat_map(|album| &album.featureless))
    {
        by_contents.entry(picture.contents).or_default().push(node);
    }
    let second = (first + albums[0].featureless.len()) as u32;
    let is_group = |nodes: &Vec<u32>| match albums {
        [_] => nodes.len() > 1,
        _ => nodes[0] < second && nodes[nodes.len() - 1] >= second,
    };
    by_contents.into_values().filter(is_group).collect()
}

/// Lowest for the likeliest original: the most pixels, the most bytes, the oldest, the shortest name.
fn rank(photo: &Photo) -> impl Ord + use<> {
    let (pixels, stamp) = (photo.fingerprint.pixels(), photo.stamp);
    (Reverse(pixels), Reverse(stamp.len), stamp.modified(), photo.path.as_os_str().len())
}

impl Review {
    /// `pairs` has the groups of the albums' codes by `hash`.
    pub fn new(albums: Arc<Vec<Album>>, hash: Hash, pairs: &Pairs, marks: &Marks) -> Self {
        let ranked = |nodes: &[u32]| {
            let unjudged = |&node| Member { node, is_kept: true, distance: 0 };
            let mut members = Vec::from_iter(nodes.iter().map(unjudged));
            members.sort_by_cached_key(|member| rank(photo_at(&albums, member.node).1));
            Group { members, keeper: 0 }
        };
        let copies = featureless_copies(&albums);
        let alike = pairs.groups.iter().flat_map(|groups| groups.iter());
        let groups = alike.chain(copies.iter().map(Vec::as_slice)).map(ranked).collect();
        let mut review = Self { albums, groups, hash, distance: pairs.query.distance };
        (0..review.groups.len()).for_each(|group| review.judge(group, marks));
        review
    }

    pub fn photo(&self, member: &Member) -> (&Album, &Photo) {
        photo_at(&self.albums, member.node)
    }

    /// The featureless photos that are in a group, or were among the `earlier` ones. One whose copies
    /// have been moved is dealt with, and not left out.
    pub fn grouped_featureless(&self, earlier: Option<&HashSet<PathBuf>>) -> HashSet<PathBuf> {
        let members = self.groups.iter().flat_map(|group| &group.members);
        let grouped = members.map(|it| self.photo(it).1).filter(|it| it.fingerprint.is_featureless);
        let all = self.albums.iter().flat_map(|album| &album.featureless).map(|it| &it.photo);
        let remaining = all.filter(|it| earlier.is_some_and(|earlier| earlier.contains(&it.path)));
        grouped.chain(remaining).map(|photo| photo.path.clone()).collect()
    }

    /// For each album, how many of its files are compared, or featureless and `grouped`.
    pub fn photo_counts(&self, grouped: &HashSet<PathBuf>) -> Vec<usize> {
        let count = |album: &Album| {
            let copies = album.featureless.iter().filter(|it| grouped.contains(&it.photo.path));
            album.photos.len() + copies.count()
        };
        self.albums.iter().map(count).collect()
    }

    /// All other files.
    pub fn left_out(&self, grouped: &HashSet<PathBuf>) -> Vec<Skipped> {
        let all = self.albums.iter().flat_map(|album| &album.left_out);
        all.filter(|file| !grouped.contains(&file.path)).cloned().collect()
    }

    /// Decides anew about one group. Whatever the marks say, its keeper stays.
    pub fn judge(&mut self, group: usize, marks: &Marks) {
        let Group { members, keeper } = &mut self.groups[group];
        let photos = Vec::from_iter(members.iter().map(|it| photo_at(&self.albums, it.node).1));
        let wishes = Vec::from_iter(photos.iter().map(|photo| marks.get(&photo.path).copied()));
        let first_with = |wish| wishes.iter().position(|&it| it == wish);
        *keeper = match wishes[0] {
            Some(false) => first_with(Some(true)).or(first_with(None)).unwrap_or(0),
            _ => 0,
        };
        for (index, member) in members.iter_mut().enumerate() {
            let [own, kept] = [index, *keeper].map(|index| &photos[index].fingerprint);
            member.distance = own.distance(kept, self.hash);
            // A group is a chain of likenesses, whose far end may show something else.
            let is_far = member.distance > self.distance;
            let may_hold_more = is_far || own.has_more_frames;
            member.is_kept = index == *keeper || wishes[index].unwrap_or(may_hold_more);
        }
    }

    /// The photos that are not kept.
    pub fn surplus(&self) -> impl Iterator<Item = &Photo> {
        let members = self.groups.iter().flat_map(|group| &group.members);
        members.filter(|member| !member.is_kept).map(|member| self.photo(member).1)
    }

    /// One row for each photo of each group, as it is marked now.
    pub fn write_csv(&self, out: Out) -> Result<()> {
        let header = ["group", "path", "mark", "distance", "width", "height", "bytes"];
        let mut csv = Csv::new(out, &header)?;
        for (group, number) in self.groups.iter().zip(1usize..) {
            for member in &group.members {
                let photo = self.photo(member).1;
                let [width, height] = photo.fingerprint.size;
                csv.integer(number)?;
                csv.text(photo.path.to_string_lossy().as_bytes())?;
                csv.text(if member.is_kept { "keep" } else { "move" })?;
                [member.distance, width, height].into_iter().try_for_each(|it| csv.integer(it))?;
                csv.integer(photo.stamp.len)?;
                csv.end_row()?;
            }
        }
        csv.finish()
    }

    /// What is to be moved out of `groups`.
    pub fn removals(&self, groups: std::ops::Range<usize>) -> Vec<Removal> {
        let mut removals = Vec::new();
        for group in &self.groups[groups] {
            let keeper = Arc::new(self.photo(&group.members[group.keeper]).1.clone());
            for member in group.members.iter().filter(|member| !member.is_kept) {
                let (album, photo) = self.photo(member);
                let (folder, photo, keeper) = (album.folder.clone(), photo.clone(), keeper.clone());
                removals.push(Removal { folder, photo, keeper, distance: member.distance });
            }
        }
        removals
    }
}
