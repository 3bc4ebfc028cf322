//! Runs a compiler's preprocessor alone, to learn what it makes of a unit's directives.

use serde::{Deserialize, Serialize};

use super::cache::Key;
use super::dependencies::Dependencies;
use super::{Cancel, Compilation, Failure, Language, Missing, Request, Toolchains, hipcc, nvcc};
use crate::unit::Vendor;

/// What stands between two of these words in the output is an answer.
pub(crate) const ANSWER_MARK: &str = "cuhip_answer";

#[derive(Serialize, Deserialize)]
struct Answers {
    texts: Vec<String>,
    dependencies: Dependencies,
}

impl Toolchains {
    /// The answers in the preprocessed unit, in order. GPU code goes through the device's pass.
    pub(crate) fn preprocess(
        &self,
        request: Request,
        language: Language,
        cancel: &Cancel,
    ) -> Result<Vec<String>, Failure> {
        let vendor = request.target.vendor();
        let compiler = self.compiler(vendor).map_err(Missing::clone)?;
        let arguments = match vendor {
            Vendor::Nvidia => nvcc::preprocessing(request, language),
            Vendor::Amd => hipcc::verdict::preprocessing(request, language, compiler, cancel)?,
        };
        let plan = compiler.plan(&arguments, cancel)?;
        let key = Key::of(("answers", request.text_key(&plan)));
        let known = self.cache.get::<Answers>(&key).filter(|it| it.dependencies.still_hold());
        if let Some(known) = known {
            return Ok(known.texts);
        }
        let answers = self.run(request, compiler, &plan, cancel, |compilation: &Compilation| {
            let dependencies = match vendor {
                Vendor::Nvidia => nvcc::run_whole(compilation, &arguments)?,
                Vendor::Amd => hipcc::verdict::run(compilation, &arguments)?,
            };
            Ok(Answers { texts: answers_in(&compilation.job.read("main.i")?), dependencies })
        })?;
        self.cache.put(&key, &answers);
        Ok(answers.texts)
    }
}

/// A preprocessor may break a line, to say that a part of it comes from a system header.
fn answers_in(output: &str) -> Vec<String> {
    let joined = |text: &str| {
        let lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#'));
        lines.collect::<Vec<_>>().join(" ").trim().to_owned()
    };
    output.split(ANSWER_MARK).skip(1).step_by(2).map(joined).collect()
}
