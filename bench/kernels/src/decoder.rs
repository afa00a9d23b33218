//! Decodes a URL-encoded form: one long loop that branches on each byte.

pub fn decode(input: &[u8]) -> Option<Vec<u8>> {
    let mut output = Vec::with_capacity(input.len());
    let mut at = 0;
    while at < input.len() {
        match input[at] {
            b'+' => output.push(b' '),
            b'%' => {
                let high = hex_digit(*input.get(at + 1)?)?;
                let low = hex_digit(*input.get(at + 2)?)?;
                output.push(high * 16 + low);
                at += 2;
            }
            other => output.push(other),
        }
        at += 1;
    }
    Some(output)
}

fn hex_digit(byte: u8) -> Option<u8> {
    match byte {
        b'0'..=b'9' => Some(byte - b'0'),
        b'a'..=b'f' => Some(byte - b'a' + 10),
        b'A'..=b'F' => Some(byte - b'A' + 10),
        _ => None,
    }
}
