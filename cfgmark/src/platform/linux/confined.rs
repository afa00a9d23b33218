//! What a process that tries inputs may do. A generated input could be any path or any address.

use anyhow::Result;
use libc::*;
use rustix::process::{Resource, Rlimit, setrlimit};
use seccompiler::{BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition};
use seccompiler::{SeccompFilter, SeccompRule};
use std::process::Command;

pub use std::os::unix::net::UnixStream as Channel;

/// What a confined process dies of if it tries what it may not.
pub const FORBIDDEN_SIGNAL: i32 = SIGSYS;
pub const ABORT_SIGNAL: i32 = SIGABRT;
pub const KILL_SIGNAL: i32 = SIGKILL;

/// How much memory it may write to.
const MOST_BYTES: u64 = 1 << 30;
/// The `libc` crate has this number for only one of the two.
#[cfg(not(target_arch = "riscv64"))]
const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };

/// A channel both ways, whose other end is the command's standard input.
pub fn channel_to(command: &mut Command) -> std::io::Result<Channel> {
    let (ours, theirs) = Channel::pair()?;
    command.stdin(std::os::fd::OwnedFd::from(theirs));
    Ok(ours)
}

/// The process may not change a file, open a socket, or start or signal a process.
pub fn confine(command: &mut Command) -> Result<()> {
    super::end_with_us(command);
    let has = |argument, flag: c_int, value: c_int| -> Result<SeccompRule> {
        let test = SeccompCmpOp::MaskedEq(flag as u64);
        Ok(SeccompRule::new(vec![SeccompCondition::new(
            argument,
            SeccompCmpArgLen::Dword,
            test,
            value as u64,
        )?])?)
    };
    let writes = |argument| -> Result<Vec<_>> {
        [O_WRONLY, O_RDWR, O_CREAT, O_TRUNC].into_iter().map(|it| has(argument, it, it)).collect()
    };
    let mut forbidden = vec![(SYS_openat, writes(2)?), (SYS_clone, vec![has(0, CLONE_THREAD, 0)?])];
    let outright = [
        SYS_unlinkat,
        SYS_renameat2,
        SYS_mkdirat,
        SYS_mknodat,
        SYS_linkat,
        SYS_symlinkat,
        SYS_truncate,
        SYS_fchmod,
        SYS_fchmodat,
        SYS_fchown,
        SYS_fchownat,
        SYS_utimensat,
        SYS_setxattr,
        SYS_lsetxattr,
        SYS_fsetxattr,
        SYS_removexattr,
        SYS_lremovexattr,
        SYS_fremovexattr,
        SYS_socket,
        SYS_kill,
        SYS_pidfd_send_signal,
        SYS_ptrace,
        SYS_process_vm_writev,
        SYS_mount,
        SYS_umount2,
        SYS_reboot,
        SYS_clock_settime,
        SYS_settimeofday,
        SYS_sethostname,
    ];
    forbidden.extend(outright.map(|it| (it, Vec::new())));
    #[cfg(target_arch = "x86_64")]
    {
        let older = [
            SYS_creat,
            SYS_unlink,
            SYS_rename,
            SYS_mkdir,
            SYS_rmdir,
            SYS_mknod,
            SYS_link,
            SYS_symlink,
            SYS_chmod,
            SYS_chown,
            SYS_lchown,
            SYS_utime,
            SYS_utimes,
            SYS_futimesat,
            SYS_fork,
            SYS_vfork,
        ];
        forbidden
            .extend(older.map(|it| (it, Vec::new())).into_iter().chain([(SYS_open, writes(1)?)]));
    }
    #[cfg(not(target_arch = "riscv64"))]
    forbidden.push((RENAMEAT, Vec::new()));
    // A filter cannot see the flags of these. The C library falls back on the calls above.
    let absent = [SYS_clone3, SYS_openat2, SYS_io_uring_setup].map(|it| (it, Vec::new()));

    let filter = |calls: Vec<(c_long, Vec<SeccompRule>)>, action| -> Result<BpfProgram> {
        let architecture = std::env::consts::ARCH.try_into()?;
        Ok(SeccompFilter::new(
            calls.into_iter().collect(),
            SeccompAction::Allow,
            action,
            architecture,
        )?
        .try_into()?)
    };
    let filters = [
        filter(forbidden, SeccompAction::KillProcess)?,
        filter(absent.into(), SeccompAction::Errno(ENOSYS as u32))?,
    ];
    let enter = move || {
        for (resource, most) in [(Resource::Data, MOST_BYTES), (Resource::Core, 0)] {
            let known = rustix::process::getrlimit(resource).current.unwrap_or(u64::MAX);
            setrlimit(
                resource,
                Rlimit { current: Some(most.min(known)), maximum: Some(most.min(known)) },
            )?;
        }
        filters.iter().try_for_each(|it| {
            seccompiler::apply_filter(it).map_err(|_| std::io::Error::last_os_error())
        })
    };
    // SAFETY: the closure only makes system calls, so it needs no lock and no allocator.
    unsafe { std::os::unix::process::CommandExt::pre_exec(command, enter) };
    Ok(())
}
