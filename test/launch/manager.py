"""Stands in for `systemctl` and `launchctl`, whose real managers cannot run in a test.

It takes a service's command from the real parsers: `systemd-analyze`, and Python's plistlib.
"""

import codecs
import contextlib
import os
import plistlib
import re
import signal
import subprocess
import sys
from pathlib import Path

home = Path.home()
program, *args = sys.argv[1:]
verb = next(arg for arg in args if not arg.startswith("-"))
pid_file = home / "manager.pid"
with (home / "manager.log").open("a") as log:
    print(*args, file=log)


def read_unit(name):
    path = home / f".config/systemd/user/{name}.service"
    env = {**os.environ, "SYSTEMD_LOG_LEVEL": "debug", "XDG_RUNTIME_DIR": str(home), "LANG": "C.UTF-8"}
    dump = subprocess.run(["systemd-analyze", "--user", "verify", path], env=env, capture_output=True, check=True)
    text = dump.stdout.decode()
    line = re.search(r"Command Line: (.*)", text)[1]
    words = [quoted or plain for quoted, plain in re.findall(r'"((?:\\.|[^"\\])*)"|(\S+)', line)]
    unescaped = [codecs.escape_decode(word.replace("\\$", "$").encode())[0].decode() for word in words]
    return [word.replace("$$", "$") for word in unescaped], dict(re.findall(r"\tEnvironment: (\w+)=(.*)", text))


def start(command, env):
    if not pid_file.exists():
        quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
        whole = {"HOME": str(home), "PATH": "/usr/bin:/bin", **env}
        child = subprocess.Popen(command, env=whole, start_new_session=True, **quiet)
        pid_file.write_text(str(child.pid))


def stop():
    if pid_file.exists():
        with contextlib.suppress(ProcessLookupError):
            os.kill(int(pid_file.read_text()), signal.SIGTERM)
        pid_file.unlink()


if program != os.environ["MANAGER"]:
    sys.exit(1)
if verb in {"stop", "restart", "disable", "bootout"}:
    stop()
if verb in {"start", "restart"}:
    start(*read_unit(args[-1]))
if verb == "bootstrap":
    job = plistlib.loads(Path(args[-1]).read_bytes())
    start(job["ProgramArguments"], job["EnvironmentVariables"])
if verb == "print" and args[-1].count("/") == 2:
    sys.exit(not pid_file.exists())
