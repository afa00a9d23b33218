//! Follows each value that matters back to the definitions that reach it.
//!
//! A function is searched once for each thing that callers ask of it, and what it then needs goes
//! back only to the calls that asked. Only the function that the slice starts in, and those that
//! lead to it, answer to all their callers.

use super::calls::Calls;
use super::code::{Code, Point};
use super::parts::{Portion, Spot};
use crate::project::FunctionId;
use crate::replay::Programs;
use crate::slice::Sites;
use cfgmark_flow::data::*;
use cfgmark_flow::{Id, Table, ids};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::rc::Rc;

ids! { pub InquiryId; }

/// The work after which a search that tells parts apart gives up. Methods that share a name pass
/// each other's fields round, and so can make every sequence of them.
const MOST_TASKS: usize = 2_000_000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Goal {
    /// Whatever it is given, in any call.
    Open,
    Result(Portion),
    /// What a call does to an argument or to a captured variable.
    Change(VariableId, Portion),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Want {
    pub root: VariableId,
    pub portion: Portion,
    /// Only changes to it matter here. The caller follows what it was before.
    pub is_change: bool,
}

/// What an inquiry needs from before its function began.
#[derive(Clone, PartialEq, Eq)]
enum Need {
    Call,
    Value(Want),
}

/// One function, searched for one goal.
struct Inquiry<'p> {
    code: Rc<Code<'p>>,
    is_open: bool,
    followed: FxHashSet<(Point, Want)>,
    marked: FxHashSet<OpId>,
    used: FxHashSet<OpId>,
    needs: Vec<Need>,
    askers: Vec<(InquiryId, OpId)>,
}

enum Task {
    Follow(InquiryId, Point, Want),
    Mark(InquiryId, OpId),
    Use(InquiryId, OpId),
    /// The first has a need, which an operation of the second must meet.
    Meet(InquiryId, Need, InquiryId, OpId),
}

pub struct Search<'a, 'p> {
    pub programs: &'p Programs<'p>,
    pub calls: &'a Calls,
    /// How many steps into a value its parts are told apart.
    depth: usize,
    codes: FxHashMap<FunctionId, Rc<Code<'p>>>,
    inquiries: Table<InquiryId, Inquiry<'p>>,
    by_goal: FxHashMap<(FunctionId, Goal), InquiryId>,
    asked: FxHashSet<(InquiryId, InquiryId, OpId)>,
    globals: FxHashSet<Name>,
    tasks: VecDeque<Task>,
    pub sites: Sites,
    pub untraced: Sites,
}

impl<'a, 'p> Search<'a, 'p> {
    pub fn new(programs: &'p Programs<'p>, calls: &'a Calls, depth: usize) -> Search<'a, 'p> {
        let (codes, inquiries, by_goal, asked, globals, tasks, sites, untraced) =
            Default::default();
        Search {
            programs,
            calls,
            depth,
            codes,
            inquiries,
            by_goal,
            asked,
            globals,
            tasks,
            sites,
            untraced,
        }
    }

    /// Whether it came to an end, as it always does at depth 0.
    pub fn run(&mut self) -> bool {
        let mut done = 0;
        while let Some(task) = self.tasks.pop_front() {
            done += 1;
            if self.depth > 0 && done + self.tasks.len() > MOST_TASKS {
                return false;
            }
            match task {
                Task::Follow(at, point, want) => self.walk(at, point, want),
                Task::Mark(at, op) => self.marked(at, op),
                Task::Use(at, op) => self.used(at, op),
                Task::Meet(callee, need, at, op) => self.meet(callee, need, at, op),
            }
        }
        true
    }

