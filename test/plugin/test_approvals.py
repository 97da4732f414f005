import threading
import unittest
from dataclasses import replace
from types import SimpleNamespace

from support import CHAT, Linked, approval, decision
from tools.interrupt import set_interrupt

from plugin.calls import Client, Origin


class EndingTest(unittest.TestCase):
    def test_only_the_choice_that_we_gave_is_credited_to_our_decision(self):
        ask, ledger = approval(), Linked()
        ledger.open(ask)
        ledger.decide(decision(ask, "deny"))
        self.assertEqual(ask.ending_for("deny"), {"how": "answered", "choice": "deny", "decision": "d-deny"})
        self.assertEqual(ask.ending_for("always"), {"how": "answered", "choice": "always"})

    def test_any_other_word_is_an_approval_as_it_is_for_hermes(self):
        self.assertEqual(approval().ending_for("cancel"), {"how": "answered", "choice": "once"})

    def test_a_stop_is_no_denial(self):
        ask = approval()
        self.assertEqual(ask.ending_for("deny"), {"how": "answered", "choice": "deny"})
        set_interrupt(True, threading.get_ident())
        self.addCleanup(set_interrupt, False, threading.get_ident())
        self.assertEqual([ask.ending_for(choice) for choice in ("deny", "cancelled")], [{"how": "stopped"}] * 2)

    def test_a_client_that_hangs_up_stops_its_ask(self):
        request = SimpleNamespace(transport=SimpleNamespace(is_closing=lambda: False))
        ask = approval(Origin("api", client=Client(request)))
        ask.sweep()
        self.assertEqual(ask.given, [])
        request.transport = None
        ask.sweep()
        self.assertEqual((ask.given, ask.ending_for("deny")), ([None], {"how": "stopped"}))

    def test_a_client_that_has_its_reply_may_leave_a_subagent_waiting(self):
        ask = approval(Origin("api", subagent=True, client=Client(SimpleNamespace(transport=None), served=True)))
        ask.sweep()
        self.assertEqual(ask.given, [])

    def test_a_timeout_before_the_deadline_is_the_end_of_the_turn(self):
        ask = approval()
        self.assertEqual(ask.ending_for("timeout"), {"how": "turn_ended"})
        ask.deadline = 0
        self.assertEqual([ask.ending_for(choice) for choice in ("timeout", "deny")], [{"how": "timeout"}] * 2)


class ChoicesTest(unittest.TestCase):
    def test_each_kind_of_ask_takes_only_its_own_choices(self):
        cases = {
            "once session always deny": approval(),
            "once session deny": approval(allow_permanent=False),
            "once always deny": approval(replace(CHAT, subagent=True)),
            "": approval(answerable=False),
        }
        once_only = [approval(smart_denied=True), approval(allow_session=False), approval(Origin("cron"))]
        for choices, ask in [*cases.items(), *(("once deny", ask) for ask in once_only)]:
            taken = [each for each in ("once", "session", "always", "deny") if not ask.refusal(decision(ask, each))]
            self.assertEqual(" ".join(taken), choices)

    def test_a_prompt_about_other_text_than_the_call_is_marked_so_that_it_can_only_be_denied(self):
        self.assertNotIn("incomplete", approval().subject["call"])
        self.assertEqual(approval(command="rm -rf b").subject["call"]["incomplete"], "unreadable")
