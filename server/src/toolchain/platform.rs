//! What differs between operating systems: process groups, limits, links and the identity of files.

pub(super) use implementation::*;

#[cfg(unix)]
mod implementation {
    use std::fs::Metadata;
    use std::io;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::{Child, Command, Stdio};

    use rustix::process::{self, Pid, Signal};

    /// Low enough that an editor stays quick, and high enough to finish beside a build.
    const NICENESS: i32 = 5;

    /// Nothing writes to its input, so `read` returns only when cuhip has ended, in whatever way.
    const WATCHDOG: &str = r#"trap '' TERM; read _; kill -TERM 0; rm -rf -- "$1"; kill -KILL 0"#;

    /// A process group that dies when it is dropped, and also when cuhip is killed.
    pub struct Group {
        watchdog: Child,
    }

    impl Group {
        /// If cuhip is killed, the folder is removed too.
        pub fn new(folder: &Path) -> io::Result<Group> {
            let mut command = Command::new("/bin/sh");
            command.args(["-c", WATCHDOG, "cuhip-watchdog"]).arg(folder).current_dir("/");
            command.env_clear().env("PATH", "/usr/bin:/bin").process_group(0);
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            Ok(Group { watchdog: command.spawn()? })
        }

        /// A command for [`Group::spawn`] whose processes cannot allocate more than this. Its shell
        /// only waits and sets the limit: the program and its arguments pass through it unread.
        pub fn command(&self, program: &Path, megabytes: Option<u64>) -> Command {
            // It fails only where the limit is lower already.
            let limit = megabytes.map(|most| format!("ulimit -d {} 2>/dev/null;", most << 10));
            let limit = limit.unwrap_or_default();
            let mut command = Command::new("/bin/sh");
            command.arg("-c").arg(format!(r#"read _; {limit} exec "$0" "$@" </dev/null"#));
            command.arg(program).stdin(Stdio::piped());
            command
        }

        pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
            let leader = Pid::from_child(&self.watchdog);
            let mut child = command.process_group(leader.as_raw_nonzero().get()).spawn()?;
            let own = process::getpriority_process(None).unwrap_or(0);
            let _ = process::setpriority_pgrp(Some(leader), own.max(NICENESS));
            // The program starts only now, so that each child of its own has the low priority too.
            drop(child.stdin.take());
            Ok(child)
        }

        /// The leader has not been waited for, so its number cannot be another group's.
        pub fn kill(&self) {
            let _ = process::kill_process_group(Pid::from_child(&self.watchdog), Signal::KILL);
        }
    }

    impl Drop for Group {
        fn drop(&mut self) {
            self.kill();
            let _ = self.watchdog.wait();
        }
    }

    /// The machine's memory, where Linux's file tells it.
    pub fn memory_megabytes() -> Option<u64> {
        let text = std::fs::read_to_string("/proc/meminfo").ok()?;
        let kilobytes = text.strip_prefix("MemTotal:")?.split_whitespace().next()?;
        Some(kilobytes.parse::<u64>().ok()? >> 10)
    }

    pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, link)
    }

    /// Keeps other users out of a folder that holds source code.
    pub fn make_private(folder: &Path) -> io::Result<()> {
        std::fs::set_permissions(folder, PermissionsExt::from_mode(0o700))
    }

    /// The inode, and the time of the last change in nanoseconds, which no program can set back.
    pub fn inode_and_change_time(metadata: &Metadata) -> (u64, i64) {
        let seconds = metadata.ctime().saturating_mul(1_000_000_000);
        (metadata.ino(), seconds.saturating_add(metadata.ctime_nsec()))
    }
}

#[cfg(not(unix))]
mod implementation {
    use std::fs::Metadata;
    use std::io;
    use std::path::Path;
    use std::process::{Child, Command};

    pub enum Group {}

    fn unsupported() -> io::Error {
        io::Error::other("cuhip runs compilers only on Linux; on Windows, use WSL")
    }

    impl Group {
        pub fn new(_folder: &Path) -> io::Result<Group> {
            Err(unsupported())
        }

        pub fn command(&self, _program: &Path, _megabytes: Option<u64>) -> Command {
            match *self {}
        }

        pub fn spawn(&self, _command: &mut Command) -> io::Result<Child> {
            match *self {}
        }

        pub fn kill(&self) {}
    }

    pub fn memory_megabytes() -> Option<u64> {
        None
    }

    pub fn symlink(_target: &Path, _link: &Path) -> io::Result<()> {
        Err(unsupported())
    }

    pub fn make_private(_folder: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn inode_and_change_time(metadata: &Metadata) -> (u64, i64) {
        let since = |time: std::time::SystemTime| time.duration_since(std::time::UNIX_EPOCH).ok();
        (0, metadata.modified().ok().and_then(since).map_or(0, |since| since.as_nanos() as i64))
    }
}
