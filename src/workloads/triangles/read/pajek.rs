//! Pajek: sections that each open with a `*Keyword`.

use super::builder::Builder;
use super::rows::index;
use super::{Input, Read};
use crate::detect::GraphFormat;
use crate::detect::value::{number, whole_number};
use crate::error::Result;
use crate::format;
use crate::input::{LineError, lines, words};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    /// Before `*Vertices`.
    Start,
    Vertices,
    Pairs,
    Lists,
    /// With the number of cells so far.
    Matrix(u64),
    /// Partitions, vectors and the like, which have a `*Vertices` of their own.
    Other,
}

struct Network {
    builder: Builder,
    section: Section,
    vertices: u64,
    /// In a two-mode network, the vertices of the first mode; else 0.
    first_mode: u64,
}

pub fn read(input: Input) -> Result<Read> {
    let text = input.text;
    let mut network = Network {
        builder: Builder::new(input),
        section: Section::Start,
        vertices: 0,
        first_mode: 0,
    };
    for (offset, line) in lines(text.bytes()) {
        input.job.check()?;
        let outcome = match line {
            [] | [b'%' | b'#', ..] | [b'/', b'*', ..] => Ok(()),
            [b'*', heading @ ..] if network.is_next_network(heading) => {
                let cause =
                    format!("{} holds several networks, and only the first was read", text.name());
                input.job.warn(cause, None);
                break;
            }
            [b'*', heading @ ..] => {
                network.end_section().and_then(|()| network.open_section(heading))
            }
            _ => network.read_line(line),
        };
        outcome.map_err(|cause| text.error_at(LineError::at(offset, cause)))?;
    }
    network.end_section().map_err(|cause| text.error_at(LineError::at(text.range.len(), cause)))?;
    Ok(network.builder.finish(GraphFormat::Pajek))
}

impl Network {
    fn is_next_network(&self, heading: &[u8]) -> bool {
        let keyword = words(heading).next().unwrap_or_default();
        keyword.eq_ignore_ascii_case(b"network") && self.section != Section::Start
    }

    fn open_section(&mut self, heading: &[u8]) -> Result<(), String> {
        let mut words = words(heading);
        let keyword = words.next().unwrap_or_default().to_ascii_lowercase();
        self.section = match (&keyword[..], self.section) {
            (b"network", _) => Section::Start,
            (b"vertices", Section::Start) => {
                let count = words.next().and_then(whole_number);
                self.vertices = count.ok_or("*Vertices is not followed by their number")?;
                self.first_mode =
                    words.next().and_then(whole_number).unwrap_or(0).min(self.vertices);
                Section::Vertices
            }
            (_, Section::Start) => return Err("a Pajek network starts with *Vertices".to_owned()),
            (b"edges" | b"arcs", _) => Section::Pairs,
            (b"edgeslist" | b"arcslist", _) => Section::Lists,
            (b"matrix", _) => Section::Matrix(0),
            (b"partition" | b"vector" | b"permutation" | b"cluster" | b"hierarchy", _)
            | (b"vertices", Section::Other) => Section::Other,
            _ => {
                return Err(format!(
                    "{} is no section of a Pajek network",
                    format::quoted(heading)
                ));
            }
        };
        Ok(())
    }

    /// The rows and columns of a matrix, and the vertex before that of its first column.
    fn matrix_shape(&self) -> (u64, u64, u64) {
        match self.first_mode {
            0 => (self.vertices, self.vertices, 0),
            first => (first, self.vertices - first, first),
        }
    }

    fn end_section(&self) -> Result<(), String> {
        let (rows, columns, _) = self.matrix_shape();
        match self.section {
            Section::Matrix(cells) if Some(cells) != rows.checked_mul(columns) => Err(format!(
                "the matrix should be {rows} x {columns}, but has {}",
                format::counted(cells, "value")
            )),
            _ => Ok(()),
        }
    }

    fn vertex(&mut self, id: u64) -> u32 {
        self.builder.vertex(itoa::Buffer::new().format(id).as_bytes())
    }

    fn listed_vertex(&mut self, field: Option<&[u8]>) -> Result<u32, String> {
        // Vertices count from 1, but some writers count from 0.
        let id = index(field.ok_or("the edge has only one vertex")?, &(0..=self.vertices))?;
        Ok(self.vertex(id))
    }

    fn read_line(&mut self, line: &[u8]) -> Result<(), String> {
        let mut fields = words(line);
        match self.section {
            Section::Start => return Err("a Pajek network starts with *Vertices".to_owned()),
            Section::Other => {}
            Section::Vertices => {
                let id = fields.next();
                let vertex = self.listed_vertex(id)?;
                let label = match line[id.map_or(0, <[u8]>::len)..].trim_ascii_start() {
                    [b'"', quoted @ ..] => quoted.split(|&byte| byte == b'"').next(),
                    _ => fields.next(),
                };
                self.builder.label(vertex, &super::xml::unescaped(label.unwrap_or_default()));
            }
            Section::Pairs => {
                // A network of several relations may number each line's.
                let mut fields = fields.skip_while(|field| field.ends_with(b":"));
                let ends = [self.listed_vertex(fields.next())?, self.listed_vertex(fields.next())?];
                self.builder.join(ends, fields.next().and_then(number));
            }
            Section::Lists => {
                let vertex = self.listed_vertex(fields.next())?;
                for field in fields {
                    let neighbour = self.listed_vertex(Some(field))?;
                    self.builder.join([vertex, neighbour], None);
                }
            }
            Section::Matrix(mut cells) => {
                let (_, columns, before) = self.matrix_shape();
                for field in fields {
                    let refuse = || format!("{} is not a number", format::quoted(field));
                    if number(field).ok_or_else(refuse)? != 0.0 && columns > 0 {
                        let ends = [cells / columns + 1, before + cells % columns + 1];
                        let ends = ends.map(|id| self.vertex(id));
                        self.builder.join(ends, None);
                    }
                    cells += 1;
                }
                self.section = Section::Matrix(cells);
            }
        }
        Ok(())
    }
}