    pub fn code(&self, at: InquiryId) -> Rc<Code<'p>> {
        self.inquiries[at].code.clone()
    }

    /// `function` must have a program.
    pub fn inquire(&mut self, function: FunctionId, goal: Goal) -> InquiryId {
        let goal = match goal {
            Goal::Open => Goal::Open,
            Goal::Result(portion) => Goal::Result(portion.widened(self.depth)),
            Goal::Change(root, portion) => Goal::Change(root, portion.widened(self.depth)),
        };
        if let Some(&known) = self.by_goal.get(&(function, goal.clone())) {
            return known;
        }
        let program = self.programs.get(function).expect("only those with data are called");
        let new = || Rc::new(Code::new(self.programs, program, self.calls));
        let code = self.codes.entry(function).or_insert_with(new).clone();
        let (followed, marked, used, needs, askers) = Default::default();
        let is_open = goal == Goal::Open;
        let inquiry =
            Inquiry { code: code.clone(), is_open, followed, marked, used, needs, askers };
        let at = self.inquiries.push(inquiry);
        self.by_goal.insert((function, goal.clone()), at);
        match goal {
            Goal::Open => {}
            Goal::Result(portion) => {
                for (id, op) in program.own_ops().filter(|it| code.before.contains_key(&it.0)) {
                    if let Action::Return(from) = op.action {
                        self.mark(at, id);
                        self.want(at, id, &Place::of(from), &portion);
                    }
                }
            }
            Goal::Change(root, portion) => self.changes(at, root, portion),
        }
        at
    }

    fn changes(&mut self, at: InquiryId, root: VariableId, portion: Portion) {
        let want = Want { root, portion, is_change: true };
        self.code(at).ends().for_each(|end| self.follow(at, end, want.clone()));
    }

    /// `op` may run `function`, and `goal` is what matters of that.
    pub fn ask(&mut self, at: InquiryId, op: OpId, function: FunctionId, goal: Goal) {
        let callee = self.inquire(function, goal);
        self.listen(callee, at, op);
    }

    fn listen(&mut self, callee: InquiryId, at: InquiryId, op: OpId) {
        if self.asked.insert((callee, at, op)) {
            let inquiry = &mut self.inquiries[callee];
            inquiry.askers.push((at, op));
            self.tasks
                .extend(inquiry.needs.iter().map(|it| Task::Meet(callee, it.clone(), at, op)));
        }
    }

    /// Puts `op` in the slice, with what decides whether it is done.
    pub fn mark(&mut self, at: InquiryId, op: OpId) {
        if self.inquiries[at].marked.insert(op) {
            self.tasks.push_back(Task::Mark(at, op));
        }
    }

    /// The same, with all that it reads.
    pub fn use_all(&mut self, at: InquiryId, op: OpId) {
        if self.inquiries[at].used.insert(op) {
            self.mark(at, op);
            self.tasks.push_back(Task::Use(at, op));
        }
    }

    /// `portion` of the value at `place` matters, as it is just before `op`.
    pub fn want(&mut self, at: InquiryId, op: OpId, place: &Place, portion: &Portion) {
        if let Some(&point) = self.inquiries[at].code.before.get(&op) {
            self.want_at(at, point, place, portion);
        }
    }

    pub fn want_at(&mut self, at: InquiryId, point: Point, place: &Place, portion: &Portion) {
        let own = (place.root, Spot::of(place).holding(portion));
        for (root, portion) in place.indexes().map(|it| (it, Portion::whole())).chain([own]) {
            self.follow(at, point, Want { root, portion, is_change: false });
            self.look_everywhere(&self.inquiries[at].code.program.data.variables[root]);
        }
    }

    /// Any function may have changed a static.
    fn look_everywhere(&mut self, variable: &Variable) {
        let Variable { origin: Origin::Global, name: Some(name), .. } = variable else { return };
        if !self.globals.insert(name.clone()) {
            return;
        }
        for program in self.programs.project.functions().filter_map(|it| self.programs.get(it.id)) {
            let mut own = program.data.variables.iter().filter(|it| it.1.body == program.body);
            if let Some((root, _)) =
                own.find(|it| it.1.origin == Origin::Global && it.1.name == variable.name)
            {
                let at = self.inquire(program.function.id, Goal::Open);
                self.changes(at, root, Portion::whole());
            }
        }
    }

    fn follow(&mut self, at: InquiryId, point: Point, want: Want) {
        let want = Want { portion: want.portion.widened(self.depth), ..want };
        let inquiry = &mut self.inquiries[at];
        if !inquiry.code.defined.contains(&want.root) {
            self.reached_entry(at, want);
        } else if inquiry.followed.insert((point, want.clone())) {
            self.tasks.push_back(Task::Follow(at, point, want));
        }
    }

    fn walk(&mut self, at: InquiryId, (run, count): Point, want: Want) {
        let code = self.code(at);
        if code.ops[run][..count].iter().rev().any(|&op| self.pass(&code, at, op, &want)) {
            return;
        }
        code.previous[run]
            .iter()
            .for_each(|&it| self.follow(at, (it, code.ops[it].len()), want.clone()));
        if run.index() == 0 {
            self.reached_entry(at, want);
        }
    }

    fn reached_entry(&mut self, at: InquiryId, want: Want) {
        let body = self.inquiries[at].code.program.own();
        if !want.is_change && body.arguments.iter().chain(&body.captures).any(|&it| it == want.root)
        {
            self.need(at, Need::Value(want));
        }
    }

    /// Whether its function is called at all matters.
    pub fn need_call(&mut self, at: InquiryId) {
        self.need(at, Need::Call);
    }

    fn need(&mut self, at: InquiryId, need: Need) {
        let inquiry = &mut self.inquiries[at];
        if inquiry.needs.contains(&need) {
            return;
        }
        self.tasks.extend(inquiry.askers.iter().map(|it| Task::Meet(at, need.clone(), it.0, it.1)));
        inquiry.needs.push(need);
        if inquiry.is_open && inquiry.needs.len() == 1 {
            for &(caller, op) in &self.calls.callers[inquiry.code.program.function.id] {
                let caller = self.inquire(caller, Goal::Open);
                self.listen(at, caller, op);
            }
        }
    }

    fn marked(&mut self, at: InquiryId, op: OpId) {
        let code = self.code(at);
        self.sites.add(code.program.site(op));
        self.need_call(at);
        code.deciders(op).for_each(|it| self.use_all(at, it));
        for &callback in &self.calls.of(code.program, op).callbacks {
            self.ask_all(at, op, callback);
        }
    }

    fn meet(&mut self, callee: InquiryId, need: Need, at: InquiryId, op: OpId) {
        let (inner, outer) = (self.code(callee).program, self.code(at).program);
        let is_named = self.calls.of(outer, op).callees.contains(&inner.function.id);
        let position = |want: &Want| inner.own().arguments.iter().position(|&it| it == want.root);
        self.mark(at, op);
        match (&outer.data.ops[op].action, need) {
            (Action::Call(call), Need::Value(want)) if is_named => {
                let given = call.arguments.iter().map(|&it| Place::of(it));
                let mut given = call.callee.place().cloned().into_iter().chain(given);
                let place = position(&want).and_then(|it| given.nth(it));
                place.iter().for_each(|it| self.want(at, op, it, &want.portion));
            }
            (Action::Closure { .. }, Need::Value(want)) if position(&want).is_none() => {
                self.want(at, op, &Place::of(want.root), &want.portion)
            }
            // Any other inquiry came by way of what calls the closure, which has all it is given.
            (Action::Closure { to, .. }, _) if self.inquiries[callee].is_open => {
                super::steps::takers(outer, *to).into_iter().for_each(|it| self.use_all(at, it))
            }
            _ if self.inquiries[callee].is_open && !is_named => self.use_all(at, op),
            _ => {}
        }
    }
}
