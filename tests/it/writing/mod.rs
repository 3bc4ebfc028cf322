//! A port loses nothing of the user's: through links, over foreign files, when it is repeated, and
//! when it is killed.

mod generated;
mod kills;
mod links;
mod random;
mod repeated;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::support::{run, stderr};

const CUDA: &str = "#include <cuda_runtime.h>\nvoid f(void* p) { cudaFree(p); }\n";
const HIP: &str = "#include <hip/hip_runtime.h>\nvoid f(void* p) { hipFree(p); }\n";
const WARP: &str =
    "__global__ void k(int* x) { x[threadIdx.x % 32] = __shfl_down_sync(0xffffffff, *x, 16); }\n";
const VOTE: &str = "__global__ void v(int* x) { *x = __any_sync(0xffffffff, *x); }\n";

#[derive(Debug, Clone, PartialEq, Eq)]
enum Node {
    Folder,
    Link(PathBuf),
    File { text: String, mode: u32 },
}

type Tree = BTreeMap<PathBuf, Node>;

/// Everything below a folder, by its path from there. No link is followed.
fn tree(top: impl AsRef<Path>) -> Tree {
    let entries = ignore::WalkBuilder::new(&top).standard_filters(false).build().skip(1);
    let node = |path: &Path| match path.read_link() {
        Ok(target) => Node::Link(target),
        Err(_) if path.is_dir() => Node::Folder,
        Err(_) => Node::File {
            text: fs::read(path).unwrap().escape_ascii().to_string(),
            mode: path.metadata().unwrap().permissions().mode(),
        },
    };
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.map(|path| (path.strip_prefix(&top).unwrap().to_owned(), node(&path))).collect()
}

fn write(folder: impl AsRef<Path>, name: &str, text: impl AsRef<[u8]>) {
    let path = folder.as_ref().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn link(folder: impl AsRef<Path>, name: &str, target: impl AsRef<Path>) {
    let path = folder.as_ref().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(target, path).unwrap();
}

/// The command exits with 2, names the cause, and changes nothing in the folder.
#[track_caller]
fn check_refused(folder: impl AsRef<Path>, arguments: &str, cause: &str) {
    let before = tree(&folder);
    let output = run(&folder, arguments);
    assert_eq!(output.status.code(), Some(2), "{arguments}: {}", stderr(&output));
    assert!(stderr(&output).contains(cause), "{arguments}: {}", stderr(&output));
    assert_eq!(tree(&folder), before, "{arguments}");
}
