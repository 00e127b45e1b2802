//! GEXF, Gephi's format: nodes and edges with all that matters in their attributes.

use super::builder::Builder;
use super::xml::for_each_element;
use super::{Input, Read};
use crate::detect::GraphFormat;
use crate::detect::value::number;
use crate::error::Result;

pub fn read(input: Input) -> Result<Read> {
    let mut builder = Builder::new(input);
    for_each_element(input, |element| {
        match element.name() {
            b"node" => {
                let vertex = builder.vertex(&element.required("id")?);
                builder.label(vertex, &element.attribute("label").unwrap_or_default());
            }
            b"edge" => {
                let weight = element.attribute("weight").and_then(|weight| number(&weight));
                builder.edge([&element.required("source")?, &element.required("target")?], weight);
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(builder.finish(GraphFormat::Gexf))
}
