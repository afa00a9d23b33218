//! Edits Rust libraries, which are `ar` archives of metadata and machine code.

const MAGIC: &[u8] = b"!<arch>\n";
const HEADER: usize = 60;
const METADATA: &[u8] = b"lib.rmeta";
/// The name of the index of symbols. It holds their count, and then where each one's member is.
const INDEX: &[u8] = b"/ ";

/// The library with only its metadata, and an index of no symbols, which linkers insist on.
pub fn without_code(library: &[u8]) -> Option<Vec<u8>> {
    let index = format!("{:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n\0\0\0\0", "/", 0, 0, 0, 0, 4);
    let metadata = members(library)?.into_iter().filter(|it| it.starts_with(METADATA));
    Some([MAGIC, index.as_bytes()].into_iter().chain(metadata).collect::<Vec<_>>().concat())
}

/// The library with the metadata of another build of the same crate.
pub fn with_metadata_of(library: &[u8], other: &[u8]) -> Option<Vec<u8>> {
    let (own, others) = (members(library)?, members(other)?);
    let (mut joined, mut was_at, mut moves) = (MAGIC.to_vec(), MAGIC.len(), Vec::new());
    for &member in &own {
        moves.push([was_at, joined.len()].map(|at| (at as u32).to_be_bytes()));
        was_at += member.len();
        joined.extend(match member.starts_with(METADATA) {
            true => others.iter().find(|it| it[..16] == member[..16])?,
            false => member,
        });
    }
    let index = own.first().filter(|it| it.starts_with(INDEX))?;
    let (count, places) = joined[MAGIC.len()..][HEADER..index.len()].split_first_chunk_mut()?;
    for place in places.chunks_exact_mut(4).take(u32::from_be_bytes(*count) as usize) {
        let [_, now] = moves.iter().find(|[was, _]| was == place)?;
        place.copy_from_slice(now);
    }
    Some(joined)
}

/// Each with its header.
fn members(library: &[u8]) -> Option<Vec<&[u8]>> {
    let (mut members, mut rest) = (Vec::new(), library.strip_prefix(MAGIC)?);
    while !rest.is_empty() {
        let size: usize = std::str::from_utf8(rest.get(48..58)?).ok()?.trim().parse().ok()?;
        let member;
        (member, rest) = rest.split_at_checked(HEADER + size.next_multiple_of(2))?;
        members.push(member);
    }
    Some(members)
}
