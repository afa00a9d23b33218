//! What the names of the standard library's methods say about their receivers.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It takes `&mut self`.
    Changes,
    /// It changes a cell, a lock or an atomic, through a shared reference.
    ChangesInside,
    /// It takes `&mut self` on some types. One that is not listed is like this too.
    Depends,
    Reads,
}

pub fn changes_inside(method: &str, count: usize, ty: Option<&str>) -> bool {
    effect(method, count, ty) == Some(Effect::ChangesInside)
}

/// `count` does not include the receiver, and `ty` is its type if that is known.
pub fn effect(method: &str, count: usize, ty: Option<&str>) -> Option<Effect> {
    let is_cell = ty.is_some_and(|it| {
        it.ends_with("Cell")
            || it.starts_with("Atomic")
            || ["Mutex", "RwLock", "OnceLock"].contains(&it)
    });
    let is_text = matches!(ty, Some("str" | "String"));
    Some(match (method, count) {
        ("set" | "replace" | "take" | "swap" | "write" | "update", _) if is_cell => {
            Effect::ChangesInside
        }
        ("borrow_mut" | "lock" | "try_lock" | "try_borrow_mut", 0)
        | ("store", 2)
        | ("get_or_init" | "with_borrow_mut", 1)
        | ("compare_exchange" | "compare_exchange_weak", 4) => Effect::ChangesInside,
        _ if method.starts_with("fetch_") => Effect::ChangesInside,
        ("set", 1) if ty.is_none() => Effect::Depends,
        ("read", 0) | ("take", 1) | ("replace", 2) => Effect::Reads,
        ("find" | "rfind", 1) if is_text => Effect::Reads,
        ("take", 0) | ("replace" | "write" | "read" | "find" | "rfind" | "reverse" | "swap", _) => {
            if ty == Some("Ordering") {
                Effect::Reads
            } else {
                Effect::Depends
            }
        }
        ("hash", 1) => Effect::Reads,
        _ if CHANGING.contains(&method)
            || method.ends_with("_mut")
            || method.ends_with("_assign") =>
        {
            Effect::Changes
        }
        _ if [
            "push", "pop", "sort", "dedup", "write_", "read_", "reserve", "shrink_", "rotate_",
            "make_", "extend", "resize", "fill",
        ]
        .iter()
        .any(|start| method.starts_with(start)) =>
        {
            Effect::Changes
        }
        _ if READING.contains(&method) => Effect::Reads,
        _ if READING_STARTS.iter().any(|start| method.starts_with(start)) => Effect::Reads,
        _ => return None,
    })
}

#[rustfmt::skip]
const CHANGING: &[&str] = &[
    "all", "any", "append", "as_mut_ptr", "as_mut_slice", "as_mut_str", "by_ref", "clear",
    "clone_from", "clone_from_slice", "consume", "copy_from_slice", "copy_within", "debug_list",
    "debug_map", "debug_set", "debug_struct", "debug_tuple", "drain", "entry", "extract_if",
    "find_map", "flush", "get_or_insert", "get_or_insert_default", "get_or_insert_with", "insert",
    "insert_str", "next", "next_back", "next_if", "next_if_eq", "nth", "nth_back", "pad",
    "pad_integral", "poll", "position", "remove", "remove_entry", "replace_range", "retain",
    "rposition", "seek", "set_len", "splice", "split_off", "swap_remove", "swap_with_slice",
    "take_if", "truncate", "try_fold", "try_for_each", "try_reserve",
];

#[rustfmt::skip]
const READING: &[&str] = &[
    "abs", "add", "alternate", "and", "borrow", "bytes", "capacity", "cast", "ceil", "chain",
    "char_indices", "chars", "clamp", "clone", "cloned", "cmp", "collect", "concat", "copied",
    "count", "cycle", "deref", "difference", "display", "div", "end", "enumerate", "eq", "err",
    "exp", "expect", "expect_err", "filter", "filter_map", "first", "flat_map", "flatten", "floor",
    "fmt", "fold", "for_each", "fuse", "ge", "get", "gt", "inspect", "intersection", "into", "iter",
    "join", "keys", "kind", "last", "le", "len", "lines", "ln", "load", "lt", "map", "matches",
    "max", "min", "mul", "ne", "neg", "not", "offset", "ok", "or", "parse", "partial_cmp",
    "partition", "peek", "peekable", "pow", "powf", "powi", "precision", "product", "range",
    "reduce", "rem", "repeat", "rev", "round", "scan", "shl", "shr", "signum", "size_hint", "skip",
    "skip_while", "sqrt", "start", "step_by", "sub", "sum", "take_while", "then", "transpose",
    "trunc", "try_into", "union", "unzip", "upgrade", "values", "width", "windows", "xor", "zip",
];

#[rustfmt::skip]
const READING_STARTS: &[&str] = &[
    "abs_", "and_", "as_", "binary_search", "checked_", "chunks", "contains", "count_", "div_",
    "encode_", "ends_with", "eq_", "escape_", "get_", "ilog", "into_", "is_", "leading_", "len_",
    "log", "map_", "max_", "min_", "mul_", "ok_", "or_", "overflowing_", "partition_", "rem_",
    "rsplit", "saturating_", "split", "starts_with", "strip_", "then_", "to_", "trailing_", "trim",
    "unsigned_", "unwrap", "with_", "wrapping_",
];

#[test]
fn a_name_that_types_share_is_told_by_its_arguments_and_its_receiver() {
    for (method, count, ty, expected) in [
        ("replace", 1, Some("RefCell"), Some(Effect::ChangesInside)),
        ("replace", 1, Some("Option"), Some(Effect::Depends)),
        ("replace", 2, None, Some(Effect::Reads)),
        ("take", 0, None, Some(Effect::Depends)),
        ("take", 1, None, Some(Effect::Reads)),
        ("find", 1, Some("str"), Some(Effect::Reads)),
        ("find", 1, None, Some(Effect::Depends)),
        ("reverse", 0, Some("Ordering"), Some(Effect::Reads)),
        ("lock", 0, None, Some(Effect::ChangesInside)),
        ("fetch_add", 2, None, Some(Effect::ChangesInside)),
        ("split_off", 1, None, Some(Effect::Changes)),
        ("split_once", 1, None, Some(Effect::Reads)),
        ("launch", 0, None, None),
    ] {
        assert!(effect(method, count, ty) == expected, "{method}, {count}, {ty:?}");
    }
}
