//! The five jobs. Each is a set of plain functions over an [`Engine`](crate::engine::Engine), and
//! gives the same result in the same order on either device. None imports another, and none prints.

pub mod hamming;
pub mod histogram;
pub mod search;
pub mod shift;
pub mod triangles;
