import unittest

from support import Linked, approval, decision


class LedgerTest(unittest.TestCase):
    def setUp(self):
        self.ledger, self.ask = Linked(), approval()
        self.ledger.open(self.ask)
        self.ledger.sent()

    def test_a_decision_reaches_only_its_own_ask_and_only_once(self):
        other = approval()
        self.ledger.open(other)
        self.ledger.decide(decision(other))
        self.ledger.decide(decision(other, "deny"))
        self.assertEqual((self.ask.given, other.given), ([], ["once"]))

    def test_a_choice_that_is_not_offered_is_refused_and_never_reaches_hermes(self):
        self.ledger.decide(decision(self.ask, "cancel"))
        refusal = {"type": "refused", "key": self.ask.key, "decision": "d-cancel", "why": "invalid"}
        self.assertEqual((self.ledger.sent(), self.ask.given), ([refusal], []))

    def test_no_allow_is_taken_once_a_stop_is_on_its_way(self):
        self.ask.stopping = True
        self.ledger.decide(decision(self.ask))
        self.assertEqual((self.ask.given, self.ask.decision), ([], None))

    def test_an_ask_whose_call_has_ended_is_withdrawn_instead_of_allowed(self):
        self.ask.calls[0].ended = True
        self.ledger.decide(decision(self.ask))
        self.assertEqual((self.ask.given, self.ask.decision), ([None], None))

    def test_a_decision_that_hermes_does_not_take_does_not_count(self):
        gone = approval(takes=False)
        self.ledger.open(gone)
        self.ledger.decide(decision(gone))
        self.assertEqual(gone.ending_for("once"), {"how": "answered", "choice": "once"})

    def test_the_first_ending_stands_and_is_told_to_each_link_until_it_is_acknowledged(self):
        self.ledger.end(self.ask, {"how": "timeout"})
        self.ledger.end(self.ask, {"how": "stopped"})
        self.assertEqual([frame["ending"]["how"] for frame in self.ledger.sent()], ["timeout"])
        self.ledger.relink()
        report, synced = self.ledger.sent()
        self.assertEqual((report["ending"]["how"], synced["type"]), ("timeout", "synced"))
        self.ledger.acknowledge(self.ask.key)
        self.ledger.relink()
        self.assertEqual(self.ledger.sent(), [{"type": "synced", "sessions": []}])

    def test_news_is_bounded_and_told_to_each_link_in_its_place_until_it_is_acknowledged(self):
        ledger = Linked()
        for number in range(600):
            ledger.tell({"type": "activity", "number": number, "text": "x" * 100_000})
        ledger.open(approval())
        ledger.tell({"type": "result"})
        ledger.acknowledge(ledger.sent()[-3]["news"])
        ledger.relink()
        *_, last, ask, result, _synced = sent = ledger.sent()
        self.assertEqual((len(sent), sent[0]["number"], last["number"], len(last["text"])), (501, 101, 598, 66_000))
        self.assertEqual((ask["type"], result["type"]), ("ask", "result"))
