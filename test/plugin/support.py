"""Stand-ins for what surrounds the code under test. Hermes itself is the real one, in a scratch home."""

from queue import SimpleQueue

from plugin.approvals import Approval, Prompt
from plugin.calls import Call, Origin
from plugin.ledger import Ledger

CHAT = Origin("chat", "shonin", "agent:main:shonin:dm:a", chat="a")


def decision(ask, choice="once", **more):
    return {"key": ask.key, "decision": f"d-{choice}", "choice": choice, "text": None, "option": None, **more}


def approval(origin=CHAT, command="rm -rf a", takes=True, answerable=True, **flags):
    """An ask about a terminal call. `ask.given` lists what Hermes was told, and `takes` is Hermes's reply."""
    given = []

    def settle(choice, _reason):
        given.append(choice)
        return takes

    call = Call("terminal", {"command": "rm -rf a"}, "", origin)
    prompt = Prompt(command, "recursive delete", ["recursive delete"], origin.session, **flags)
    ask = Approval(prompt, origin, call, settle, answerable=answerable)
    ask.given = given
    return ask


class Linked(Ledger):
    def __init__(self):
        super().__init__()
        self.relink()

    def relink(self):
        self.outbox = SimpleQueue()
        self.link(self.outbox)

    def sent(self):
        return [self.outbox.get() for _ in range(self.outbox.qsize())]
