//! The file that holds sessions, on this machine and on their way to others.
//!
//! It has eight bytes of magic, then the version and a CRC-32 of the rest as little-endian `u32`s,
//! then the sessions in postcard's encoding.

use super::session::Session;
use anyhow::{Context, Result, ensure};
use std::io::Read;
use std::path::Path;

pub const EXTENSION: &str = "cfgmark";
const MAGIC: &[u8; 8] = b"cfgmarkA";
/// Users keep these files, so any change to what they hold needs a new version and a migration.
const VERSION: u32 = 1;

pub fn encode(sessions: &[Session]) -> Vec<u8> {
    let header = [&MAGIC[..], &VERSION.to_le_bytes(), &[0; 4]].concat();
    let body = header.len();
    let mut bytes = postcard::to_extend(sessions, header).expect("sessions have known lengths");
    let checksum = crc32fast::hash(&bytes[body..]);
    bytes[body - 4..body].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

/// What follows the magic.
fn after_magic(bytes: &[u8]) -> Result<&[u8]> {
    bytes.strip_prefix(MAGIC).context("it is damaged, or is not cfgmark's")
}

pub fn decode(bytes: &[u8]) -> Result<Vec<Session>> {
    let rest = after_magic(bytes)?;
    let number = |bytes: &[u8]| {
        bytes.first_chunk().copied().map(u32::from_le_bytes).context("it is cut short")
    };
    let version = number(rest)?;
    ensure!(
        version == VERSION,
        "it is in format {version}, and this cfgmark reads format {VERSION}"
    );
    ensure!(number(&rest[4..])? == crc32fast::hash(&rest[8..]), "it is damaged or cut short");
    let sessions: Vec<Session> = postcard::from_bytes(&rest[8..]).context("it is damaged")?;
    let is_sound = |session: &Session| {
        session.trees.values().all(|tree| {
            tree.is_sound() && tree.calls.iter().all(|call| call.owner <= session.stray())
        })
    };
    ensure!(sessions.iter().all(is_sound), "it is damaged");
    Ok(sessions)
}

pub fn read(path: &Path) -> Result<Vec<Session>> {
    decode(&load(path)?)
}

/// The bytes of an archive. Any other file is refused at its start, however long it is.
pub fn load(path: &Path) -> Result<Vec<u8>> {
    let (mut file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
    file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
    after_magic(&bytes)?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
