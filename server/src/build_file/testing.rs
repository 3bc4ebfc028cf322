//! What the tests of both languages share. Each check also shows that a second port changes nothing.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Kind, Ported, Setting, port};
use crate::api::HipVersion;
use crate::rules::Severity;
use crate::text::apply;

#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub kind: Kind,
    pub single_source: bool,
    pub gpus: &'static [&'static str],
    pub switches: &'static [&'static str],
    pub relatives: &'static [&'static str],
    pub has_host_sources: bool,
    /// What the sources include, each with whether they can do without it.
    pub headers: &'static [(&'static str, bool)],
}

impl Case {
    pub const fn of(kind: Kind) -> Case {
        Case {
            kind,
            single_source: false,
            gpus: &[],
            switches: &[],
            relatives: &[],
            has_host_sources: false,
            headers: &[],
        }
    }

    pub fn run(&self, text: &str) -> Ported {
        let hip_switches: BTreeSet<String> =
            self.switches.iter().map(|&it| it.to_owned()).collect();
        let setting = Setting {
            single_source: self.single_source,
            gpus: self.gpus.iter().map(|&gpu| gpu.to_owned()).collect(),
            hip_version: HipVersion::NEWEST,
            hip_switches: &hip_switches,
            home: String::new(),
            relatives: self.relatives.to_vec(),
            is_in_ported_project: self.relatives.iter().any(|it| it.contains("cuhip.cmake")),
            has_host_sources: self.has_host_sources,
            is_of_extension: false,
            foreign_headers: &|| {
                Arc::new(self.headers.iter().map(|it| (it.0.to_owned(), it.1)).collect())
            },
        };
        port(self.kind, text, &setting)
    }

    /// The port, which must be the same with CRLF line ends.
    #[track_caller]
    pub fn ported(&self, text: &str) -> String {
        let once = |text: &str| apply(text, &self.run(text).edits);
        let ported = once(text);
        assert_eq!(once(&ported), ported, "a second port changes it");
        if text.contains('\n') {
            assert_eq!(once(&text.replace('\n', "\r\n")), ported.replace('\n', "\r\n"));
        }
        ported
    }

    #[track_caller]
    pub fn check(&self, before: &str, after: &str) {
        assert_eq!(self.ported(before), after);
    }

    /// For a Makefile, whose new variables at the top are tested by themselves.
    #[track_caller]
    pub fn check_end(&self, before: &str, after: &str) {
        let ported = self.ported(before);
        assert_eq!(ported.split_once("\n\n").map_or(&*ported, |(_, end)| end), after);
    }

    #[track_caller]
    pub fn check_stays(&self, text: &str) {
        self.check(text, text);
    }

    /// Each warning's rule and the text that it marks.
    pub fn warnings<'a>(&self, text: &'a str) -> Vec<(&'static str, &'a str)> {
        let warnings =
            self.run(text).findings.into_iter().filter(|it| it.severity > Severity::Hint);
        warnings.map(|finding| (finding.rule, &text[finding.span])).collect()
    }
}

mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PIECES: &[&str] = &[
        "\n",
        "\n",
        "\n\t",
        " ",
        " ",
        " ",
        "\\\n",
        "\"",
        "'",
        "(",
        ")",
        ")\n",
        "$(",
        "${",
        "}",
        "$<",
        ">",
        ";",
        ",",
        ":",
        " = ",
        " += ",
        "é",
        "\"]",
        "\", \"",
        "#",
        "nvcc",
        "$(NVCC)",
        "NVCCFLAGS",
        "-G",
        "-gencode",
        "-Xcompiler",
        "-Xptxas=",
        "-arch=sm_80",
        "-lcublas",
        "/usr/local/cuda",
        "/lib64",
        "a.cu",
        "a.o",
        "$(shell ",
        "$(if ",
        "ifeq (",
        "endif",
        "define ",
        "endef",
        "a: b\n\t",
        "CUDA",
        "CUDA::cufft",
        "set(CMAKE_CUDA_FLAGS ",
        "project(a ",
        "if(",
        "endif()\n",
        "find_package(CUDA)\n",
        "cudart",
        "target_link_libraries(a ",
        "set_target_properties(a PROPERTIES ",
        "CUDA_ARCHITECTURES",
        "$<$<COMPILE_LANGUAGE:CUDA>:",
        "CMAKE_CUDA_COMPILER",
        "macro(m)\n",
        "endmacro()\n",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn edits_lie_in_order_whatever_the_text(
            pieces in prop::collection::vec(prop::sample::select(PIECES), 0..16),
            start in prop::sample::select(&["", "A = ", "a:\n\tnvcc ", "set(CUDA_NVCC_FLAGS ", "project(a CUDA ", "import torch\nCUDAExtension(nvcc=[\""][..]),
            single_source: bool,
        ) {
            let text = format!("{start}{})\n", pieces.concat());
            for kind in [Kind::CMake, Kind::Make, Kind::Python] {
                let ported = Case { single_source, ..Case::of(kind) }.run(&text);
                prop_assert!(ported.edits.is_sorted_by(|one, next| one.span.end <= next.span.start));
                let spans = ported.edits.iter().map(|it| it.span).chain(ported.findings.iter().map(|it| it.span));
                prop_assert!(spans.into_iter().all(|span| text.get(span.start..span.end).is_some()));
            }
        }
    }
}
