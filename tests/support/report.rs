//! Looks things up in the JSON of `cfgmark report`.

use serde_json::Value;

pub struct Report(pub Value);

impl Report {
    #[track_caller]
    pub fn function(&self, name: &str) -> &Value {
        self.only("functions", name)
    }

    #[track_caller]
    pub fn test(&self, name: &str) -> &Value {
        self.only("tests", name)
    }

    #[track_caller]
    pub fn verdict(&self, test: &str) -> &str {
        self.test(test)["verdict"].as_str().unwrap()
    }

    #[track_caller]
    pub fn calls(&self, function: &str) -> u64 {
        self.function(function)["calls"].as_u64().unwrap()
    }

    /// Covered and total.
    #[track_caller]
    pub fn figures(&self, function: &str, criterion: &str) -> [u64; 2] {
        let figures = &self.function(function)["criteria"][criterion];
        ["covered", "total"].map(|key| figures[key].as_u64().unwrap_or_else(|| panic!("{figures}")))
    }

    /// The marker string and count of each path that a test took through a function.
    #[track_caller]
    pub fn paths(&self, test: &str, function: &str) -> Vec<(&str, u64)> {
        let paths = self.test(test)["paths"].as_array().unwrap().iter();
        let own = paths.filter(|path| is_named(&path["function"], function));
        own.map(|path| (path["markers"].as_str().unwrap(), path["count"].as_u64().unwrap()))
            .collect()
    }

    /// The names in one of the lists.
    pub fn names(&self, list: &str) -> Vec<&str> {
        self.0[list].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
    }

    #[track_caller]
    fn only(&self, list: &str, name: &str) -> &Value {
        let all = self.0[list].as_array().unwrap().iter();
        match all.filter(|it| is_named(&it["name"], name)).collect::<Vec<_>>()[..] {
            [only] => only,
            _ => panic!("`{name}` is not once among the {list}: {:?}", self.names(list)),
        }
    }
}

fn is_named(full: &Value, end: &str) -> bool {
    let rest = full.as_str().unwrap().strip_suffix(end);
    rest.is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
}
