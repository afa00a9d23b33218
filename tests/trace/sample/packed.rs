#[repr(C, packed)]
pub struct Packed {
    pub flag: u8,
    pub count: u32,
}

impl Packed {
    pub fn bump(&mut self) -> u32 {
        self.count += 1;
        self.count
    }
}
