//! Cuts a module of textual LLVM IR down to what one kernel reaches.

use rustc_hash::FxHashMap;

/// The symbols of the kernels that a module defines.
pub(super) fn kernels(module: &str) -> impl Iterator<Item = &str> {
    let heads = module.lines().filter(|line| line.starts_with("define "));
    heads.filter(|head| head.contains(" amdgpu_kernel ")).filter_map(|it| defined(it)?.get(1..))
}

/// Functions and numbered metadata go unless the kernel, or something else that stays, names them.
pub(super) fn reduced(module: &str, kernel: &str) -> String {
    let entities = Vec::from_iter(entities(module));
    let (mut unreached, mut pending) = (FxHashMap::default(), Vec::new());
    for &entity in &entities {
        match defined(entity).filter(|name| name.strip_prefix('@') != Some(kernel)) {
            Some(name) => _ = unreached.insert(name, entity),
            None => pending.push(entity),
        }
    }
    while let Some(entity) = pending.pop() {
        pending.extend(names(entity).filter_map(|name| unreached.remove(name)));
    }
    let is_reached = |entity: &&str| defined(entity).is_none_or(|it| !unreached.contains_key(it));
    entities.into_iter().filter(is_reached).collect()
}

/// Each function's definition, and each line outside those.
fn entities(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = if text.starts_with("define ") { "\n}\n" } else { "\n" };
        let entity;
        (entity, text) = text.split_at(text.find(end).map_or(text.len(), |at| at + end.len()));
        (!entity.is_empty()).then_some(entity)
    })
}

/// `@name` for a function, and `!7` for numbered metadata. A quoted name gives none, and so stays.
fn defined(entity: &str) -> Option<&str> {
    match entity.as_bytes() {
        [b'!', b'0'..=b'9', ..] => names(entity).next(),
        _ if entity.starts_with("define ") => {
            names(&entity[entity.find('@')?..]).next().filter(|name| name.len() > 1)
        }
        _ => None,
    }
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$-".contains(byte);
    memchr::memchr2_iter(b'@', b'!', text.as_bytes())
        .map(move |at| &text[at..=at + text[at + 1..].bytes().take_while(is_in_name).count()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_kernel_or_a_variable_names_stays() {
        let function = |head, body| format!("define {head} {{\n  {body}\n}}\n");
        let [table, wanted, callee, pointed, notes] = [
            "@table = global ptr @pointed\n".to_owned(),
            function("amdgpu_kernel void @k() !dbg !1", "call void @callee()"),
            function("void @callee()", "ret void"),
            function("void @pointed()", "ret void"),
            "!1 = !{!2}\n!2 = !{}\n".to_owned(),
        ];
        let other = function("amdgpu_kernel void @k2() !dbg !12", "call void @callee()");
        let whole = format!("{table}{other}{wanted}{callee}{pointed}{notes}!12 = !{{!2}}\n");
        assert_eq!(Vec::from_iter(kernels(&whole)), ["k2", "k"]);
        assert_eq!(reduced(&whole, "k"), [table, wanted, callee, pointed, notes].concat());
    }
}
