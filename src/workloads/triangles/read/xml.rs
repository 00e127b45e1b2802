//! What GraphML and GEXF share: walking the elements of a document's first graph.

use std::borrow::Cow;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::Input;
use crate::error::{Error, Result};
use crate::input::LineError;

/// With its entities replaced. A lone `&` stays as it is.
pub fn unescaped(escaped: &[u8]) -> Cow<'_, [u8]> {
    let text = escaped.contains(&b'&').then(|| str::from_utf8(escaped).ok()).flatten();
    let plain = text.and_then(|text| quick_xml::escape::unescape(text).ok());
    plain.map_or(escaped.into(), |plain| plain.into_owned().into_bytes().into())
}

pub struct Element<'a> {
    tag: BytesStart<'a>,
    /// The document from the end of the opening tag on; nothing for an empty element.
    inside: &'a [u8],
}

impl Element<'_> {
    pub fn name(&self) -> &[u8] {
        self.tag.local_name().into_inner()
    }

    pub fn attribute(&self, name: &str) -> Option<Vec<u8>> {
        let mut attributes = self.tag.attributes();
        let mut valid = attributes.with_checks(false).map_while(Result::ok);
        valid
            .find(|it| it.key.as_ref() == name.as_bytes())
            .map(|it| unescaped(&it.value).into_owned())
    }

    pub fn required(&self, name: &str) -> Result<Vec<u8>, String> {
        let element = String::from_utf8_lossy(self.name());
        self.attribute(name).ok_or_else(|| format!("the {element} has no {name}"))
    }

    /// Up to its first child or its end.
    pub fn text(&self) -> Cow<'_, [u8]> {
        match self.inside.trim_ascii_start().strip_prefix(b"<![CDATA[") {
            Some(data) => data[..memchr::memmem::find(data, b"]]>").unwrap_or(0)].into(),
            None => unescaped(
                self.inside[..memchr::memchr(b'<', self.inside).unwrap_or(0)].trim_ascii(),
            ),
        }
    }
}

/// Calls `visit` at the start of each element, up to the second graph that is inside no other.
pub fn for_each_element(
    input: Input,
    mut visit: impl FnMut(&Element) -> Result<(), String>,
) -> Result<()> {
    let (text, bytes) = (input.text, input.text.bytes());
    let mut reader = Reader::from_reader(bytes);
    let (mut depth, mut graphs) = (0usize, 0);
    input.job.expect(bytes.len());
    loop {
        let offset = reader.buffer_position() as usize;
        let refuse = |cause: String| text.error_at(LineError::at(offset.min(bytes.len()), cause));
        let event = reader
            .read_event()
            .map_err(|cause| refuse(format!("the XML is damaged or cut short ({cause})")))?;
        let end = reader.buffer_position() as usize;
        let (element, opens) = match event {
            Event::Start(tag) => (Element { tag, inside: &bytes[end..] }, true),
            Event::Empty(tag) => (Element { tag, inside: b"" }, false),
            Event::End(_) => {
                depth = depth.saturating_sub(1);
                continue;
            }
            Event::Eof if depth > 0 => {
                return Err(refuse("an element is never closed; the file is cut short".to_owned()));
            }
            Event::Eof if graphs == 0 => {
                return Err(Error::invalid(format!("{} holds no <graph>", text.name())));
            }
            Event::Eof => return Ok(()),
            _ => continue,
        };
        input.job.advance(end - offset)?;
        graphs += usize::from(depth == 1 && element.name() == b"graph");
        if graphs > 1 {
            input.job.warn(
                format!("{} holds several graphs, and only the first was read", text.name()),
                None,
            );
            return Ok(());
        }
        depth += usize::from(opens);
        visit(&element).map_err(refuse)?;
    }
}
