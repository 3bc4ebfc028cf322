use crate::rules::strings::literals_with;
use crate::rules::{Context, Finding, Rule};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "nvidia-module",
    summary: "PTX, a cubin or a fatbin that is loaded at run time",
    page: "\
`hipModuleLoad` takes AMD code objects only, and AMD has nothing like PTX that the driver compiles.
The ported program builds, and fails when it loads the module.

```cpp
cuModuleLoad(&module, \"kernels.ptx\");
```

Build the kernels with `hipcc --genco --offload-arch=gfx90a`, naming each GPU, or compile their
source at run time with hipRTC. Kernels that exist only as PTX must be written again.

PTX in a string is reported, and so is the name of such a file in code that loads modules.",
    check,
};

const EXTENSIONS: &[&str] = &[".ptx", ".cubin", ".fatbin"];
const LOADERS: &[&str] = &["ModuleLoad", "LibraryLoad", "LinkAdd"];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let advice = "AMD GPUs cannot load; build a code object with `hipcc --genco`, or use hipRTC";
    for literal in literals_with(context.source, &[".entry"]) {
        if literal.text.contains(".param") || literal.text.contains(".target") {
            findings.push(Finding::warning(literal.head(), format!("this is PTX, which {advice}")));
        }
    }
    let loads_modules = || {
        let mut names = context.files().flat_map(|file| file.source.names());
        names.any(|name| LOADERS.iter().any(|loader| name.contains(loader)))
    };
    for literal in literals_with(context.source, EXTENSIONS) {
        let stem = EXTENSIONS.iter().find_map(|extension| literal.text.strip_suffix(extension));
        let user = literal.first.enclosing().map_or("", |open| open.previous_text()).to_lowercase();
        let is_written = user.starts_with("out")
            || ["write", "save", "dump", "ofstream"].iter().any(|word| user.contains(word));
        if stem.is_some_and(|stem| !stem.is_empty() && !stem.contains(' '))
            && !is_written
            && loads_modules()
        {
            let message = format!("this names a module for NVIDIA GPUs, which {advice}");
            findings.push(Finding::warning(literal.head(), message));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_quiet};

    #[test]
    fn ptx_and_the_files_of_modules_are_reported() {
        check_found(
            super::RULE,
            "auto s = \".target sm_80\\n\"\n\".entry a()\" \".entry b()\";",
            &["\".target sm_80\\n\""],
        );
        check_found(
            super::RULE,
            "#define F \"k.fatbin\"\nvoid f() { hipModuleLoad(&m, F); }",
            &["\"k.fatbin\""],
        );
    }

    #[test]
    fn messages_extensions_and_code_that_loads_nothing_are_quiet() {
        check_quiet(
            super::RULE,
            "auto a = \"out.ptx\"; auto b = \"map.entry\"; // \".entry .param\"",
        );
        check_quiet(
            super::RULE,
            "void f() { cuModuleLoad(&m, \"k.hsaco\"); g(\".ptx\", \"no file a.ptx\"); save(\"a.ptx\"); }",
        );
    }
}
