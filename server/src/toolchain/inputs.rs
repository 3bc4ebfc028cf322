//! Hands the user's paths and macros to a compiler in files, where no shell sees them.

use std::path::Path;

use super::CompileError;

/// Whether a shell would take the text as one word, with no expansion.
pub(super) fn is_shell_safe(text: &str) -> bool {
    let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || b"/._-+".contains(&byte);
    !text.is_empty() && text.bytes().all(is_safe)
}

/// Arguments as GCC and clang read them from a file, where no shell sees them.
pub(super) fn response_file(arguments: &[String]) -> String {
    let quote = |argument: &String| argument.replace('\\', "\\\\").replace('"', "\\\"");
    arguments.iter().map(|argument| format!("\"{}\"\n", quote(argument))).collect()
}

/// Response files and overlays are text.
pub(super) fn as_text(path: &Path) -> Result<&str, CompileError> {
    path.to_str().filter(|text| !text.contains(['\n', '\r'])).ok_or_else(|| {
        CompileError::Failed(format!("cannot compile {path:?}: its path is not one line of UTF-8"))
    })
}

/// The file that the compiler is given: it includes the user's, and instantiates templates.
pub(super) fn entry_file(included: &str, instantiate: &[String]) -> Result<String, CompileError> {
    let mut text = match (included.contains('"'), included.contains('>')) {
        (false, _) => format!("#include \"{included}\"\n"),
        (true, false) => format!("#include <{included}>\n"),
        (true, true) => {
            let problem = "no #include can name a path with both \" and >";
            return Err(CompileError::Failed(format!("cannot compile {included}: {problem}")));
        }
    };
    for (index, kernel) in instantiate.iter().enumerate() {
        let kernel = kernel.replace(['\n', '\r'], " ");
        text += &format!("void* cuhip_instance_{index}() {{ return (void*)&{kernel}; }}\n");
    }
    Ok(text)
}
