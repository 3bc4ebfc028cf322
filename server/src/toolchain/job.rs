//! Runs programs in a private folder, with a clean environment and bounds on time, output and
//! memory.
//!
//! nvcc's programs load libraries from their working folder, so that is never the user's.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::{LazyLock, mpsc};
use std::time::{Duration, Instant};

use super::inputs::is_shell_safe;
use super::platform::{self, Group};
use super::{Cancel, CompileError, Scratch, advice, environment};

const MOST_MESSAGE_BYTES: u64 = 32 << 20;
const MOST_OUTPUT_BYTES: u64 = 512 << 20;
const ROOM_FOR_A_COMPILE: usize = 4 << 20;
const POLL: Duration = Duration::from_millis(15);

/// What each of a compiler's processes may allocate. `#include "/dev/zero"` would take it all.
static MOST_MEGABYTES: LazyLock<Option<u64>> = LazyLock::new(|| {
    let half = || Some(platform::memory_megabytes()? / 2);
    environment::number("CUHIP_COMPILE_MB").or_else(half).filter(|&most| most > 0)
});

/// One compile's folder and processes. Dropping it kills the processes and removes the folder.
pub(super) struct Job<'a> {
    // The fields are dropped in this order, so nothing writes while the folder is removed.
    group: Group,
    folder: Scratch,
    cancel: &'a Cancel,
    started: Instant,
    timeout: Duration,
}

pub(super) struct Output {
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

impl<'a> Job<'a> {
    pub fn new(cancel: &'a Cancel, timeout: Duration) -> Result<Job<'a>, CompileError> {
        if cancel.is_cancelled() {
            return Err(CompileError::Cancelled);
        }
        // A driver that is called whole gives this folder's path to a shell.
        let preferred = std::env::temp_dir().canonicalize().ok();
        let preferred = preferred.filter(|path| path.to_str().is_some_and(is_shell_safe));
        let folder = match preferred.and_then(|parent| Scratch::new_in(&parent).ok()) {
            Some(folder) => folder,
            None => Scratch::new_in(&Path::new("/tmp").canonicalize()?)?,
        };
        fs::create_dir(folder.path().join("tmp"))?;
        let group = Group::new(folder.path())?;
        Ok(Job { group, folder, cancel, started: Instant::now(), timeout })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn cancel(&self) -> &'a Cancel {
        self.cancel
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> io::Result<()> {
        fs::write(self.folder().join(name), content)
    }

    /// A file that a compiler should have written.
    pub fn read(&self, name: &str) -> Result<String, CompileError> {
        read_bounded(&self.folder().join(name), MOST_OUTPUT_BYTES).map_err(|error| {
            CompileError::Failed(format!("cannot read the compiler's output {name}: {error}"))
        })
    }

    pub fn run(
        &self,
        program: &Path,
        arguments: &[impl AsRef<OsStr>],
        variables: &[(String, String)],
    ) -> Result<Output, CompileError> {
        if self.cancel.is_cancelled() {
            return Err(CompileError::Cancelled);
        }
        let name = program.file_name().unwrap_or_default().display();
        let (stdout, stderr) = (self.folder().join("stdout"), self.folder().join("stderr"));
        if !program.exists() {
            return Err(CompileError::Failed(format!("{} does not exist", program.display())));
        }
        let mut command = self.group.command(program, *MOST_MEGABYTES);
        command
            .args(arguments)
            .current_dir(self.folder())
            .env_clear()
            .envs(environment::for_compilers());
        command.envs(variables.iter().cloned()).env("TMPDIR", self.folder().join("tmp"));
        command.stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        tracing::debug!("running {}", program.display());
        let mut child = self.group.spawn(&mut command).map_err(|error| {
            CompileError::Failed(format!("cannot run {}: {error}", program.display()))
        })?;

        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new().spawn(move || sender.send(child.wait()))?;
        let is_over = |path: &Path, most| fs::metadata(path).is_ok_and(|file| file.len() > most);
        let status = loop {
            let ended = receiver.recv_timeout(POLL).ok();
            let error = if self.cancel.is_cancelled() {
                CompileError::Cancelled
            } else if is_over(&stderr, MOST_MESSAGE_BYTES) || is_over(&stdout, MOST_OUTPUT_BYTES) {
                CompileError::Failed(format!("{name} printed too much and was stopped"))
            } else if let Some(status) = ended {
                break status?;
            } else if self.started.elapsed() > self.timeout {
                CompileError::TimedOut(self.timeout)
            } else {
                continue;
            };
            self.group.kill();
            let _ = receiver.recv_timeout(Duration::from_secs(5));
            return Err(error);
        };
        let stderr = read_bounded(&stderr, MOST_MESSAGE_BYTES)?;
        // On a full disk a program may cut its output short and succeed, or fail to say why it fails.
        let is_mute = !status.success() && stderr.is_empty();
        self.folder.check_room(if is_mute { ROOM_FOR_A_COMPILE } else { 1 })?;
        if !status.success()
            && advice::says_out_of_memory(&super::messages::without_quoted_code(&stderr))
        {
            let limit =
                MOST_MEGABYTES.map(|most| format!("; CUHIP_COMPILE_MB allows it {most} MB"));
            let limit = limit.unwrap_or_default();
            return Err(CompileError::Failed(format!("{name} ran out of memory{limit}")));
        } else if status.code().is_none() {
            return Err(CompileError::Failed(format!("{name} crashed ({status})")));
        }
        let stdout = read_bounded(&stdout, MOST_OUTPUT_BYTES)?;
        Ok(Output { success: status.success(), stdout, stderr })
    }
}

fn read_bounded(path: &Path, most: u64) -> io::Result<String> {
    if fs::metadata(path)?.len() > most {
        return Err(io::Error::other(format!("it is larger than {} MB", most >> 20)));
    }
    let text = String::from_utf8(fs::read(path)?);
    Ok(text.unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

impl From<io::Error> for CompileError {
    fn from(error: io::Error) -> CompileError {
        let is_full = matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded);
        let remedy = if is_full { "; make room, or set TMPDIR" } else { "" };
        CompileError::Failed(format!("cannot use the compiler's temporary folder: {error}{remedy}"))
    }
}
