import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from plugin.calls import Origin
from plugin.place import head_of, is_at_desk, whereabouts


class PlaceTest(unittest.TestCase):
    def test_head_is_read_as_git_reads_it_when_packed_detached_or_in_a_worktree(self):
        work = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        repo, tree = str(work / "shop"), str(work / "tree")

        def git(*arguments):
            command = ["git", "-C", repo, "-c", "user.name=t", "-c", "user.email=t@t", *arguments]
            return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

        os.mkdir(repo)
        git("init", "-b", "main")
        self.assertEqual(head_of(repo), ("refs/heads/main", ""))
        git("commit", "--allow-empty", "-m", "first")
        git("pack-refs", "--all")
        git("worktree", "add", "-b", "fix/till", tree)
        commit = git("rev-parse", "HEAD")
        self.assertEqual([head_of(repo), head_of(tree)], [("refs/heads/main", commit), ("refs/heads/fix/till", commit)])
        self.assertEqual(whereabouts(tree), {"folder": tree, "repo": tree, "branch": "fix/till"})
        git("switch", "--detach")
        self.assertEqual((head_of(repo), whereabouts(repo)["branch"]), (("", commit), None))

    def test_the_person_is_at_the_desk_once_the_terminal_has_been_typed_at(self):
        keyboard, terminal = os.openpty()
        self.addCleanup(os.dup2, os.dup(0), 0)
        os.dup2(terminal, 0)
        os.utime(terminal, (time.time() - 60, time.time()))
        self.assertFalse(is_at_desk(Origin("cli")))
        os.write(keyboard, b"go\n")
        os.read(0, 3)
        self.assertEqual([is_at_desk(Origin(kind)) for kind in ("cli", "tui", "cron")], [True, True, False])
