//! Each function gives 1 whether its macro jumps or not, and comes out at the same place.

macro_rules! or_jump {
    ($value:expr, $jump:expr) => {
        if let Some(value) = $value { value } else { $jump }
    };
}

#[cfgmark_runtime::trace_paths]
pub mod traced {
    pub fn in_a_break(input: Option<u32>) -> u32 {
        let value = loop {
            break or_jump!(input, break 1);
        };
        value
    }

    pub fn at_the_end_of_a_block(input: Option<u32>) -> u32 {
        let value = 'block: { or_jump!(input, break 'block 1) };
        value
    }

    pub fn defined_in_the_block(input: Option<u32>) -> u32 {
        let value = 'block: {
            macro_rules! unwrap {
                () => {
                    or_jump!(input, break 'block 1)
                };
            }
            unwrap!()
        };
        value
    }

    pub fn break_in_a_test(input: Option<u32>) -> u32 {
        'laps: while or_jump!(input, break 'laps) > 1 {}
        1
    }

    pub fn break_in_a_scrutinee(input: Option<u32>) -> u32 {
        'laps: while let 2 = or_jump!(input, break 'laps) {}
        1
    }

    pub fn continue_in_a_test(mut input: Option<u32>) -> u32 {
        'laps: while or_jump!(input.replace(1), continue 'laps) > 1 {}
        1
    }

    pub fn continue_in_a_scrutinee(mut input: Option<u32>) -> u32 {
        'laps: while let 2 = or_jump!(input.replace(1), continue 'laps) {}
        1
    }
}

#[cfg(test)]
fn call_each(input: Option<u32>) {
    use traced::*;
    let functions = [
        in_a_break,
        at_the_end_of_a_block,
        defined_in_the_block,
        break_in_a_test,
        break_in_a_scrutinee,
        continue_in_a_test,
        continue_in_a_scrutinee,
    ];
    assert_eq!(functions.map(|function| function(input)), [1; 7]);
}

#[test]
fn stays() {
    call_each(Some(1));
}

#[test]
fn jumps() {
    call_each(None);
}
