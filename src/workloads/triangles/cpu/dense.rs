//! The targets of hubs as rows of bits. Hubs are mostly joined to each other and are looked up
//! most, so a row is both smaller than their list and quicker to compare.

use rayon::prelude::*;

use super::RankedGraph;

/// Rows start and end at multiples of this many words, which is one vector.
const ROW_STEP: usize = 8;
/// Only so many of the highest ranks are considered.
const TOP_RANKS: usize = 1 << 16;

pub struct DenseRows {
    first_vertex: usize,
    /// The end of a bitmap over all vertices. Empty where the list would be smaller.
    rows: Vec<Vec<u32>>,
}

/// The length of a bitmap over `vertices`.
pub fn words_for(vertices: usize) -> usize {
    (vertices / 32 + 1).next_multiple_of(ROW_STEP)
}

impl DenseRows {
    pub fn of(graph: &RankedGraph) -> Self {
        let vertices = graph.starts.len() - 1;
        let row_of = |vertex: usize| {
            let (targets, first_word) =
                (graph.targets_of(vertex), vertex / 32 / ROW_STEP * ROW_STEP);
            let len = words_for(vertices) - first_word;
            if len > targets.len() {
                return Vec::new();
            }
            let mut row = vec![0; len];
            for &target in targets {
                row[target as usize / 32 - first_word] |= 1 << (target % 32);
            }
            row
        };
        let first_vertex = vertices.saturating_sub(TOP_RANKS);
        Self { first_vertex, rows: (first_vertex..vertices).into_par_iter().map(row_of).collect() }
    }

    #[inline(always)]
    pub fn row(&self, vertex: usize) -> Option<&[u32]> {
        let row = &self.rows[vertex.checked_sub(self.first_vertex)?];
        (!row.is_empty()).then_some(row)
    }
}

/// How many bits two equally long rows share.
#[inline(always)]
pub fn common_bits(a: &[u32], b: &[u32]) -> u64 {
    let pairs = a.as_chunks::<2>().0.iter().zip(b.as_chunks::<2>().0);
    let wide = |halves: &[u32; 2]| bytemuck::cast::<_, u64>(*halves);
    pairs.map(|(a, b)| u64::from((wide(a) & wide(b)).count_ones())).sum()
}
