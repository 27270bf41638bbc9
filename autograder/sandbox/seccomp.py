"""Deny the system calls that file permissions and Landlock do not cover, through libseccomp."""

import ctypes
import errno

ALLOW, DENY = 0x7FFF0000, 0x00050000 | errno.EPERM
NOT_EQUAL = 1

NETWORK = "socket connect bind sendmsg sendmmsg io_uring_setup"
LEAVING_THE_GROUP = "setsid setpgid unshare setns setuid setreuid setresuid"
FILE_METADATA = """chmod fchmod fchmodat fchmodat2 chown lchown fchown fchownat truncate utime utimes
    utimensat futimesat setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr
    removexattrat file_setattr"""
UNCOUNTED_STORAGE = "shmget shmat msgget semget mq_open memfd_create add_key keyctl fallocate"
OTHER_PROCESSES = """ptrace process_vm_readv process_vm_writev pidfd_getfd setpriority ioprio_set
    sched_setscheduler sched_setattr sched_setparam"""
SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal"
# Allowed only while this argument is zero: no address to send to, no process but the caller.
ONLY_WITH_ZERO = {"sendto": 4, "prlimit64": 0, "sched_setaffinity": 0}
# Calls newer than some libseccomp releases. From 424 up, numbers are the same on every architecture.
NUMBERS = {"fchmodat2": 452, "setxattrat": 463, "removexattrat": 466, "file_setattr": 469}
EQUAL, SET_OWNER, SET_OWNER_EX = 4, 8, 15


class _Comparison(ctypes.Structure):
    _fields_ = (("argument", ctypes.c_uint), ("operator", ctypes.c_int), ("values", ctypes.c_uint64 * 2))


class Filter:
    """Built once and loaded in each worker. Raises OSError where libseccomp is not installed."""

    def __init__(self, deny_signals: bool) -> None:
        self._library = ctypes.CDLL("libseccomp.so.2")
        self._library.seccomp_init.restype = ctypes.c_void_p
        self._context = ctypes.c_void_p(self._library.seccomp_init(ctypes.c_uint32(ALLOW)))
        groups = [NETWORK, LEAVING_THE_GROUP, FILE_METADATA, UNCOUNTED_STORAGE, OTHER_PROCESSES]
        for name in " ".join(groups).split():
            self._deny(name)
        for name, argument in ONLY_WITH_ZERO.items():
            self._deny(name, _Comparison(argument, NOT_EQUAL))
        if deny_signals:
            for name in SIGNALS.split():
                self._deny(name)
            for command in (SET_OWNER, SET_OWNER_EX):  # these have the kernel send SIGIO
                self._deny("fcntl", _Comparison(1, EQUAL, (command, 0)))

    def load(self) -> bool:
        return self._library.seccomp_load(self._context) == 0

    def _deny(self, name: str, *conditions: _Comparison) -> None:
        number = NUMBERS.get(name) or self._library.seccomp_syscall_resolve_name(name.encode())
        array = (_Comparison * len(conditions))(*conditions)
        # A call that this architecture lacks is refused here, and needs no rule.
        self._library.seccomp_rule_add_array(self._context, ctypes.c_uint32(DENY), number, len(array), array)
