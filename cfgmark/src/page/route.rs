//! Writes a path of any length in a line or two.

use crate::steps::letters;
use cfgmark_flow::LinkId;

/// How many links are read, and how many letters are written.
const MOST_READ: usize = 5_000;
const MOST_WRITTEN: usize = 80;
const LONGEST_LAP: usize = 40;

/// The start of a path with its repeats folded, as in `a (b c)×3 d`, and how many links that is.
pub fn fold(links: impl Iterator<Item = LinkId>) -> (String, usize) {
    let links: Vec<LinkId> = links.take(MOST_READ).collect();
    let (mut parts, mut rest, mut written) = (Vec::new(), &links[..], 0);
    while !rest.is_empty() && written < MOST_WRITTEN {
        let laps = |length: usize| {
            rest.chunks_exact(length).take_while(|it| *it == &rest[..length]).count()
        };
        let repeats = (1..=LONGEST_LAP.min(rest.len() / 2)).map(|length| (length, laps(length)));
        let (length, laps) = repeats.into_iter().find(|it| it.1 > 1).unwrap_or((1, 1));
        let lap = letters(&rest[..length]);
        parts.push(if laps > 1 { format!("({lap})×{laps}") } else { lap });
        (rest, written) = (&rest[length * laps..], written + length);
    }
    (parts.join(" "), links.len() - rest.len())
}

#[test]
fn a_folded_path_unfolds_to_as_many_of_its_links_as_it_says() {
    use cfgmark_flow::Id;
    let mut random = fastrand::Rng::with_seed(3);
    for length in (0..300).chain([2 * MOST_READ]) {
        let links: Vec<_> = (0..length).map(|_| LinkId::new(random.usize(..3))).collect();
        let (text, shown) = fold(links.iter().copied());
        let (mut unfolded, mut start) = (Vec::new(), 0);
        for word in text.split_whitespace() {
            start = if word.starts_with('(') { unfolded.len() } else { start };
            let (letter, laps) = word.split_once(")×").unwrap_or((word, "1"));
            unfolded.push(letter.trim_start_matches('('));
            unfolded.extend(unfolded[start..].repeat(laps.parse::<usize>().unwrap() - 1));
        }
        assert_eq!(unfolded.join(" "), letters(&links[..shown]));
        assert!(shown >= length.min(MOST_WRITTEN));
    }
    assert_eq!(fold([0, 1, 2, 1, 2, 1, 2, 3].map(LinkId::new).into_iter()).0, "a (b c)×3 d");
}
