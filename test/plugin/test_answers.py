"""Answers that do not come from a device."""

import asyncio
import unittest
from types import SimpleNamespace
from unittest import mock

from plugin import answers
from plugin.dialects import buttons


class Adapter:
    def __init__(self, platform):
        self.platform, self._approval_state = SimpleNamespace(value=platform), {}

    async def send_exec_approval(self, session_key, **_):
        self._approval_state[1] = session_key


class AnswersTest(unittest.TestCase):
    def test_nothing_that_names_one_of_our_chats_reaches_hermes(self):
        hermes = mock.Mock(return_value=1)
        self.assertEqual(answers._resolve(hermes, "agent:main:shonin:dm:a", "once"), 0)
        self.assertEqual(answers._resolve(hermes, "agent:main:irc:dm:shonin", "once"), 1)
        hermes.assert_called_once_with("agent:main:irc:dm:shonin", "once")

    def test_a_button_settles_its_own_ask_and_never_the_oldest(self):
        adapter, hermes, own = Adapter("telegram"), mock.Mock(), buttons.Buttons("key")
        own.settle = mock.Mock(return_value=False)
        self.assertTrue(buttons.bind(adapter))
        self.addCleanup(buttons.current_buttons.reset, buttons.current_buttons.set(own))
        asyncio.run(adapter.send_exec_approval(chat_id="1", session_key="key"))
        self.assertEqual(answers._resolve(hermes, adapter._approval_state[1], "once"), 0)
        own.settle.assert_called_once_with("once", None)
        hermes.assert_not_called()

    def test_only_telegram_as_we_know_it_and_platforms_without_buttons_are_safe(self):
        changed = Adapter("telegram")
        del changed._approval_state
        self.assertEqual([buttons.bind(each) for each in (object(), Adapter("slack"), changed)], [True, False, False])
