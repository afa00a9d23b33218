//! Variables whose every part is tagged with the definitions that gave it its value.

use super::tree::{Name, Place};

/// The line of a definition, and the place that it named.
pub type Tag = (usize, String);

#[derive(Clone, Default)]
pub struct Memory {
    /// The innermost come last.
    pub variables: Vec<Vec<Part>>,
}

/// A variable, or a field of one. Only those with no fields of their own hold numbers.
#[derive(Clone)]
pub struct Part {
    pub name: String,
    pub numbers: Vec<u32>,
    pub tags: Vec<Tag>,
}

impl Memory {
    pub fn declare(&mut self, name: Name, line: usize, numbers: &mut impl Iterator<Item = u32>) {
        let layout: &[(&str, usize)] = match name {
            "p" | "s" => &[("", 0), (".x", 1), (".t", 0), (".t.0", 1), (".t.1", 1)],
            "r" | "v" => &[("", 2)],
            _ => &[("", 1)],
        };
        let part = |&(path, size): &(&str, usize)| Part {
            name: format!("{name}{path}"),
            numbers: vec![0; size],
            tags: Vec::new(),
        };
        self.variables.push(layout.iter().map(part).collect());
        self.assign(&Place(name.into()), line, numbers);
    }

    /// The place first, and then all that it holds.
    pub fn parts(&mut self, place: &Place) -> impl Iterator<Item = &mut Part> {
        let variable = self.variables.iter_mut().rfind(|it| it[0].name == place.variable());
        variable.unwrap().iter_mut().filter(|it| it.name.starts_with(place.name()))
    }

    pub fn assign(&mut self, place: &Place, line: usize, numbers: &mut impl Iterator<Item = u32>) {
        for part in self.parts(place) {
            part.numbers.fill_with(|| numbers.next().unwrap());
            part.tags = vec![(line, place.name().to_owned())];
        }
    }

    /// A change that leaves the earlier definitions standing.
    pub fn tag(&mut self, place: &Place, line: usize) {
        let tag = (line, place.name().to_owned());
        self.parts(place)
            .filter(|it| !it.tags.contains(&tag))
            .for_each(|it| it.tags.push(tag.clone()));
    }

    pub fn numbers(&mut self, place: &Place) -> &mut Vec<u32> {
        &mut self.parts(place).find(|it| !it.name.ends_with(['p', 's', 't'])).unwrap().numbers
    }
}
