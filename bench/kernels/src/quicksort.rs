//! Hoare's quicksort: recursion, and short bare loops that no predictor can learn.

pub fn sort(items: &mut [u32]) {
    if items.len() > 1 {
        let middle = partition(items);
        let (low, high) = items.split_at_mut(middle + 1);
        sort(low);
        sort(high);
    }
}

fn partition(items: &mut [u32]) -> usize {
    let pivot = items[(items.len() - 1) / 2];
    let (mut low, mut high) = (0, items.len() - 1);
    loop {
        while items[low] < pivot {
            low += 1;
        }
        while items[high] > pivot {
            high -= 1;
        }
        if low >= high {
            return high;
        }
        items.swap(low, high);
        low += 1;
        high -= 1;
    }
}
