//! The header of an Illumina sample sheet's table.

use super::value::name_words;

pub struct SampleColumns {
    pub name: usize,
    pub lane: Option<usize>,
    pub index: usize,
    pub second_index: Option<usize>,
}

impl SampleColumns {
    /// `None` unless `header` names the samples and their index.
    pub fn of(header: &[impl AsRef<[u8]>]) -> Option<Self> {
        // `Sample ID` and `Index 2` are typed as often as the names of the standard.
        let column =
            |name: &str| header.iter().position(|it| name_words(it.as_ref()).concat() == name);
        Some(Self {
            name: column("sampleid")?,
            lane: column("lane"),
            index: column("index").or(column("index1"))?,
            second_index: column("index2"),
        })
    }
}
