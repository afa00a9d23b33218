//! A lexer: small methods called for each byte, and a wide `match`.

pub enum Token {
    Word(usize),
    Number(u64),
    Text(usize),
    Operator(u8),
}

pub struct Tokenizer<'a> {
    source: &'a [u8],
    at: usize,
}

impl<'a> Tokenizer<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        Tokenizer { source, at: 0 }
    }

    pub fn token(&mut self) -> Option<Token> {
        while let Some(b' ' | b'\n') = self.peek() {
            self.at += 1;
        }
        let start = self.at;
        Some(match self.bump()? {
            digit @ b'0'..=b'9' => Token::Number(self.number(digit)),
            b'a'..=b'z' | b'_' => {
                while let Some(b'a'..=b'z' | b'0'..=b'9' | b'_') = self.peek() {
                    self.at += 1;
                }
                Token::Word(self.at - start)
            }
            b'"' => {
                while self.bump()? != b'"' {}
                Token::Text(self.at - start)
            }
            first @ (b'<' | b'>' | b'=') if self.peek() == Some(b'=') => {
                self.at += 1;
                Token::Operator(first | 0x80)
            }
            other => Token::Operator(other),
        })
    }

    fn number(&mut self, first: u8) -> u64 {
        let mut value = u64::from(first - b'0');
        while let Some(digit @ b'0'..=b'9') = self.peek() {
            value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            self.at += 1;
        }
        value
    }

    fn peek(&self) -> Option<u8> {
        self.source.get(self.at).copied()
    }

    fn bump(&mut self) -> Option<u8> {
        let byte = self.peek()?;
        self.at += 1;
        Some(byte)
    }
}
