//! Loads, stores, atomics and copies.
//!
//! An order such as `acquire` becomes a fence beside an access that goes past the first-level cache.

use super::control::{SCOPES, fence_for};
use super::real::Real;
use crate::ptx::Type;
use crate::ptx::parse::Argument;
use crate::ptx::step::Step;
use crate::ptx::types::{U32, U64, tight};

/// What the modifiers of an access ask for.
struct Access<'a> {
    is_shared: bool,
    order: &'a str,
    scope: &'a str,
    /// The arguments, less a cache policy.
    arguments: &'a [Argument<'a>],
}

impl<'a> Access<'a> {
    fn take(step: &mut Step<'a>) -> Option<Access<'a>> {
        let is_shared = step.take_any(&["shared", "shared::cta"]).is_some();
        step.take("global");
        let orders = ["weak", "volatile", "relaxed", "acquire", "release", "acq_rel"];
        let order = step.take_any(&orders).unwrap_or("weak");
        let scope = step.take_any(SCOPES).unwrap_or("gpu");
        let policies = usize::from(step.take("L2::cache_hint"));
        let arguments = step.arguments.get(..step.arguments.len().checked_sub(policies)?)?;
        // These only tell NVIDIA's caches what to keep and what to fetch ahead.
        let is_hint = |modifier: &str| modifier.starts_with("L1::") || modifier.starts_with("L2::");
        while step.take_with(|modifier| is_hint(modifier).then_some(())).is_some() {}
        Some(Access { is_shared, order, scope, arguments })
    }

    fn fence_if(&self, step: &mut Step, order: &str) {
        if self.order == order || self.order == "acq_rel" {
            step.perform(fence_for(self.scope));
        }
    }

    /// The end of the name of the function that loads or stores.
    fn kind(&self, step: &mut Step) -> &'static str {
        step.take("nc");
        match step.take_any(&["ca", "wb", "cg", "cv", "wt", "cs", "lu"]) {
            _ if self.order != "weak" => "_volatile",
            Some("cg" | "cv" | "wt") => "_volatile",
            Some("cs" | "lu") => "_streaming",
            _ => "",
        }
    }
}

/// An address in brackets, as a pointer or an integer that a cast makes a generic pointer of.
pub(super) fn address(step: &Step, argument: &Argument, is_shared: bool) -> Option<String> {
    let Argument::Address(parts) = argument else { return None };
    let (base, offsets) = parts.split_first()?;
    let offsets = offsets.iter().map(|it| Some(format!(" + {}", step.pass(it, Type::Signed(32))?)));
    let offset: String = offsets.collect::<Option<_>>()?;
    Some(match is_shared {
        true => format!("cuhip_shared_pointer({}{offset})", step.pass(base, U32)?),
        false if offset.is_empty() => step.registers.pointer(base)?,
        false => format!("(char*){}{offset}", step.registers.pointer(base)?),
    })
}

/// The type in memory, and its number of elements.
fn contents(step: &mut Step) -> Option<(Type, usize, String)> {
    let count = step.take_any(&["v2", "v4"]).map_or(1, |vector| if vector == "v2" { 2 } else { 4 });
    let element = step.take_type().filter(|it| *it != Type::Predicate)?;
    let spelling = match count {
        1 => element.spelling().to_owned(),
        _ if element.bits() as usize * count > 128 => return None,
        _ => {
            let name = element.spelling().replace("unsigned", "uint").replace("uint ", "u");
            format!("{}{count}", name.replace("signed ", "").replace(' ', ""))
        }
    };
    Some((element, count, spelling))
}

pub(super) fn load(step: &mut Step) -> Option<()> {
    let access = Access::take(step)?;
    let (kind, (element, count, spelling)) = (access.kind(step), contents(step)?);
    let [destination, source] = access.arguments else { return None };
    let value = format!("cuhip_ld{kind}<{spelling}>({})", address(step, source, access.is_shared)?);
    match destination.elements() {
        all if all.len() != count => return None,
        [one] => step.write(one, element, &value)?,
        all => {
            let vector = step.keep(&spelling, &value);
            for (destination, member) in all.iter().zip(["x", "y", "z", "w"]) {
                step.write(destination, element, &format!("{vector}.{member}"))?;
            }
        }
    }
    access.fence_if(step, "acquire");
    Some(())
}

pub(super) fn store(step: &mut Step) -> Option<()> {
    let access = Access::take(step)?;
    let (kind, (element, count, spelling)) = (access.kind(step), contents(step)?);
    let [destination, source] = access.arguments else { return None };
    let values = source.elements().iter().map(|value| step.pass(value, element));
    let values = values.collect::<Option<Vec<_>>>().filter(|all| all.len() == count)?.join(", ");
    let value = if count == 1 { values } else { format!("make_{spelling}({values})") };
    let address = address(step, destination, access.is_shared)?;
    access.fence_if(step, "release");
    step.perform(format!("cuhip_st{kind}<{spelling}>({address}, {value})"))
}

