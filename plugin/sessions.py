"""This process's conversations: it tells the bridge of their turns, and takes a device's reply or stop."""

import threading
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from typing import Any

from .calls import Json, Origin, RefusedError, Turn
from .dialects.paths import folder_of
from .dialects.routes import Route, route_for
from .ledger import Ask, Ledger
from .place import is_at_desk, whereabouts

# With this before it, no reply can be read as a command, or as a "yes" to something.
_REPLY_MARK = "[shonin reply] "
_MOST_SESSIONS = 200
# The bridge stops waiting for our answer a little later.
_BEGINNING_SECONDS = 17
# A conversation that nothing can continue ends this long after its turn.
_LINGERING_SECONDS = 60


@dataclass
class Session:
    origin: Origin
    route: Route | None = None
    turn: Turn | None = None
    last_turn: str = "done"
    # While a reply is on its way. It is given None once its turn has begun, or else the reason why not.
    awaited: SimpleQueue[Exception | None] | None = None

    def report(self) -> Json:
        return {"id": self.origin.conversation, "origin": self.origin.report(), "takesReply": bool(self.route)}


class Sessions:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        # The one whose turn began last is last.
        self._sessions: dict[str, Session] = {}

    def standing(self) -> list[Json]:
        return [each.report() | {"lastTurn": None if each.turn else each.last_turn} for each in self._sessions.values()]

    def restore(self, chats: list[tuple[Origin, Route]]) -> None:
        """Their last turn counts only if the bridge never heard of its end, and then the restart cut it short."""
        with self._ledger.lock:
            for origin, route in reversed(chats[:_MOST_SESSIONS]):
                self._sessions.setdefault(origin.conversation, Session(origin, route, last_turn="failed"))

    def locate(self, turn: Turn) -> None:
        """The agent may have changed its folder or its branch since the turn began."""
        before, place = turn.place, _place_of(turn)
        with self._ledger.lock:
            if place != before and (session := self._sessions.get(turn.origin.conversation)):
                self._tell(session, "moved", **place)

    def begin(self, turn: Turn, text: str, gateway: Any) -> None:
        with self._ledger.lock:
            turn.origin = origin = self._continued(turn.origin)
            session = self._sessions.pop(origin.conversation, None) or Session(origin)
            # A CLI shows one conversation at a time.
            for other in [each for each in self._sessions.values() if each.origin.kind == origin.kind == "cli"]:
                self._end(other)
            for other in [each for each in self._sessions.values() if not each.turn][:-_MOST_SESSIONS]:
                self._end(other)
            self._sessions[origin.conversation] = session
            session.origin, session.turn, session.route = origin, turn, route_for(turn, gateway)
            is_reply = bool(session.awaited) and _REPLY_MARK in text
            text = text.partition(_REPLY_MARK)[2] if is_reply else text
            self._tell(session, "prompt", text=text, isReply=is_reply, **_place_of(turn))
            turn.is_told = True
            if session.awaited and is_reply:
                session.awaited.put(None)

    def finish(self, turn: Turn, how: str, text: str) -> None:
        with self._ledger.lock:
            session = self._sessions.get(turn.origin.conversation)
            # A turn that was stopped may wind down after the next has begun.
            if not session or session.turn is not turn:
                return
            # Hermes may give a conversation a new id when it shortens it.
            session.origin = replace(turn.origin, session_id=turn.agent.session_id, client=None)
            session.turn, session.last_turn = None, how
            self._tell(session, how, text=text, atDesk=is_at_desk(turn.origin), **_place_of(turn))
        if not session.route and turn.origin.kind not in ("chat", "cli", "tui"):
            timer = threading.Timer(_LINGERING_SECONDS, self.close, [session.origin.session_id, (turn.origin.kind,)])
            timer.daemon = True
            timer.start()

    def close(self, session_id: str, kinds: tuple[str, ...]) -> None:
        with self._ledger.lock:
            for session in [*self._sessions.values()]:
                if session.origin.session_id == session_id and session.origin.kind in kinds and not session.turn:
                    self._end(session)

    def reply(self, conversation: str, text: str) -> None:
        """Returns once the turn has begun, since Hermes may drop a message without a word."""
        with self._ledger.lock:
            session = self._require(conversation)
            if self._asks_of(session):
                raise RefusedError("ask_waiting")
            if session.turn or session.awaited or not (route := session.route):
                raise RefusedError("not_possible", "Hermes cannot take a reply in this session right now.")
            awaited = session.awaited = SimpleQueue()

        def deliver() -> None:
            try:
                route(session.origin, _REPLY_MARK + text)
            except Exception as error:
                awaited.put(error)

        threading.Thread(target=deliver, name="shonin-reply", daemon=True).start()
        try:
            if error := awaited.get(timeout=_BEGINNING_SECONDS):
                raise error
        except Empty:
            raise RefusedError("outcome_unknown", "Hermes has the reply, but has not begun a turn.") from None
        finally:
            session.awaited = None

    def stop(self, conversation: str) -> None:
        with self._ledger.lock:
            session = self._require(conversation)
            waiting, turn = self._asks_of(session), session.turn
            # From this moment on, before Hermes has heard of the stop, no allow is taken.
            for ask in waiting:
                ask.stopping = True
        try:
            if session.origin.kind == "chat" and session.route:
                session.route(session.origin, "/stop")
            elif turn:
                turn.interrupt()
        finally:
            for ask in waiting:
                ask.stopped = True

    def _continued(self, origin: Origin) -> Origin:
        """A turn may go on with a conversation under another name: after a reply to a run, or with a new id."""
        for session in self._sessions.values():
            old = session.origin
            if old.session_id != origin.session_id:
                continue
            if session.awaited and old.platform == origin.platform == "api_server":
                return replace(old, kind="api")
            if old.kind == origin.kind and old.kind in ("cli", "tui"):
                return old
        return origin

    def _require(self, conversation: str) -> Session:
        if session := self._sessions.get(conversation):
            return session
        raise RefusedError("not_possible", "This session has ended.")

    def _asks_of(self, session: Session) -> list[Ask]:
        return [ask for ask in self._ledger.waiting() if ask.origin.conversation == session.origin.conversation]

    def _end(self, session: Session) -> None:
        del self._sessions[session.origin.conversation]
        self._tell(session, "ended")

    def _tell(self, session: Session, event: str, **facts: Any) -> None:
        self._ledger.tell({"type": "session", **session.report(), "event": event, **facts})


def _place_of(turn: Turn) -> Json:
    turn.place = whereabouts(folder_of("terminal", turn.task_id))
    return turn.place
