//! `[rules]` in `cuhip.toml`: the rules that a project switches off or gives a severity.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};

use crate::rules::{Finding, Rule, Severity};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Levels(BTreeMap<RuleName, Level>);

/// It is checked as it is read, so that a mistake is reported at its own line.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
struct RuleName(String);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase", try_from = "serde_json::Value")]
#[schemars(!try_from)]
enum Level {
    Off,
    Hint,
    Warning,
    Error,
}

impl Levels {
    /// The finding with the severity that the project wants; `None` if its rule is off.
    pub(crate) fn apply(&self, finding: Finding) -> Option<Finding> {
        let severity = match self.0.iter().find(|(name, _)| name.0 == finding.rule) {
            None => finding.severity,
            Some((_, Level::Off)) => return None,
            Some((_, Level::Hint)) => Severity::Hint,
            Some((_, Level::Warning)) => Severity::Warning,
            Some((_, Level::Error)) => Severity::Error,
        };
        Some(Finding { severity, ..finding })
    }
}

impl<'de> Deserialize<'de> for RuleName {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<RuleName, D::Error> {
        let name = String::deserialize(input)?;
        Rule::named(&name).map_err(serde::de::Error::custom)?;
        Ok(RuleName(name))
    }
}

impl TryFrom<serde_json::Value> for Level {
    type Error = &'static str;

    fn try_from(value: serde_json::Value) -> Result<Level, &'static str> {
        match value.as_str() {
            Some("off") => Ok(Level::Off),
            Some("hint") => Ok(Level::Hint),
            Some("warning") => Ok(Level::Warning),
            Some("error") => Ok(Level::Error),
            _ => Err(r#"a rule's level is "off", "hint", "warning" or "error""#),
        }
    }
}

/// Each rule is a property, so that an editor completes its name and shows its summary.
impl JsonSchema for Levels {
    fn schema_name() -> Cow<'static, str> {
        "Rules".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let properties = Rule::all().map(|rule| {
            let mut level = generator.subschema_for::<Level>();
            level.insert("description".to_owned(), rule.summary.into());
            (rule.name.to_owned(), level.to_value())
        });
        let properties: serde_json::Map<_, _> = properties.collect();
        json_schema!({"type": "object", "properties": properties, "additionalProperties": false})
    }
}

#[cfg(test)]
mod tests {
    use crate::project::Config;
    use crate::rules::testing::Case;

    const TEXT: &str = "int a = cudaSuccess;";

    #[test]
    fn a_rule_takes_the_severity_that_it_is_given() {
        let case = Case::new(&[("a.h", TEXT)], "[rules]\ncuda-name = 'error'");
        assert_eq!(case.warnings(), [("cuda-name", "cudaSuccess")]);
    }

    #[test]
    fn a_rule_that_is_off_is_not_reported_and_still_ports() {
        let case = Case::new(&[("a.h", TEXT)], "[rules]\ncuda-name = 'off'");
        assert_eq!(case.findings(), []);
        case.check_port("int a = hipSuccess;");
    }

    #[test]
    fn a_wrong_name_or_level_is_given_with_its_line() {
        let error = |text| Config::parse(text).unwrap_err().to_string();
        assert_eq!(
            error("[rules]\ncuda-name = 'off'\ncuda_names = 'off'"),
            "cuhip.toml:3: there is no rule `cuda_names`; the nearest is `cuda-name`"
        );
        assert_eq!(
            error("[rules]\ncuda-name = false"),
            r#"cuhip.toml:2: a rule's level is "off", "hint", "warning" or "error""#
        );
    }
}