pub(super) fn atomic(step: &mut Step) -> Option<()> {
    let access = Access::take(step)?;
    let operation = step.take_with(|modifier| {
        let all = ["Add", "Min", "Max", "And", "Or", "Xor", "Inc", "Dec", "Exch", "CAS"];
        all.into_iter().find(|name| name.eq_ignore_ascii_case(modifier))
    })?;
    let (destination, arguments) = match (step.opcode, access.arguments) {
        ("atom", [destination, rest @ ..]) => (destination, rest),
        (_, all) => (&Argument::Sink, all),
    };
    let (place, values) = arguments.split_first()?;
    let place = address(step, place, access.is_shared)?;
    let narrow = step.take_with(|it| Real::named(it).filter(|real| real.bits() == 16).map(|_| it));
    let of_type = match narrow.map_or_else(|| step.take_type(), Type::named)? {
        of_type if matches!(operation, "Min" | "Max") || !of_type.is_integer() => of_type,
        of_type => of_type.unsigned(),
    };
    let values =
        values.iter().map(|value| step.read(value, of_type)).collect::<Option<Vec<_>>>()?;
    (values.len() == if operation == "CAS" { 2 } else { 1 }).then_some(())?;
    let (values, is_system) = (values.join(", "), access.scope == "sys");
    let call = match narrow {
        Some(name) if operation == "Add" && !is_system && step.take("noftz") => {
            format!("cuhip_atomic_add_{name}((void*){}, {values})", tight(&place))
        }
        None if matches!(of_type.bits(), 32 | 64) => {
            let (scope, pointer) = (if is_system { "_system" } else { "" }, of_type.spelling());
            let place = tight(&place);
            format!("atomic{operation}{scope}(({pointer}*){place}, {values})")
        }
        _ => return None,
    };
    access.fence_if(step, "release");
    step.touches_memory = true;
    match destination {
        Argument::Sink => step.perform(call)?,
        _ => step.write(destination, of_type, &call)?,
    }
    access.fence_if(step, "acquire");
    Some(())
}

pub(super) fn convert_address(step: &mut Step) -> Option<()> {
    let (is_from_generic, of_type) = (step.take("to"), step.take_integer()?);
    let [_, source] = step.arguments else { return None };
    let value = match (step.take_any(&["global", "shared", "shared::cta"])?, is_from_generic) {
        ("global", _) => step.pass(source, of_type)?,
        (_, true) => {
            format!("cuhip_shared_address((const void*){})", step.registers.pointer(source)?)
        }
        (_, false) => U64.cast(&format!("cuhip_shared_pointer({})", step.pass(source, U32)?)),
    };
    step.result(of_type, &value)
}

/// `cp.async` and the instructions that wait for it.
pub(super) fn copy(step: &mut Step) -> Option<()> {
    step.take("async").then_some(())?;
    if let Some(name) = step.take_any(&["commit_group", "wait_group", "wait_all"]) {
        let count = step.arguments.iter().map(|count| step.pass(count, U32));
        return step
            .perform(format!("cuhip_cp_async_{name}({})", count.collect::<Option<String>>()?));
    }
    if step.take("mbarrier") {
        return super::control::arrive_after_copies(step);
    }
    step.take_any(&["ca", "cg"])?;
    let access = Access::take(step).filter(|access| access.is_shared)?;
    let [destination, source, size, rest @ ..] = access.arguments else { return None };
    let (destination, source) = (address(step, destination, true)?, address(step, source, false)?);
    let size = step.pass(size, Type::Signed(32))?;
    let read = match rest {
        [] => String::new(),
        [last] => match step.pass(last, U32) {
            Some(bytes) => format!(", {bytes}"),
            None => format!(", {} ? 0 : {size}", step.read(last, Type::Predicate)?),
        },
        _ => return None,
    };
    step.perform(format!("cuhip_cp_async<{size}>({destination}, {source}{read})"))
}

/// A prefetch changes no result, and AMD's GPUs have nothing to do with a cache policy.
pub(super) fn cache_hint(step: &mut Step) -> Option<()> {
    while step.take_with(Some).is_some() {}
    match (step.opcode, step.arguments) {
        ("createpolicy", _) => step.result(U64, "0"),
        (_, [place]) => {
            let place = address(step, place, false)?;
            step.perform(format!("(void){}", tight(&place)))
        }
        _ => None,
    }
}
