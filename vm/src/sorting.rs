//! Stable sorts for the engine's own lists, as opposed to a program's data.
//!
//! The standard library's sort is 4 KB of code for each type and comparison. In the small C library these all share one.

use std::cmp::Ordering;

#[inline]
pub fn sort<T: Ord>(items: &mut [T]) {
    sort_by(items, T::cmp);
}

#[inline]
pub fn sort_by_key<T, K: Ord>(items: &mut [T], mut key: impl FnMut(&T) -> K) {
    sort_by(items, |a, b| key(a).cmp(&key(b)));
}

#[inline]
pub fn sort_by<T>(items: &mut [T], mut compare: impl FnMut(&T, &T) -> Ordering) {
    if cfg!(fajin_small) {
        let swaps = swaps_that_sort(items.len(), &mut |a, b| compare(&items[a], &items[b]));
        apply(items, swaps);
    } else {
        items.sort_by(compare);
    }
}

pub fn sort_by_cached_key<T, K: Ord>(items: &mut [T], key: impl FnMut(&T) -> K) {
    let keys = Vec::from_iter(items.iter().map(key));
    apply(items, swaps_that_sort(keys.len(), &mut |a, b| keys[a].cmp(&keys[b])));
}

fn apply<T>(items: &mut [T], swaps: Vec<usize>) {
    swaps.into_iter().enumerate().for_each(|(position, other)| items.swap(position, other));
}

/// For each position in turn, the one to swap it with. It allocates nothing for items that are in order already.
#[inline(never)]
fn swaps_that_sort(count: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<usize> {
    if (1..count).all(|next| compare(next - 1, next).is_le()) {
        return Vec::new();
    }
    let mut sources = Vec::from_iter(0..count);
    sources.sort_by(|&a, &b| compare(a, b));
    for position in 0..count {
        // An earlier swap may have moved the item on.
        while sources[position] < position {
            sources[position] = sources[sources[position]];
        }
    }
    sources
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_shared_sort_is_stable() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in 0..200 {
            let mut items = Vec::from_iter((0..count).map(|number| (random.u8(..20), number)));
            let mut expected = items.clone();
            expected.sort_unstable();
            super::sort_by_cached_key(&mut items, |&(key, _)| key);
            assert_eq!(items, expected);
        }
    }
}
