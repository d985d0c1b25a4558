"""Runs git so that a repository cannot run commands of its own, and a hung remote leaves no process behind."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from connectors.errors import InputError, RepositoryError

Process = subprocess.Popen[bytes]

# Git distrusts another user's repository because its configuration can name commands. The plumbing that reads history
# could reach three kinds: a file system monitor, hooks, and whatever a partial clone uses to fetch what it lacks.
NO_COMMANDS = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}  # git knows the first only from 2.39.4 on

# Waits for its input to close, which happens however the bot ends, and then ends a process group.
WATCHDOG = 'read -r _; kill -s KILL -- "-$1"'
# Holds git back until a first line of input says that the watchdog is there.
ONCE_WATCHED = ("/bin/sh", "-c", 'read -r _ && exec "$@"', "sh")
_watchdogs: set[Process] = set()


class TookTooLong(RepositoryError):
    """A remote did not finish in the time that it was given."""


def git(folder: Path, *arguments: str, stdin: str = "") -> bytes:
    """Runs a local command in a folder of the bot's own, and gives its output."""
    with _start(folder, arguments) as process:
        return _output(process, folder, arguments[0], stdin)


def read_only(folder: Path, *arguments: str, stdin: str = "") -> bytes:
    """Runs a plumbing command that only reads, whoever owns the repository, and gives its output."""
    with start_read_only(folder, *arguments) as process:
        return _output(process, folder, arguments[0], stdin)


def start_read_only(folder: Path, *arguments: str, stderr: int = subprocess.PIPE) -> Process:
    """Starts a plumbing command that only reads, whoever owns the repository.

    Git does not ask who owns a repository that is named outright. That trusts this one path alone, and unlike
    `safe.directory` on the command line it works before git 2.38.
    """
    git_dir = ".git" if os.access(folder / ".git", os.F_OK) else "."
    return _start(folder, [f"--git-dir={git_dir}", *NO_COMMANDS, *arguments], NO_FETCHING, stderr)


def with_remote(folder: Path, *arguments: str, timeout: float, stdin: str = "", options: Sequence[str] = ()) -> bytes:
    """Runs a command that contacts a remote, and gives its output. `options` are for git itself, not the command.

    Git hands the connection to ssh or a helper. They get a process group of their own, which is ended as a whole
    when time runs out or the bot ends, even by SIGKILL.
    """
    with _start(folder, [*options, *arguments], watched=True) as process, _watch(process) as watchdog:
        assert watchdog.stdin
        _watchdogs.add(watchdog)
        try:
            return _output(process, folder, arguments[0], f"\n{stdin}", timeout)
        except subprocess.TimeoutExpired:
            raise TookTooLong(f"git {arguments[0]} failed in {folder}: it took too long") from None
        except RepositoryError:
            if watchdog.stdin.closed:  # no fault of the repository, so the work in hand must not go on without it
                raise InputError(f"git {arguments[0]} was interrupted, as the bot is stopping") from None
            raise
        finally:
            _watchdogs.remove(watchdog)
            if process.returncode == 0:  # what is left, such as a cache of credentials, is meant to stay
                watchdog.kill()


def interrupt_remotes() -> None:
    """Ends the commands that other threads are running against remotes, so that a service can stop at once."""
    for watchdog in list(_watchdogs):
        assert watchdog.stdin
        watchdog.stdin.close()


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def _start(
    folder: Path,
    arguments: Sequence[str],
    variables: Mapping[str, str] = {},
    stderr: int = subprocess.PIPE,
    watched: bool = False,
) -> Process:
    # The ceiling stops git from taking an ordinary folder for the repository around it.
    usual = {"GIT_TERMINAL_PROMPT": "0", "GIT_CEILING_DIRECTORIES": str(folder.resolve().parent)}
    try:
        return subprocess.Popen(
            [*(ONCE_WATCHED if watched else ()), "git", "-C", str(folder), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=os.environ | usual | dict(variables),
            start_new_session=watched,
        )
    except FileNotFoundError:
        raise RepositoryError("git is not installed") from None


def _watch(process: Process) -> Process:
    """Starts a watchdog, which ends the process's whole group once the watchdog's own input closes."""
    command = ["/bin/sh", "-c", WATCHDOG, "watchdog", str(process.pid)]
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True)


def _output(process: Process, folder: Path, name: str, stdin: str, timeout: float | None = None) -> bytes:
    output, complaint = process.communicate(stdin.encode(), timeout)
    if process.returncode:
        reason = without_credentials(" ".join(complaint.decode(errors="replace").split()))
        raise RepositoryError(f"git {name} failed in {folder}: {reason[:500]}")
    return output
