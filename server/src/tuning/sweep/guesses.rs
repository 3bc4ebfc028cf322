//! What to offer a user who is asked for the values of a sweep.

use super::knob::{Parameter, definitions, parameters};
use crate::syntax::{Function, Source};

/// Each of the kernel's template parameters that is a number, and each
/// macro or constant in its text that is one, halved and doubled.
pub(crate) fn guesses(source: &Source, kernel: &Function) -> Vec<String> {
    let number =
        |text: &str| text.parse::<u32>().ok().filter(|number| (1..1 << 30).contains(number));
    let parameters = parameters(source, kernel);
    let mut guesses = Vec::new();
    for token in source.tokens_in(kernel.span).iter().filter(|token| token.is_identifier()) {
        let name = token.text();
        let defined =
            || definitions(source, name).into_iter().find_map(|it| number(&source.text()[it]));
        let value = match parameters.iter().find(|parameter| parameter.name == name) {
            Some(Parameter { is_number: false, .. }) => None,
            Some(parameter) => {
                parameter.default.as_deref().and_then(number).or_else(defined).or(Some(4))
            }
            None => defined(),
        };
        let values = value.into_iter().flat_map(|value| [value / 2, value, value * 2]);
        let values =
            Vec::from_iter(values.filter(|&value| value > 0).map(|value| value.to_string()));
        let guess = format!("{name}={}", values.join(","));
        if !values.is_empty() && !guesses.contains(&guess) {
            guesses.push(guess);
        }
    }
    guesses
}
