//! GML: keys with values, of which a value in brackets is again such a list.

use super::builder::Builder;
use super::xml::unescaped;
use super::{Input, Read};
use crate::detect::GraphFormat;
use crate::detect::value::number;
use crate::error::{Error, Result};
use crate::format;
use crate::input::LineError;

#[derive(Clone, Copy)]
enum Value<'a> {
    /// Its contents come next.
    List,
    Plain(&'a [u8]),
}

struct Parser<'a> {
    bytes: &'a [u8],
    at: usize,
}

pub fn read(input: Input) -> Result<Read> {
    let text = input.text;
    let (mut parser, mut builder) = (Parser { bytes: text.bytes(), at: 0 }, Builder::new(input));
    let mut graphs = 0;
    let mut read_graphs = || {
        while let Some((key, value)) = parser.pair(true)? {
            match value {
                Value::List if key == b"graph" && graphs == 0 => {
                    parser.graph(&mut builder, input)?
                }
                other => parser.skip(other)?,
            }
            graphs += usize::from(key == b"graph");
        }
        Ok(())
    };
    let outcome = read_graphs().map_err(|error| text.error_at(error));
    input.job.check().and(outcome)?;
    match graphs {
        0 => return Err(Error::invalid(format!("{} holds no GML graph", text.name()))),
        1 => {}
        _ => input.job.warn(
            format!("{} holds several graphs, and only the first was read", text.name()),
            None,
        ),
    }
    Ok(builder.finish(GraphFormat::Gml))
}

impl<'a> Parser<'a> {
    fn error(&self, cause: impl Into<String>) -> LineError {
        LineError::at(self.at, cause)
    }

    fn token(&mut self) -> Result<Option<&'a [u8]>, LineError> {
        loop {
            let rest = self.bytes[self.at..].trim_ascii_start();
            self.at = self.bytes.len() - rest.len();
            let len = match rest.first() {
                None => return Ok(None),
                Some(b'#') => {
                    self.at += memchr::memchr(b'\n', rest).unwrap_or(rest.len());
                    continue;
                }
                Some(b'[' | b']') => 1,
                Some(b'"') => {
                    2 + memchr::memchr(b'"', &rest[1..])
                        .ok_or_else(|| self.error("a quote is never closed"))?
                }
                _ => rest
                    .iter()
                    .take_while(|it| !it.is_ascii_whitespace() && !b"[]".contains(it))
                    .count(),
            };
            self.at += len;
            return Ok(Some(&rest[..len]));
        }
    }

    /// `None` at the end of the list, which at the top is the end of the file.
    fn pair(&mut self, is_top: bool) -> Result<Option<(&'a [u8], Value<'a>)>, LineError> {
        const CUT_SHORT: &str = "a bracket is never closed; the file is cut short";
        let key = match self.token()? {
            None if is_top => return Ok(None),
            None => return Err(self.error(CUT_SHORT)),
            Some(b"]") if !is_top => return Ok(None),
            Some(key) if key[0].is_ascii_alphabetic() || key[0] == b'_' => key,
            Some(other) => {
                return Err(
                    self.error(format!("{} stands where a GML key belongs", format::quoted(other)))
                );
            }
        };
        let value = match self.token()?.ok_or_else(|| self.error(CUT_SHORT))? {
            b"[" => Value::List,
            b"]" => return Err(self.error(format!("the key {} has no value", format::quoted(key)))),
            [b'"', quoted @ .., b'"'] => Value::Plain(quoted),
            plain => Value::Plain(plain),
        };
        Ok(Some((key, value)))
    }

    /// Counts brackets in place of recursing, so that no nesting is too deep.
    fn skip(&mut self, value: Value) -> Result<(), LineError> {
        let mut depth = usize::from(matches!(value, Value::List));
        while depth > 0 {
            match self.pair(false)? {
                Some((_, Value::List)) => depth += 1,
                Some(_) => {}
                None => depth -= 1,
            }
        }
        Ok(())
    }

    /// The plain values of the `wanted` keys in the rest of a list.
    fn values<const N: usize>(
        &mut self,
        wanted: [&[u8]; N],
    ) -> Result<[Option<&'a [u8]>; N], LineError> {
        let mut values = [None; N];
        while let Some((key, value)) = self.pair(false)? {
            match (wanted.iter().position(|wanted| *wanted == key), value) {
                (Some(at), Value::Plain(value)) => values[at] = Some(value),
                _ => self.skip(value)?,
            }
        }
        Ok(values)
    }

    fn graph(&mut self, builder: &mut Builder, input: Input) -> Result<(), LineError> {
        while let Some(pair) = self.pair(false)? {
            input.job.check().map_err(|cancelled| self.error(cancelled.to_string()))?;
            match pair {
                (b"node", Value::List) => {
                    let [id, label, name] = self.values([b"id", b"label", b"name"])?;
                    let vertex = builder
                        .vertex(id.or(label).ok_or_else(|| self.error("the node has no id"))?);
                    builder.label(vertex, &unescaped(label.or(name).unwrap_or_default()));
                }
                (b"edge", Value::List) => {
                    let keys: [&[u8]; 4] = [b"source", b"target", b"weight", b"value"];
                    let [Some(source), Some(target), weight, value] = self.values(keys)? else {
                        return Err(self.error("the edge lacks its source or its target"));
                    };
                    builder.edge([source, target], weight.or(value).and_then(number));
                }
                (_, other) => self.skip(other)?,
            }
        }
        Ok(())
    }
}
