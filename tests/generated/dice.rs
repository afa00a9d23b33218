//! The source of every choice in a run. The compiled program and the interpreter both use it.

/// Every throw is stirred in, so the last state stands for all that a run did, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dice(pub u64);

#[derive(Clone, Copy)]
pub struct Throw {
    pub number: u32,
    pub flip: bool,
}

impl Dice {
    /// Gives nothing, now and then, to call for a panic.
    pub fn throw(&mut self, site: u32, input: u32) -> Option<Throw> {
        let stirred = self.0 ^ u64::from(site) << 32 ^ u64::from(input);
        self.0 = stirred.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        // Some sites lean one way, so that loops run long and laps repeat.
        let percent = [50, 65, 50, 85, 35, 50, 99][site as usize % 7];
        let throw = Throw { number: (self.0 % 4) as u32, flip: (self.0 >> 8) % 100 < percent };
        let is_fragile = site.is_multiple_of(5);
        (!is_fragile || !(self.0 >> 20).is_multiple_of(25)).then_some(throw)
    }
}

impl Throw {
    pub fn maybe(self) -> Option<u32> {
        self.flip.then_some(self.number)
    }
}
