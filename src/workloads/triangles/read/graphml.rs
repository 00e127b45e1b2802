//! GraphML: nodes and edges, whose names and weights are `data` under keys that the file declares.

use super::builder::Builder;
use super::xml::{Element, for_each_element};
use super::{Input, Read};
use crate::detect::GraphFormat;
use crate::detect::value::{is_digits, number};
use crate::error::Result;

/// The element that the next `data` belongs to.
enum Open {
    Nothing,
    /// One whose id is only a serial number, as igraph and yEd write them.
    Nameless(u32),
    /// Held back until its weight has been seen.
    Edge([u32; 2], Option<f64>),
}

struct Document {
    builder: Builder,
    name_key: Option<Vec<u8>>,
    weight_key: Option<Vec<u8>>,
    default_weight: Option<f64>,
    /// The key whose `default` may follow is that of the weights.
    is_in_weight_key: bool,
    open: Open,
}

pub fn read(input: Input) -> Result<Read> {
    let mut document = Document {
        builder: Builder::new(input),
        name_key: None,
        weight_key: None,
        default_weight: None,
        is_in_weight_key: false,
        open: Open::Nothing,
    };
    for_each_element(input, |element| document.add(element))?;
    document.open(Open::Nothing);
    Ok(document.builder.finish(GraphFormat::Graphml))
}

impl Document {
    fn open(&mut self, next: Open) {
        if let Open::Edge(ends, weight) = std::mem::replace(&mut self.open, next) {
            self.builder.join(ends, weight);
        }
    }

    fn add(&mut self, element: &Element) -> Result<(), String> {
        match element.name() {
            b"key" => self.add_key(element),
            b"default" if self.is_in_weight_key => self.default_weight = number(&element.text()),
            b"node" => {
                let id = element.required("id")?;
                let vertex = self.builder.vertex(&id);
                let is_serial = id.strip_prefix(b"n").is_some_and(is_digits);
                self.open(if is_serial { Open::Nameless(vertex) } else { Open::Nothing });
            }
            b"edge" => {
                let ends = [element.required("source")?, element.required("target")?];
                let ends = ends.map(|id| self.builder.vertex(&id));
                self.open(Open::Edge(ends, self.default_weight));
            }
            b"data" => {
                let is_under =
                    |key: &Option<Vec<u8>>| key.is_some() && *key == element.attribute("key");
                match &mut self.open {
                    Open::Nameless(vertex) if is_under(&self.name_key) => {
                        self.builder.label(*vertex, &element.text())
                    }
                    Open::Edge(_, weight) if is_under(&self.weight_key) => {
                        *weight = number(&element.text())
                    }
                    _ => {}
                }
            }
            b"hyperedge" => {
                return Err(
                    "a hyperedge joins more than two vertices, and cannot be read".to_owned()
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn add_key(&mut self, key: &Element) {
        let name = key.attribute("attr.name").unwrap_or_default().to_ascii_lowercase();
        let is_for = |kind: &[u8]| key.attribute("for").is_none_or(|it| it == kind || it == b"all");
        self.is_in_weight_key =
            is_for(b"edge") && (name == b"weight" || name == b"value" && self.weight_key.is_none());
        if self.is_in_weight_key {
            self.weight_key = key.attribute("id");
        } else if is_for(b"node")
            && (name == b"name" || name == b"label" && self.name_key.is_none())
        {
            self.name_key = key.attribute("id");
        }
    }
}
