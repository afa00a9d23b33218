//! The required runs of links, and which of them no path has met yet.

use crate::criteria::{PrefixId, Trie};
use cfgmark_flow::{LinkId, Table};
use rustc_hash::FxHashSet;
use std::cmp::Reverse;

pub struct Runs {
    trie: Trie<LinkId>,
    prefixes: Table<PrefixId, Prefix>,
}

#[derive(Clone, Default)]
struct Prefix {
    /// It is a whole run.
    required: bool,
    /// It is a whole run that no path has met.
    wanted: bool,
    /// How many wanted runs start with it.
    wanted_from_here: usize,
    longer: Vec<(LinkId, PrefixId)>,
}

impl Runs {
    pub fn new(required: &[Vec<LinkId>]) -> Runs {
        let mut trie = Trie::default();
        let runs = required.iter().filter(|run| !run.is_empty());
        let runs: Vec<_> = runs.map(|run| trie.add(trie.empty(), run.iter().copied())).collect();
        let mut prefixes = trie.table(Prefix::default());
        for run in runs {
            prefixes[run] =
                Prefix { required: true, wanted: true, wanted_from_here: 1, longer: Vec::new() };
        }
        // A prefix is numbered before all that extend it.
        for id in prefixes.ids().rev() {
            if let Some((shorter, link)) = trie.backward(id).next() {
                prefixes[shorter].wanted_from_here += prefixes[id].wanted_from_here;
                prefixes[shorter].longer.push((link, id));
            }
        }
        Runs { trie, prefixes }
    }

    pub fn are_all_met(&self) -> bool {
        self.prefixes[self.trie.empty()].wanted_from_here == 0
    }

    /// Adds `link` to a path, and notes the runs that this meets. `begun` holds the path's endings
    /// that start some run, the longest first.
    pub fn pass(&mut self, begun: &mut Vec<PrefixId>, link: LinkId) {
        self.advance(begun, link);
        for &run in begun.iter() {
            if std::mem::take(&mut self.prefixes[run].wanted) {
                for prefix in self.trie.backward(run).map(|(shorter, _)| shorter).chain([run]) {
                    self.prefixes[prefix].wanted_from_here -= 1;
                }
            }
        }
    }

    /// A wanted run that starts with `link` and goes on by none of `barred`.
    pub fn starting_with(&self, link: LinkId, barred: &FxHashSet<LinkId>) -> Option<Vec<LinkId>> {
        let start = self.trie.longer(self.trie.empty(), link)?;
        Some(self.trie.items(self.wanted_after(start, barred)?))
    }

    /// The links that would finish a wanted run that has `begun`, with none of `barred`.
    pub fn rest_of_any(
        &self,
        begun: &[PrefixId],
        barred: &FxHashSet<LinkId>,
    ) -> Option<Vec<LinkId>> {
        begun.iter().find_map(|&start| {
            let mut run = self.trie.items(self.wanted_after(start, barred)?);
            Some(run.split_off(self.trie.backward(start).count()))
        })
    }

    /// Whether a path that has `begun` these has just finished a wanted run.
    pub fn ends_wanted(&self, begun: &[PrefixId]) -> bool {
        begun.iter().any(|&it| self.prefixes[it].wanted)
    }

    /// The longest of `begun` that a wanted run starts with.
    pub fn longest_wanted(&self, begun: &[PrefixId]) -> Option<PrefixId> {
        begun.iter().copied().find(|&it| self.prefixes[it].wanted_from_here > 0)
    }

    /// Takes paths from `offered` for as long as one meets more runs, the one that meets most first.
    pub fn meet_with(&mut self, offered: &[Vec<LinkId>]) -> Vec<Vec<LinkId>> {
        let mut open: Vec<_> = offered.iter().map(|path| (path, self.met_by(path))).collect();
        let mut taken = Vec::new();
        loop {
            open.iter_mut().for_each(|it| it.1.retain(|&run| self.prefixes[run].wanted));
            open.retain(|it| !it.1.is_empty());
            let best = open.iter().min_by_key(|(path, met)| (Reverse(met.len()), path.len()));
            let Some(&(path, _)) = best else { return taken };
            let mut begun = Vec::new();
            path.iter().for_each(|&link| self.pass(&mut begun, link));
            taken.push(path.clone());
        }
    }

    /// Drops each path whose runs all lie on others or on those `kept`, trying the last path first.
    pub fn drop_needless(&self, paths: &mut Vec<Vec<LinkId>>, kept: &[Vec<LinkId>]) {
        let met: Vec<_> = paths.iter().map(|path| self.met_by(path)).collect();
        let mut holders = self.trie.table(0_usize);
        let elsewhere = kept.iter().flat_map(|path| self.met_by(path));
        met.iter().flatten().copied().chain(elsewhere).for_each(|run| holders[run] += 1);
        for (at, runs) in met.iter().enumerate().rev() {
            if runs.iter().all(|&run| holders[run] > 1) {
                runs.iter().for_each(|&run| holders[run] -= 1);
                paths.remove(at);
            }
        }
    }

    fn met_by(&self, path: &[LinkId]) -> FxHashSet<PrefixId> {
        let (mut met, mut begun) = (FxHashSet::default(), Vec::new());
        for &link in path {
            self.advance(&mut begun, link);
            met.extend(begun.iter().filter(|&&prefix| self.prefixes[prefix].required));
        }
        met
    }

    /// The same as [`Runs::pass`], but it only tries the link, and meets nothing.
    pub fn advance(&self, begun: &mut Vec<PrefixId>, link: LinkId) {
        begun.push(self.trie.empty());
        begun.retain_mut(|at| self.trie.longer(*at, link).map(|longer| *at = longer).is_some());
    }

    fn wanted_after(&self, start: PrefixId, barred: &FxHashSet<LinkId>) -> Option<PrefixId> {
        let is_live = |id: PrefixId| self.prefixes[id].wanted_from_here > 0;
        let mut stack = Vec::from_iter(is_live(start).then_some(start));
        while let Some(id) = stack.pop() {
            if self.prefixes[id].wanted {
                return Some(id);
            }
            let longer = self.prefixes[id].longer.iter();
            let open = longer.filter(|(link, id)| is_live(*id) && !barred.contains(link));
            stack.extend(open.map(|(_, id)| id));
        }
        None
    }
}
