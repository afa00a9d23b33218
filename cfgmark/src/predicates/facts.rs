//! What a path has taken to be so, to tell when it plainly contradicts itself.
//!
//! This is no solver. It sees false constants, one expression taken both ways, and one expression
//! held to constants or variants that exclude each other.

use super::value::{Shape, Value};
use cfgmark_flow::phrase::Head;
use rpds::{List, RedBlackTreeMap};
use std::rc::Rc;

#[derive(Clone, Default)]
pub struct Facts {
    truths: RedBlackTreeMap<Rc<str>, bool>,
    /// Each expression has one head from each of its lists.
    heads: RedBlackTreeMap<Rc<str>, List<Vec<Head>>>,
}

impl Facts {
    /// Returns whether it can be so, for all that is plain.
    pub fn add(&mut self, claim: &Value, truth: bool) -> bool {
        match &*claim.shape {
            Shape::Truth(known) => *known == truth,
            Shape::Not(inner) => self.add(inner, !truth),
            Shape::Comparison { left, operator, right, is_total } => {
                let (left, right, operator) = match &**operator {
                    ">" => (right, left, "<"),
                    ">=" => (right, left, "<="),
                    "==" | "!=" if left.text > right.text => (right, left, &**operator),
                    operator => (left, right, operator),
                };
                match operator {
                    "!=" => self.compare(left, "==", right, !truth),
                    "<=" if *is_total => self.compare(right, "<", left, !truth),
                    _ => self.compare(left, operator, right, truth),
                }
            }
            Shape::Matches(subject, heads) if truth => {
                self.state(claim.text.clone(), true) && self.confine(subject, heads.clone())
            }
            _ => self.state(claim.text.clone(), truth),
        }
    }

    fn compare(&mut self, left: &Value, operator: &str, right: &Value, truth: bool) -> bool {
        let (least, most) = (i128::MIN, i128::MAX);
        let confined = match (left.integer(), operator, right.integer(), truth) {
            (Some(left), "==", Some(right), _) => return (left == right) == truth,
            (Some(left), "<", Some(right), _) => return (left < right) == truth,
            (Some(it), "==", _, true) => Some((right, it, it)),
            (_, "==", Some(it), true) => Some((left, it, it)),
            (Some(it), "<", _, true) => Some((right, it.saturating_add(1), most)),
            (Some(it), "<", _, false) => Some((right, least, it)),
            (_, "<", Some(it), true) => Some((left, least, it.saturating_sub(1))),
            (_, "<", Some(it), false) => Some((left, it, most)),
            _ => None,
        };
        self.state(left.binary(operator, right).text, truth)
            && confined
                .is_none_or(|(it, low, high)| self.confine(it, vec![Head::Between(low, high)]))
    }

    fn state(&mut self, claim: Rc<str>, truth: bool) -> bool {
        let earlier = self.truths.get(&claim).copied();
        self.truths.insert_mut(claim, truth);
        earlier != Some(!truth)
    }

    fn confine(&mut self, subject: &Value, heads: Vec<Head>) -> bool {
        let earlier = self.heads.get(&subject.text).cloned().unwrap_or_default();
        let is_possible = !earlier.iter().any(|it| Head::are_apart(it, &heads));
        // Bounds narrow one another, so that a long row of comparisons keeps one.
        let later = match (earlier.first().map(Vec::as_slice), &heads[..]) {
            (Some(&[Head::Between(a, b)]), &[Head::Between(c, d)]) => {
                let rest = earlier.drop_first().unwrap_or_default();
                rest.push_front(vec![Head::Between(a.max(c), b.min(d))])
            }
            _ => earlier.push_front(heads),
        };
        self.heads.insert_mut(subject.text.clone(), later);
        is_possible
    }
}
