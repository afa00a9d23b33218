//! Multiplies square matrices: tight, regular loops with no other branch.

pub fn multiply(left: &[u32], right: &[u32], size: usize) -> Vec<u32> {
    let mut product = vec![0; size * size];
    for row in 0..size {
        for column in 0..size {
            let mut sum = 0;
            for step in 0..size {
                sum += left[row * size + step] * right[step * size + column];
            }
            product[row * size + column] = sum;
        }
    }
    product
}
