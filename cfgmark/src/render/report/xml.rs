//! Writes XML in which any text stays text.

use crate::render::{visible, visible_lines};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, BytesText, Event};
use std::fmt::Display;
use std::io::{Result, Write};

pub struct Xml<'a>(Writer<&'a mut dyn Write>);

pub type Attributes<'a> = [(&'a str, &'a dyn Display)];

pub fn document(out: &mut dyn Write, root: impl FnOnce(&mut Xml) -> Result<()>) -> Result<()> {
    let mut xml = Xml(Writer::new_with_indent(out, ' ', 2));
    xml.0.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    root(&mut xml)?;
    writeln!(xml.0.into_inner())
}

fn start<'a>(name: &'a str, attributes: &Attributes) -> BytesStart<'a> {
    let mut start = BytesStart::new(name);
    for (key, value) in attributes {
        start.push_attribute((*key, &*visible(&value.to_string())));
    }
    start
}

impl Xml<'_> {
    pub fn empty(&mut self, name: &str, attributes: &Attributes) -> Result<()> {
        self.0.write_event(Event::Empty(start(name, attributes)))
    }

    pub fn parent(
        &mut self,
        name: &str,
        attributes: &Attributes,
        children: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.0.write_event(Event::Start(start(name, attributes)))?;
        children(self)?;
        self.0.write_event(Event::End(BytesEnd::new(name)))
    }

    pub fn text(&mut self, name: &str, attributes: &Attributes, lines: &[String]) -> Result<()> {
        let text = visible_lines(lines);
        self.parent(name, attributes, |xml| xml.0.write_event(Event::Text(BytesText::new(&text))))
    }
}
