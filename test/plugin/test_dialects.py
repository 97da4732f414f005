"""The dialects, against the queue of whichever Hermes runs these tests."""

import sys
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from types import ModuleType, SimpleNamespace
from unittest import mock

from tools import approval

from plugin.dialects import dialect, names, problems, turns
from plugin.dialects.queues import ById, OldestFirst

WAIT_SECONDS = 30


class QueueTest(unittest.TestCase):
    def setUp(self):
        self.pool = ThreadPoolExecutor()
        self.addCleanup(self.pool.shutdown)
        self.addCleanup(approval.unregister_gateway_notify, "key")

    def wait_on(self, command):
        """Queues an entry as Hermes does. Gives the entry that the dialect finds, and Hermes's outcome."""
        notified = SimpleQueue()
        data = {"command": command, "pattern_keys": ["recursive delete"]}
        outcome = self.pool.submit(approval._await_gateway_decision, "key", notified.put, data)
        notified.get(timeout=WAIT_SECONDS)
        return dialect().entry_for({"session_key": "key", "command": command}), outcome

    def test_public_calls_are_used_where_hermes_has_them(self):
        self.assertIsInstance(dialect(), ById if hasattr(approval, "list_gateway_approvals") else OldestFirst)
        self.assertEqual(problems(), [])

    def test_the_newer_entry_is_settled_alone_and_only_once(self):
        (older, waiting), (newer, outcome) = self.wait_on("rm -rf a"), self.wait_on("rm -rf b")
        self.assertNotEqual(older.key, newer.key)
        self.assertTrue(dialect().settle(newer, "deny", "not b"))
        self.assertEqual([outcome.result(WAIT_SECONDS)[name] for name in ("choice", "reason")], ["deny", "not b"])
        self.assertFalse(dialect().settle(newer, "once", None))
        self.assertTrue(approval.has_blocking_approval("key"))
        self.assertTrue(dialect().settle(older, None, None))
        self.assertIn(waiting.result(WAIT_SECONDS)["choice"], (None, "deny"))

    def test_equal_text_is_not_taken_for_the_entry(self):
        self.wait_on("rm -rf a")
        self.assertIsNone(dialect().entry_for({"session_key": "key", "command": "".join(["rm -rf", " a"])}))

    def test_an_entry_without_an_id_is_never_answered_by_id(self):
        listed = [{"command": "rm -rf a"}]
        with mock.patch.object(approval, "list_gateway_approvals", lambda _: listed, create=True):
            self.assertIsNone(ById().entry_for({"session_key": "key", "command": listed[0]["command"]}))

    def test_an_answer_that_takes_no_id_is_not_understood(self):
        with (
            mock.patch.object(approval, "list_gateway_approvals", list, create=True),
            mock.patch.object(approval, "resolve_gateway_approval", lambda session_key, choice: 1),
        ):
            self.assertIn("request_id", "".join(ById().missing()))


class NamesTest(unittest.TestCase):
    def test_a_module_that_has_moved_under_hermes_agent_is_found(self):
        moved = ModuleType("hermes_agent.tools.fuzzy_match")
        moved.fuzzy_find_and_replace = object()
        names._module.cache_clear()
        self.addCleanup(names._module.cache_clear)
        with mock.patch.dict(sys.modules, {"tools.fuzzy_match": None, moved.__name__: moved}):
            self.assertIs(names.find("fuzzy_find_and_replace"), moved.fuzzy_find_and_replace)

    def test_a_wrapper_reaches_a_module_that_imported_the_function_under_another_name(self):
        user = ModuleType("tools.user")
        user.alias = approval.is_approved
        self.addCleanup(setattr, approval, "is_approved", approval.is_approved)
        with mock.patch.dict(sys.modules, {user.__name__: user}):
            names.wrap("is_approved", lambda original, *args: ("wrapped", original(*args)))
        self.assertEqual([user.alias("key", "a"), approval.is_approved("key", "a")], [("wrapped", False)] * 2)


class StoppedTurnTest(unittest.TestCase):
    def test_a_stop_that_hermes_repeats_after_the_turn_marks_no_thread(self):
        agent = SimpleNamespace(_execution_thread_id=threading.get_ident())
        names.hermes.set_interrupt(True)
        turns.leave_thread(agent)
        self.assertIsNone(agent._execution_thread_id)
        self.assertFalse(dialect().is_interrupted({threading.get_ident()}))
