//! Paths from the top of the repository, which is where GitHub starts them.

use cfgmark_flow::relative_path;
use std::path::{Component, Path, PathBuf};

pub struct Repository<'a> {
    workspace: &'a Path,
    top: &'a Path,
}

impl<'a> Repository<'a> {
    /// A workspace that is in no repository stands for one.
    pub fn around(workspace: &'a Path) -> Repository<'a> {
        let top = workspace.ancestors().find(|it| it.join(".git").exists());
        Repository { workspace, top: top.unwrap_or(workspace) }
    }

    /// `name` is relative to the workspace root.
    pub fn path(&self, name: &str) -> String {
        let mut whole = PathBuf::from(self.workspace);
        for part in Path::new(name).components() {
            match part {
                Component::ParentDir => _ = whole.pop(),
                _ => whole.push(part),
            }
        }
        relative_path(&whole, self.top)
    }
}
