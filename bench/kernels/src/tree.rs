//! A binary search tree: a recursive insert and walk, and a look-up that loops.

#[derive(Default)]
pub struct Tree(Option<Box<Node>>);

struct Node {
    key: u32,
    left: Tree,
    right: Tree,
}

impl Tree {
    pub fn insert(&mut self, key: u32) {
        match &mut self.0 {
            None => self.0 = Some(Box::new(Node { key, left: Tree(None), right: Tree(None) })),
            Some(node) if key < node.key => node.left.insert(key),
            Some(node) if key > node.key => node.right.insert(key),
            Some(_) => {}
        }
    }

    pub fn contains(&self, key: u32) -> bool {
        let mut tree = self;
        while let Some(node) = &tree.0 {
            if key == node.key {
                return true;
            }
            tree = if key < node.key { &node.left } else { &node.right };
        }
        false
    }

    pub fn height(&self) -> u32 {
        let Some(node) = &self.0 else { return 0 };
        1 + node.left.height().max(node.right.height())
    }
}
